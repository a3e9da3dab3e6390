"""Puts the subjects of a pool or board in order, by how near a guess comes to each.

The order rests on the guess and the list alone, never on which of them is hidden.
"""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

import numpy as np
from rapidfuzz import fuzz, process

from app.oracle.names import key, terms
from retrieval.encoder import Encoder, Vectors
from subjects.bundled import bundled_subjects
from subjects.pools import POOLS, pool_named
from subjects.subject import Subject

SHORTLIST = 12  # a subject that is further from the guess than so many others can't be meant
CACHED_BOARDS = 16


class Field:
    """Subjects among which one guess may win only once."""

    def __init__(self, subjects: Sequence[Subject]) -> None:
        self._subjects = sorted(subjects, key=identity)
        self.identities = set(map(identity, subjects))
        named = [(at, name) for at, each in enumerate(self._subjects) for name in each.names]
        self._owners = [at for at, _ in named]
        self._names = [" ".join(terms(name)) for _, name in named]
        self._listed: dict[str, list[Subject]] = {}
        for at, name in named:
            self._listed.setdefault(key(name), []).append(self._subjects[at])
        self._vectors: Vectors | None = None

    def listing(self, name: str) -> list[Subject]:
        """Those that have this very name or alias. A subject's own name comes before an alias."""
        owners = dict.fromkeys(self._listed.get(key(name), ()))
        return sorted(owners, key=lambda each: (each.name != name, key(each.name) != key(name)))

    def shortlist(self, name: str, description: str, encoder: Encoder) -> list[Subject]:
        """Those that list the name; then, by turns, the nearest in letters and in meaning."""
        if self._vectors is None:
            self._vectors = encoder.encode_afresh(
                [f"{s.name}. {s.description}" for s in self._subjects]
            )
        said = name if description in ("", name) else f"{name}. {description}"
        nearness = np.einsum("sw,w->s", self._vectors, encoder.encode([said])[0])
        by_meaning = np.argsort(-nearness, kind="stable")[:SHORTLIST]
        spelt = " ".join(terms(name))
        alike = sum(process.cdist([spelt], self._names, scorer=by)[0] for by in _SCORERS)
        by_letters = [self._owners[at] for at in np.argsort(-alike, kind="stable")[:SHORTLIST]]
        by_turns = (at for pair in zip(by_letters, by_meaning, strict=False) for at in pair)
        ordered = [*self.listing(name), *(self._subjects[at] for at in by_turns)]
        return list(dict.fromkeys(ordered))[:SHORTLIST]


_SCORERS = (fuzz.ratio, fuzz.WRatio)  # of the whole, and of the best part


def identity(subject: Subject) -> tuple[str, str]:
    """What stays the same between versions of a subject, whose facts and aliases may differ."""
    return subject.name, subject.description


def fields_of(subject: Subject, board: Sequence[Subject]) -> Iterator[Field]:
    """The shipped lists that the subject is on, and the board that it is hidden on."""
    own = identity(subject)
    shipped = [each for each in _shipped() if own in each.identities]
    yield from shipped
    others = set(map(identity, board))
    if own in others and not any(others <= each.identities for each in shipped):
        yield _board(tuple(board))


def is_shipped_name(name: str) -> bool:
    return any(each.listing(name) for each in _shipped())


@cache
def _shipped() -> list[Field]:
    return [Field(bundled_subjects()), *(Field(pool_named(name).members()) for name in POOLS)]


@lru_cache(CACHED_BOARDS)
def _board(subjects: tuple[Subject, ...]) -> Field:
    return Field(subjects)
