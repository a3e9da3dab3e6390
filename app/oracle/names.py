"""How a guessed name compares with a subject's names, by spelling alone."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache

from rapidfuzz.distance import OSA

from subjects.subject import Subject

SHORTEST_WORD_WITH_SLIPS = 4
LONG_WORD = 8  # it may have two wrong vowels
# In a shorter name, one wrong letter makes another name: Wario, Iraq, Manet.
SHORTEST_NAME_WITH_SLIPS = 7
LONG_NAME = 10
CACHED_NAMES = 4096

_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff™®]")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "&": " and "}
    | dict.fromkeys("'’ʼʻ`", "")
)
_ARTICLES = ("the", "a", "an")
NUMERAL = re.compile(r"\d+\w*|jr|sr")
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
# Spellings between which transliterations and spellers by ear waver.
_SOUNDS = [
    (re.compile(spellings), sound)
    for spellings, sound in (
        (r"sch", "sh"),
        (r"ph|v|w", "f"),
        (r"[ck]h|ck|qu?|c", "k"),
        (r"gh|dj|j", "g"),
        (r"t?z", "s"),
        (r"y", "i"),
        (r"(.)\1+", r"\1"),
    )
]


class Likeness(IntEnum):
    """From least to most alike."""

    NONE = 0
    SHORTER = 1  # a part of the name: "Pump", "Curie"
    LONGER = 2  # the name and more: "Achilles tendon", "Emperor Nero"
    VARIANT = 3  # misspelt, or with other middle names: "Albert Einstien"
    SAME = 4  # but for case, accents, punctuation, spacing, plural, numerals or the order of a pair


def words(name: str) -> tuple[str, ...]:
    """The name without case, accents, punctuation or a leading article."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", _ACCENTS.sub("", name))).casefold()
    # Marks are letters in many scripts, and "C++" is not "C".
    found = "".join(
        c if c in "+#" or unicodedata.category(c)[0] in "LNM" else " "
        for c in plain.translate(_PLAIN_LETTERS)
    ).split()
    return tuple(found[1:] if len(found) > 1 and found[0] in _ARTICLES else found)


@lru_cache(CACHED_NAMES)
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


def fallback_verdict(subject: Subject, name: str) -> bool:
    """Whether the whole name is the subject's name or an alias: the verdict without a model."""
    return _key(name) in {_key(known) for known in subject.names}


def closest_name(subject: Subject, guessed: str) -> tuple[Likeness, str]:
    """The subject's name that is most like the guessed one; of equals, the nearest in length."""
    length = len(words(guessed))
    ranked = ((likeness(guessed, known), known) for known in subject.names)
    return max(ranked, key=lambda pair: (pair[0], -abs(len(words(pair[1])) - length)))


def likeness(guessed: str, known: str) -> Likeness:
    ours, theirs = terms(known), terms(guessed)
    if _key(guessed) == _key(known):
        return Likeness.SAME
    if not ours or not theirs:
        return Likeness.NONE
    if _forms("".join(ours)) & _forms("".join(theirs)):
        return Likeness.SAME
    if "," in guessed and sorted(ours) == sorted(theirs):
        return Likeness.SAME
    if ours.count("and") == theirs.count("and") == 1:
        return _pair(*(" ".join(name).partition(" and ")[::2] for name in (theirs, ours)))
    if len(ours) == len(theirs):
        return Likeness.VARIANT if _misspelt(theirs, ours) else Likeness.NONE
    shorter, longer = sorted((ours, theirs), key=len)
    if not _within(shorter, longer):
        return Likeness.NONE
    if len(shorter) > 1 and alike(ours[0], theirs[0]) and alike(ours[-1], theirs[-1]):
        return Likeness.VARIANT
    return Likeness.LONGER if longer is theirs else Likeness.SHORTER


def _pair(theirs: tuple[str, str], ours: tuple[str, str]) -> Likeness:
    """In either order, and with given names too: "Oliver Hardy and Stan Laurel"."""

    def half(guessed: str, known: str) -> Likeness:
        return Likeness.VARIANT if guessed.endswith(f" {known}") else likeness(guessed, known)

    return max(min(map(half, order, ours)) for order in (theirs, theirs[::-1]))


def alike(one: str, other: str) -> bool:
    """Whether two words may be one, misspelt. Numerals must be equal."""
    if NUMERAL.fullmatch(one) or NUMERAL.fullmatch(other):
        return one == other
    if _forms(one) & _forms(other) or _sound(one) == _sound(other):
        return True
    slips = min(OSA.distance(one, other), OSA.distance(_sound(one), _sound(other)))
    if slips == 2 and min(len(one), len(other)) >= LONG_WORD:
        return re.sub("[aeiou]", "", _sound(one)) == re.sub("[aeiou]", "", _sound(other))
    return slips == 1 and min(len(one), len(other)) >= SHORTEST_WORD_WITH_SLIPS


def _misspelt(theirs: tuple[str, ...], ours: tuple[str, ...]) -> bool:
    one, other = _sound("".join(theirs)), _sound("".join(ours))
    if len("".join(ours)) < SHORTEST_NAME_WITH_SLIPS and sorted(one) != sorted(other):
        return False
    # A long name is still itself with one slip in a short word: "Ludwig von Beethoven".
    if len(other) >= LONG_NAME and OSA.distance("".join(theirs), "".join(ours)) == 1:
        return not any(NUMERAL.fullmatch(word) for word in {*theirs} ^ {*ours})
    # "A. Einstein"; but the last word is never an initial.
    given = zip(theirs[:-1], ours, strict=False)
    return alike(theirs[-1], ours[-1]) and all(a == b[0] or alike(a, b) for a, b in given)


def _key(name: str) -> str:
    return "".join(terms(name)) or name.strip()


@lru_cache(CACHED_NAMES)
def _sound(word: str) -> str:
    for spellings, sound in _SOUNDS:
        word = spellings.sub(sound, word)
    return word


def _forms(word: str) -> set[str]:
    """The word and its plural, so that two forms of one word have one in common."""
    if re.search(r"[^aeiou]y$", word):
        return {word, word[:-1] + "ies"}
    return {word, word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")}


def _within(part: tuple[str, ...], whole: tuple[str, ...]) -> bool:
    if len(part) == 1:
        return any(_misspelt(part, (word,)) for word in whole)
    rest = iter(whole)
    return all(any(alike(word, other) for other in rest) for word in part)
