"""Text from an agent or a catalog -> plain words, for queries and for telling namesakes apart."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from http import HTTPStatus

from subjects.subject import Subject
from subjects.text import STOP_WORDS, stems, words

MAX_KEYWORDS = 6
MAX_QUERY_WORDS = 20
MAX_QUERY_CHARS = 250
MAX_WORD_CHARS = 40
ENOUGH_SHARED_WORDS = 5
MAX_OPENING_CHARS = 50_000

_NOT_FOUND = HTTPStatus.NOT_FOUND.phrase.lower()
_QUALIFIER = re.compile(r" \([^()]*\)$")


def keywords(question: str) -> list[str]:
    telling = dict.fromkeys(word for word in _query_words(question) if word not in STOP_WORDS)
    return list(telling)[:MAX_KEYWORDS]


def query(name: str, keywords: Sequence[str] = ()) -> str:
    """Lower-case letters and digits only, which no service takes for an operator or a bang."""
    text = " ".join(list(dict.fromkeys([*_query_words(name), *keywords]))[:MAX_QUERY_WORDS])
    return text if len(text) <= MAX_QUERY_CHARS else text[:MAX_QUERY_CHARS].rpartition(" ")[0]


def without_qualifier(title: str) -> str:
    """Mercury (planet) -> Mercury."""
    return _QUALIFIER.sub("", title)


def is_named(subject: Subject, title: str) -> bool:
    names = [_name_words(without_qualifier(name)) for name in subject.names]
    return _name_words(without_qualifier(title)) in names


def is_about(subject: Subject, title: str, text: str) -> bool:
    """A site may answer 200 with a bot wall, or with "not found" and some other article."""
    if _NOT_FOUND in title.lower() and _NOT_FOUND not in subject.name.lower():
        return False  # it may well repeat the name that was asked for
    page = f"{title}\n{text[:MAX_OPENING_CHARS]}"
    offered = set(stems(page))
    for name in map(without_qualifier, subject.names):
        wanted = set(stems(name))
        if wanted and name.isascii():
            is_there = wanted <= offered
        else:  # some names are all stop words, and some scripts have no spaces
            is_there = "".join(_name_words(name)) in "".join(_name_words(page))
        if is_there:
            return True
    return best_match(subject, {"page": page}) is not None


def best_match(subject: Subject, candidates: Mapping[str, str]) -> str | None:
    """The candidate whose text says what the subject's description says.

    A namesake's facts would be cited as the subject's, so where there is doubt there is no match.
    """
    names = set(stems(" ".join(subject.names)))
    wanted = set(stems(subject.description)) - names
    scores = {}
    for candidate, text in candidates.items():
        offered = set(stems(text)) - names
        most = min(len(wanted), max(len(offered), 2))
        shared = len(wanted & offered)
        if shared >= max(1, min(most - most // 4, ENOUGH_SHARED_WORDS)):
            scores[candidate] = shared
    best = [candidate for candidate, score in scores.items() if score == max(scores.values())]
    return best[0] if len(best) == 1 else None


def _query_words(text: str) -> list[str]:
    # Folding takes Korean and Japanese letters apart, and a search engine expects them whole.
    whole = (unicodedata.normalize("NFC", word) for word in words(text))
    return [word for word in whole if len(word) <= MAX_WORD_CHARS]


def _name_words(text: str) -> list[str]:
    return [word for word in words(text) if word != "the"]
