"""What an article takes for granted: that a chemist is human, or that a violin is not alive."""

import re
from collections.abc import Callable, Sequence

from app.oracle.categories import is_real_person, is_unreal
from retrieval.documents import Passage
from subjects.subject import Subject

MIN_PRONOUN_SHARE = 1 / 12  # of an article's sentences, for its pronouns to be the subject's
MIN_PRONOUN_LEAD = 1.5  # one sex's sentences over the other's

# Questions for the arbiter, each with the log-odds above which its reply counts as yes.
NATURAL = {"Does {} occur in nature?": 1.6}
LIVING = {"Is {} an animal?": 2.0, "Is {} a plant?": 0.5}
NOT_HUMAN = {f"Is {{}} {kind}?": 0.75 for kind in ("an animal", "a god", "a monster", "a robot")}

_PRONOUNS = {
    "male": re.compile(r"\b(?:he|him|his|himself)\b", re.I),
    "female": re.compile(r"\b(?:she|her|hers|herself)\b", re.I),
}


def nature(subject: Subject, name: str, lean: Callable[[str], float]) -> str:
    """From the category and from `lean`, which puts a question on the subject's definition."""

    def any_of(questions: dict[str, float]) -> bool:
        return any(lean(question.format(name)) > bar for question, bar in questions.items())

    if is_real_person(subject):
        return f"{name} is a real person, a human being."
    kind = subject.category.replace("_", " ")
    article = "an" if kind.startswith(tuple("aeiou")) else "a"
    category = "" if kind == "thing" else f"{name} is {article} {kind}. "
    if is_unreal(subject):
        return category + f"In the story, {name} is {'not ' * any_of(NOT_HUMAN)}a human."
    if not any_of(NATURAL):
        return category + f"{name} is man-made, not natural. It is not alive."
    life = "a living thing, and is alive" if any_of(LIVING) else "not alive"
    return category + f"{name} is natural, not man-made. It is {life}."


def sex(prose: Sequence[Passage]) -> tuple[str, Passage] | None:
    """The sex that an article's pronouns give its subject, and the first sentence that shows it."""
    uses = {key: [p for p in prose if words.search(p.text)] for key, words in _PRONOUNS.items()}
    rarer, commoner = sorted(uses, key=lambda key: len(uses[key]))
    needed = max(MIN_PRONOUN_SHARE * len(prose), MIN_PRONOUN_LEAD * len(uses[rarer]))
    return (commoner, uses[commoner][0]) if len(uses[commoner]) > needed else None
