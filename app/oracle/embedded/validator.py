"""Judges a guess by its name, and asks the model only what the names leave open.

The less the name is like the subject's, the more the description must prove.
"""

import re
import time

from app.oracle.categories import is_someone
from app.oracle.embedded import namesakes
from app.oracle.embedded.models import NLI, Models
from app.oracle.embedded.namesakes import TELLING_WORDS, content, known_words, told
from app.oracle.names import Likeness, alike, closest_name, names_of, words
from app.oracle.rulings import Opinion, Ruling
from subjects.subject import Subject

# Names whose vectors are less alike than this are not even tried as synonyms.
RELATED_NAMES = 0.45
SURE_ENTAILMENT = 0.9
PROBABLE_ENTAILMENT = 0.5
MOST_NAMES = 4  # that one guess may give for the subject, as in "Mario / Jumpman"

_ALTERNATIVES = re.compile(r"[/|;&+\n]|\b(?:or|and|vs|versus)\b", re.I)
_ASIDE = re.compile(r"[()\[\],:]|\s[-–—]\s|\b(?:a\.?k\.?a\b\.?|also known as\b)", re.I)
_EPITHET = re.compile(r"\s(?=(?:from|of|the|in)\s)", re.I)
_DENIAL = re.compile(r"\b(?:not|non|except|but|anti)\b", re.I)
_TITLES = content(
    "doctor prof professor sir dame lord lady saint rev reverend mrs miss king queen emperor "
    "empress prince princess president general captain pope great"
)

Verdict = tuple[str, str]  # the answer and its rationale


def judge_guess(models: Models, subject: Subject, name: str, description: str) -> Ruling:
    started = time.monotonic()
    answer, rationale = _judge(models, subject, name, description)
    spent = round((time.monotonic() - started) * 1000)
    opinion = Opinion(
        "validator", NLI.repository, answer, rationale, cost_usd=0.0, duration_ms=spent
    )
    return Ruling(answer, rationale, opinions=(opinion,))


def _judge(models: Models, subject: Subject, name: str, description: str) -> Verdict:
    if _is_named(subject, description) and namesakes.plainly_fits(subject, name):
        name, description = description, name
    if _is_named(subject, name):
        return _judge_name(models, subject, name, description)
    if _is_blank(name) and _is_blank(description):
        return "UNKNOWN", "The guess identifies nothing."
    if _DENIAL.search(name):
        return "NO", "The name is not the subject's."

    def is_own(piece: str) -> bool:
        return _is_named(subject, piece) or (
            not is_someone(subject) and _is_synonym(models, subject, piece, description)
        )

    if len(candidates := _pieces(_ALTERNATIVES, name)) > 1:
        if len(candidates) > MOST_NAMES or not all(map(is_own, candidates)):
            return "NO", "The name is not the subject's, or names several candidates."
        return _judge_name(models, subject, candidates[0], description)
    first, *asides = _pieces(_ASIDE, name) or [name]
    bare, *epithet = _EPITHET.split(first, maxsplit=1)
    if not _is_named(subject, first) and _is_named(subject, bare):
        first, asides = bare, epithet + asides
    verdict = _judge_name(models, subject, first, description)
    if verdict[0] == "YES" and not (
        len(asides) <= MOST_NAMES
        and all(_qualifies(models, subject, a, alone=len(asides) == 1) or is_own(a) for a in asides)
    ):
        return "NO", "The name goes on to something other than the subject."
    return verdict


def _judge_name(models: Models, subject: Subject, name: str, description: str) -> Verdict:
    likeness, known = closest_name(subject, name)
    if likeness is Likeness.SAME:
        if namesakes.is_of_namesake(models, subject, description):
            return "NO", f"The name is “{known}”, but the description is of a namesake."
        return "YES", f"The name is “{known}”, and the description does not tell against it."
    if namesakes.is_of_relative(subject, description):
        return "NO", "The guess is a relative or a part of the subject."
    if is_someone(subject) or (likeness is Likeness.VARIANT and _misspelt(name, known)):
        if _is_variant(subject, name, description) and not namesakes.is_of_namesake(
            models, subject, description
        ):
            return "YES", f"The name is a form of “{known}”, and the description allows it."
    elif _is_synonym(models, subject, name, description):
        return "YES", f"The guess is “{subject.name}” by another name, or a kind of it."
    return "NO", "The name is not the subject's."


