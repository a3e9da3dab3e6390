"""The pools: large frozen lists of subjects, whose dossiers are model-written.

A released pool never changes its names, and its splits and deals follow from the names alone.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Literal

from subjects.bundled import DATA
from subjects.catalog import name_key
from subjects.subject import Subject

Split = Literal["train", "test"]

WORLD = "world"
DEEP = "deep"
POOLS = (WORLD, DEEP)
ANYTHING = "anything"
UNCATEGORISED = (DEEP,)  # the pools on which the Guesser is told ANYTHING, and not the category
TEST_ONE_IN = 6


class Pool:
    def __init__(self, name: str, subjects: Iterable[Subject]) -> None:
        self.name = name
        self._lists: dict[tuple[Split | None, str | None], list[Subject]] = defaultdict(list)
        self._by_name: dict[str, Subject] = {}
        for subject in sorted(subjects, key=lambda subject: name_key(subject.name)):
            self._by_name[name_key(subject.name)] = subject
            for split in (None, self.split_of(subject)):
                self._lists[split, None].append(subject)
                self._lists[split, subject.category].append(subject)
        self.categories = sorted({subject.category for subject in self.members()})
        self._decks = {
            choice: sorted(listed, key=lambda subject: self._lot("deal", subject))
            for choice, listed in self._lists.items()
        }

    def members(self, split: Split | None = None, category: str | None = None) -> Sequence[Subject]:
        """In the order of their names."""
        return self._lists.get((split, category), ())

    def named(self, name: str) -> Subject | None:
        return self._by_name.get(name_key(name))

    def split_of(self, subject: Subject) -> Split:
        return "train" if self._lot("split", subject) % TEST_ONE_IN else "test"

    def deal(self, seed: int, split: Split | None = None, category: str | None = None) -> Subject:
        """Consecutive seeds deal every member once before any comes again."""
        deck = self._decks[split, category]
        return deck[seed % len(deck)]

    def _lot(self, purpose: str, subject: Subject) -> int:
        digest = hashlib.sha256(f"{self.name} {purpose} {subject.name}".encode()).digest()
        return int.from_bytes(digest[:8])


@cache
def pool_named(name: str) -> Pool:
    """The files are catalogs. The tests check them, so that each start needn't."""
    files = sorted((DATA / name).glob("*.json"))
    return Pool(
        name, (Subject.of(entry) for file in files for entry in json.loads(file.read_bytes()))
    )
