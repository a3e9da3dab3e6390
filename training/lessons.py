"""Deals the examples into lessons: a context, and the questions and guesses put to it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from retrieval.encoder import Vocabulary
from subjects.subject import Subject
from training import derived_questions as derived
from training.derived_guesses import derived_guess, recased
from training.labelled import Guess, Labelled, Question, train_subjects

MOST_ITEMS = 48  # in one lesson
FEW_QUESTIONS = 20  # for fewer, part of the dossier is left out, to save time
ALSO_ON_DESCRIPTION = 0.2  # of the questions that need no more: many catalogs give no more
DERIVED_GUESSES = 4

Item = Question | Guess


@dataclass(frozen=True)
class Lesson:
    subject: Subject
    source: str
    sentences: Sequence[str]
    items: Sequence[Item]


def as_written(subject: Subject, labelled: Labelled) -> list[Lesson]:
    """For measuring."""
    brief = [subject.description]
    lessons = [
        Lesson(subject, "dossier", [*brief, *subject.dossier], labelled.on_dossier),
        Lesson(subject, "description", brief, labelled.on_description),
        Lesson(subject, "guess", brief, labelled.guesses),
    ]
    lessons += [Lesson(subject, "article", brief + text, on) for text, on in labelled.on_articles]
    return [each for each in lessons if each.items]


def one_pass(
    taught: dict[Subject, Labelled], vocabulary: Vocabulary, chance: Random
) -> list[Lesson]:
    """Every written example once, with derived ones that differ from pass to pass."""
    by_category = defaultdict(list)
    for subject in train_subjects():
        by_category[subject.category].append(subject)
    lessons = []
    for subject, labelled in taught.items():
        alike = by_category[subject.category]
        if len(alike) < 10 or chance.random() < 0.1:
            alike = train_subjects()
        others = [each for each in alike if each.name != subject.name]
        lessons += _on_dossier(subject, labelled, others, chance)
        lessons += _on_description(subject, labelled, others, vocabulary, chance)
        for article, questions in labelled.on_articles:
            # The answers hold whatever is shown, but where an article bears them out is not known.
            borrowed = chance.sample(
                labelled.on_dossier, min(len(labelled.on_dossier), len(questions) // 2)
            )
            questions = questions + [replace(each, evidence=None, together=()) for each in borrowed]
            lessons.append(Lesson(subject, "article", [subject.description, *article], questions))
    chance.shuffle(lessons)
    return [each for each in lessons if each.items]


def _on_dossier(
    subject: Subject, labelled: Labelled, others: list[Subject], chance: Random
) -> Iterator[Lesson]:
    written = labelled.on_dossier
    if not written:
        return
    questions = [derived.retyped(each, chance) for each in written]
    for _ in range(1 + len(written) // 15):
        questions += derived.joined(written, chance)
    if chance.random() < 0.7:
        questions += derived.negated(written, chance)
    if chance.random() < 0.12:
        questions += derived.padded(written, chance)
    if chance.random() < 0.3:
        questions.append(derived.naming(subject, others, chance))
    questions += [*derived.dated(subject, chance), *derived.measured(subject, chance)]
    questions += derived.translated(subject, written, chance)
    questions += derived.guessing(subject, labelled.guesses, chance)
    facts = list(subject.dossier)
    if len(written) < FEW_QUESTIONS:
        cited = {fact for each in questions for fact in (*(each.evidence or ()), *each.together)}
        facts = [fact for fact in facts if fact in cited or chance.random() < 0.3]
    if chance.random() < 0.4:
        chance.shuffle(facts)
    chance.shuffle(questions)
    parts = -(-len(questions) // MOST_ITEMS)
    for part in range(parts):
        yield Lesson(subject, "dossier", [subject.description, *facts], questions[part::parts])


def _on_description(
    subject: Subject,
    labelled: Labelled,
    others: list[Subject],
    vocabulary: Vocabulary,
    chance: Random,
) -> Iterator[Lesson]:
    if not labelled.guesses and not labelled.on_description and chance.random() < 0.6:
        return

    def is_word(text: str) -> bool:
        return len(vocabulary.words(text)) == 1

    plain = [
        each
        for each in labelled.on_dossier
        if subject.description in (each.evidence or ()) or not (each.evidence or each.together)
    ]
    items: list[Item] = [each for each in plain if chance.random() < ALSO_ON_DESCRIPTION]
    items += labelled.on_description
    items += [
        each
        for each in derived.translated(subject, labelled.on_description, chance)
        if chance.random() < 0.5
    ]
    guesses = [derived_guess(subject, others, is_word, chance) for _ in range(DERIVED_GUESSES)]
    guesses += labelled.guesses
    items += [recased(each, chance) for each in guesses]
    yield Lesson(subject, "description", [subject.description], items)
