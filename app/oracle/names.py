"""What can be told of a guessed name by its spelling alone."""

import re
from dataclasses import dataclass

from rapidfuzz.distance import OSA

from subjects import text
from subjects.subject import Subject

SHORTEST_PART = 4  # letters, in a word of a name that is compared by itself
SLIP_COST = 2.1  # in letters that match: a likeness needs more than half of them right

_APOSTROPHES = re.compile("['’ʼʻ`]")
_SIGNS = str.maketrans({"&": " and ", "+": " plus ", "#": " sharp "})  # "C++" is not "C"
_ARTICLES = ("the", "a", "an")
_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN = {"x" * (n // 10) + _UNITS[n % 10]: str(n) for n in range(1, 40)}
_NUMBERS = {"junior": "jr", "senior": "sr"} | {
    word: str(n)
    for series in (
        "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen",
        "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth "
        "thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth",
    )
    for n, word in enumerate(series.split(), 1)
}


@dataclass(frozen=True)
class Spelling:
    name: str  # a listed name, or one word of it
    slips: int  # letters added, dropped, changed or swapped


def words(name: str) -> tuple[str, ...]:
    """The name without case, accents, punctuation or a leading article."""
    found = text.words(_APOSTROPHES.sub("", text.fold(name)).translate(_SIGNS))
    return tuple(found[1:] if len(found) > 1 and found[0] in _ARTICLES else found)


def terms(name: str) -> tuple[str, ...]:
    """The words, with numbers in digits: "VIII", "the Eighth" and "the 8th" are all "8"."""
    found: list[str] = []
    for word in words(name):
        term = _NUMBERS.get(word) or (found and _ROMAN.get(word)) or word
        term = re.sub(r"(?<=\d)(?:st|nd|rd|th)$", "", term)
        if term.isdigit() and found[-1:] == ["the"]:
            found.pop()
        found.append(term)
    return tuple(found)


def key(name: str) -> str:
    """Two names with one key are the same name."""
    return "".join(terms(name)) or name.strip()


def is_listed(subject: Subject, name: str) -> bool:
    """Whether the whole name is the subject's name or an alias."""
    return key(name) in {key(known) for known in subject.names}


def is_plural_of_listed(subject: Subject, name: str) -> bool:
    listed = map(key, subject.names)
    return any(key(name) in (f"{each}s", f"{each}es", f"{each[:-1]}ies") for each in listed)


def nearest_spelling(subject: Subject, guessed: str) -> Spelling | None:
    """The longest and closest likeness between some of the guess's words and a listed name."""
    theirs = terms(guessed)
    parts = [word for name in subject.names for word in name.split() if len(word) >= SHORTEST_PART]
    best, most = None, 0.0
    for name in (*subject.names, *parts):
        ours, longest = key(name), len(terms(name)) + 1
        for start in range(len(theirs)):
            for end in range(start + 1, min(start + longest, len(theirs)) + 1):
                slips = OSA.distance(ours, "".join(theirs[start:end]))
                if (merit := len(ours) - SLIP_COST * slips) > most:
                    best, most = Spelling(name, slips), merit
    return best
