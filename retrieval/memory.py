"""Whose a thing is that is kept in memory about a subject.

Whatever one round leaves warm for another tells, by its timing, that the two have one subject. So
each document belongs to a memory, and a cache that is keyed by the document is as private as that
memory is. A cache with any other key that depends on the subject must add the memory to its key.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class Memory:
    scope: str  # a hidden round's id, an open board's, or one name for all of practice
    hidden: bool = False


SHARED = Memory("practice")


class EvenTime:
    """In a hidden round, makes one kind of work take as long for any subject.

    The pools and their articles are public, so the time that a text takes to read would tell its
    length, and its length would tell the subject.
    """

    def __init__(self, full_size: int) -> None:
        self._full_size = full_size
        self._seconds = 0.0
        self._done = 0

    @contextmanager
    def of(self, size: int, memory: Memory) -> Iterator[None]:
        """After the block, sleeps until it has taken as long as the full size usually does."""
        started = time.monotonic()
        yield
        took = time.monotonic() - started
        self._seconds += took
        self._done += size
        if memory.hidden and self._done:
            time.sleep(max(0, self._full_size * self._seconds / self._done - took))
