"""How a guessed name compares with a subject's names, by spelling alone."""

import re
import unicodedata
from enum import IntEnum

from rapidfuzz.distance import OSA

from subjects.subject import Subject

# One slip is allowed in a word of this many letters, and one more for each further multiple.
LETTERS_PER_SLIP = 4

_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff]")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "&": " and "}
    | dict.fromkeys("'’ʼʻ`")
)
_ARTICLES = ("the", "a", "an")
_NUMERAL = re.compile(r"\d+|[ivx]+|jr|sr|junior|senior")


class Likeness(IntEnum):
    """From least to most alike."""

    NONE = 0
    SHORTER = 1  # a part of the name: "Pump", "Curie"
    LONGER = 2  # the name and more: "Achilles tendon", "Stephen Edwin King"
    MISSPELT = 3  # a slip, or another's name: "Einstien", "Wario"
    SAME = 4  # but for case, accents, punctuation, spacing or number


def words(name: str) -> tuple[str, ...]:
    """The name without case, accents, punctuation or a leading article."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", name)).casefold()
    # Marks are letters in many scripts, and "C++" is not "C".
    found = "".join(
        c if c in "+#" or unicodedata.category(c)[0] in "LNM" else " "
        for c in plain.translate(_PLAIN_LETTERS)
    ).split()
    return tuple(found[1:] if len(found) > 1 and found[0] in _ARTICLES else found)


def names_of(subject: Subject) -> tuple[str, ...]:
    return (subject.name, *subject.aliases)


def fallback_verdict(subject: Subject, name: str) -> bool:
    """Whether the whole name is the subject's name or an alias: the verdict without a model."""
    return _key(name) in {_key(known) for known in names_of(subject)}


def likeness(guessed: str, known: str) -> Likeness:
    ours, theirs = words(known), words(guessed)
    if _key(guessed) == _key(known):
        return Likeness.SAME
    if not ours or not theirs:
        return Likeness.NONE
    if _numbers("".join(ours)) & _numbers("".join(theirs)):
        return Likeness.SAME
    if "," in guessed and sorted(ours) == sorted(theirs):
        return Likeness.SAME
    if len(ours) == len(theirs):
        return Likeness.MISSPELT if all(map(alike, theirs, ours)) else Likeness.NONE
    if _within(ours, theirs):
        return Likeness.LONGER
    return Likeness.SHORTER if _within(theirs, ours) else Likeness.NONE


def alike(one: str, other: str) -> bool:
    """Whether two words may be one, misspelt or cut to its initial. Numerals must be equal."""
    if _NUMERAL.fullmatch(one) and _NUMERAL.fullmatch(other):
        return one == other
    if min(len(one), len(other)) == 1:
        return one[0] == other[0]
    slips = max(len(one), len(other)) // LETTERS_PER_SLIP
    return OSA.distance(one, other, score_cutoff=slips) <= slips


def _key(name: str) -> str:
    return "".join(words(name)) or name.strip()


def _numbers(word: str) -> set[str]:
    """The word and its plural, so that two forms of one word have a form in common."""
    if re.search(r"[^aeiou]y$", word):
        return {word, word[:-1] + "ies"}
    return {word, word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")}


def _within(part: tuple[str, ...], whole: tuple[str, ...]) -> bool:
    rest = iter(whole)
    return all(any(alike(word, other) for other in rest) for word in part)