def _is_variant(subject: Subject, name: str, description: str) -> bool:
    likeness, known = closest_name(subject, name)
    ours, theirs = words(known), words(name)
    # "Sir Isaac Newton" and "Nintendo's Mario" add nothing that could make them another.
    titled = likeness is Likeness.LONGER and content(name) <= _TITLES | known_words(subject)
    ends_alike = bool(ours and theirs) and alike(ours[-1], theirs[-1])
    if likeness is Likeness.VARIANT or (titled and ends_alike):
        said, known_of_it = told(subject, description), content(" ".join(subject.dossier))
        return not said or bool(said & (known_words(subject) | known_of_it))
    # Half of the name, or more given names before all of it.
    extended = likeness is Likeness.LONGER and len(ours) > 1 and ends_alike
    return (extended or likeness is Likeness.SHORTER) and namesakes.plainly_fits(
        subject, description
    )


def _is_synonym(models: Models, subject: Subject, name: str, description: str) -> bool:
    likeness, known = closest_name(subject, name)
    if _is_blank(name) or not words(known):
        return False
    last, heads = words(name)[-1], [word for own in names_of(subject) for word in words(own)[-1:]]
    same_head = any(last.removesuffix("s").endswith(own.removesuffix("s")) for own in heads)
    # An eyebrow pencil is no eyebrow, a spider no web, and moonlight no moon.
    overlaps = likeness in (Likeness.LONGER, Likeness.SHORTER) or last.startswith(tuple(heads))
    if overlaps and not same_head:
        return False
    guessed, *own_vectors = models.encoder.encode([name, *names_of(subject)])
    if max(float(guessed @ vector) for vector in own_vectors) < RELATED_NAMES:
        return False
    known = known if likeness > Likeness.SHORTER else subject.name
    it, claim = f"This is {_indefinite(name)}.", f"This is {_indefinite(known)}."
    # The description may narrow a broad name, but never stand in for another.
    narrowed = same_head and namesakes.shared_words(subject, description) >= TELLING_WORDS
    needed = PROBABLE_ENTAILMENT if narrowed else SURE_ENTAILMENT
    premises = [f"{it} {description}"] if narrowed else [f"{it} {description}", it]
    if any(models.infer([(premise, claim)])[0].entailment < needed for premise in premises):
        return False
    return not (
        namesakes.is_out_of_scope(models, subject, f"{it} {description}")
        or namesakes.is_of_namesake(models, subject, description)
    )


def _qualifies(models: Models, subject: Subject, aside: str, *, alone: bool) -> bool:
    """Whether what follows the name describes it, and is not one more candidate."""
    if not re.search(r"[^\W\d]{3}", aside):  # years
        return not re.search(r"\b(?:jr|sr|[ivx]+)\b", aside, re.I)
    said, known = told(subject, aside), known_words(subject) | _TITLES
    describes = said <= known
    if is_someone(subject) and alone:
        describes |= bool(said & known or re.match(r"(?:the|from|\w+ of) ", aside, re.I))
    return describes and not namesakes.is_of_namesake(models, subject, _indefinite(aside))


def _is_named(subject: Subject, name: str) -> bool:
    return closest_name(subject, name)[0] is Likeness.SAME


def _is_blank(text: str) -> bool:
    """Short names such as "Ra" and "U2" have no content words, and still name something."""
    return not content(text) and not re.search(r"\b(?:[A-Z][A-Z\d.]|[A-Z]\w$)", text)


def _misspelt(name: str, known: str) -> bool:
    return len(words(name)) == len(words(known))


def _pieces(separator: re.Pattern[str], name: str) -> list[str]:
    return [piece.strip() for piece in separator.split(name) if words(piece)]


def _indefinite(name: str) -> str:
    plain = " ".join(words(name))
    return f"{'an' if plain[:1] in 'aeiou' else 'a'} {plain}"
