"""Text from an agent or a catalog -> plain words, for queries and for telling namesakes apart."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from http import HTTPStatus

import Stemmer

from subjects.subject import Subject

MAX_KEYWORDS = 6
MAX_QUERY_WORDS = 20
MAX_QUERY_CHARS = 250
MAX_WORD_CHARS = 40
ENOUGH_SHARED_WORDS = 5
MAX_OPENING_CHARS = 50_000

_NOT_FOUND = HTTPStatus.NOT_FOUND.phrase.lower()
_WORD = re.compile(r"[^\W_]+")
_QUALIFIER = re.compile(r" \([^()]*\)$")
_FILLERS = frozenset(
    _WORD.findall(
        """a an the and or but not no nor if of to in into on at by for from with as than about
        is are was were am be been being do does did has have had can could will would should may
        might it its he his him she her they them their you your i we this that these those there
        who whom whose which what when where any some ever also more most s t isn doesn didn wasn
        subject person character thing entity hidden figure known primarily mainly typically usually
        commonly generally often considered"""
    )
)


def keywords(question: str) -> list[str]:
    words = dict.fromkeys(word for word in _words(question) if word not in _FILLERS)
    return list(words)[:MAX_KEYWORDS]


def query(name: str, words: Sequence[str] = ()) -> str:
    """Lower-case letters and digits only, which no service takes for an operator or a bang."""
    text = " ".join(list(dict.fromkeys([*_words(name), *words]))[:MAX_QUERY_WORDS])
    return text if len(text) <= MAX_QUERY_CHARS else text[:MAX_QUERY_CHARS].rpartition(" ")[0]


def without_qualifier(title: str) -> str:
    """Mercury (planet) -> Mercury."""
    return _QUALIFIER.sub("", title)


def is_named(subject: Subject, title: str) -> bool:
    return _folded(without_qualifier(title)) in map(_folded, map(without_qualifier, subject.names))


def is_about(subject: Subject, title: str, text: str) -> bool:
    """A site may answer 200 with a bot wall, or with "not found" and some other article."""
    if _NOT_FOUND in title.lower() and _NOT_FOUND not in subject.name.lower():
        return False  # it may well repeat the name that was asked for
    page = f"{title}\n{text[:MAX_OPENING_CHARS]}"
    stems = _stems(page)
    for name in map(without_qualifier, subject.names):
        wanted = _stems(name)
        # Some names are all short words, and some scripts have no spaces.
        if wanted <= stems if wanted and name.isascii() else _letters(name) in _letters(page):
            return True
    return best_match(subject, {"page": page}) is not None


def best_match(subject: Subject, candidates: Mapping[str, str]) -> str | None:
    """The candidate whose text says what the subject's description says.

    A namesake's facts would be cited as the subject's, so where there is doubt there is no match.
    """
    names = _stems(" ".join(subject.names))
    wanted = _stems(subject.description) - names
    scores = {}
    for candidate, text in candidates.items():
        offered = _stems(text) - names
        most = min(len(wanted), max(len(offered), 2))
        shared = len(wanted & offered)
        if shared >= max(1, min(most - most // 4, ENOUGH_SHARED_WORDS)):
            scores[candidate] = shared
    best = [candidate for candidate, score in scores.items() if score == max(scores.values())]
    return best[0] if len(best) == 1 else None


def _words(text: str) -> list[str]:
    words = _WORD.findall(unicodedata.normalize("NFKC", text).lower())
    return [word for word in words if len(word) <= MAX_WORD_CHARS]


def _folded(text: str) -> list[str]:
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return [word for word in _words("".join(letters)) if word != "the"]


def _letters(text: str) -> str:
    return "".join(_folded(text))


def _stems(text: str) -> set[str]:
    words = [word for word in _folded(text) if word not in _FILLERS]
    return set(Stemmer.Stemmer("english").stemWords(words))
