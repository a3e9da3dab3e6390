"""What has been fetched, and when to fetch: memory, then the shelf, then the network.

A question waits for a page once. After that it takes what there is, while retries and refreshes
run in the background.
"""

import asyncio
import hashlib
import logging
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TypeVar

from retrieval.documents import Document, Shelf, Shelved
from retrieval.errors import Nothing, Unreachable

FETCH_SECONDS = 45.0
SHELF_SECONDS = 2.0
GRACE_SECONDS = 0.5  # how long a new page is waited for, on a host that has kept us waiting
SLOW_HOST_MEMORY = timedelta(minutes=10)
FIRST_RETRY = timedelta(seconds=10)
MAX_RETRY = timedelta(minutes=5)
NOTHING_MAX_AGE = timedelta(hours=1)
WARNING_INTERVAL = timedelta(minutes=10)
MAX_HOLDINGS = 2048
MAX_HELD_CHARS = 32_000_000

T = TypeVar("T")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Want:
    """Something to fetch."""

    source: str
    key: str
    host: str  # who is remembered as slow, if this is
    fetch: Callable[[], Awaitable[tuple[Document, ...]]]
    # A search's hits: kept in memory only, and not asked of a slow host while it is being probed.
    is_search: bool = False


@dataclass
class Holding:
    want: Want
    documents: tuple[Document, ...] | None = None  # None until the source has answered
    chars: int = 0
    failures: int = 0
    due_at: datetime | None = None  # the next fetch; None while one runs
    settled: asyncio.Event = field(default_factory=asyncio.Event)  # set: nobody waits any more

    @property
    def unreachable(self) -> bool:
        return self.documents is None or self.failures > 0

    def keep(self, documents: tuple[Document, ...]) -> None:
        self.documents, self.failures = documents, 0
        self.chars = sum(len(document.text) for document in documents)
        self.settled.set()


async def capped(fetch: Awaitable[T], seconds: float = FETCH_SECONDS) -> T:
    """A fetch that ends in time, and raises nothing but our own errors."""
    try:
        async with asyncio.timeout(seconds):
            return await fetch
    except (Nothing, Unreachable):
        raise
    except TimeoutError as error:
        raise Unreachable("did not finish in time; check that it is up") from error
    except Exception as error:
        # Most likely JSON of another shape. The error's own text could name the subject.
        cause = type(error).__name__
        raise Unreachable(f"sent a reply that we can't read ({cause}); check its URL") from error


class Library:
    def __init__(self, shelf: Shelf, clock: Callable[[], datetime], max_age: timedelta) -> None:
        self._shelf = shelf
        self._clock = clock
        self._max_age = max_age
        self._holdings: OrderedDict[str, Holding] = OrderedDict()
        self._slow_since: dict[str, datetime] = {}
        self._warned_at: dict[str, datetime] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def request(self, want: Want) -> Holding:
        """Starts whatever work is due, and returns at once."""
        holding = self._holdings.get(want.key)
        if holding is not None:
            self._holdings.move_to_end(want.key)
            if holding.due_at is not None and holding.due_at <= self._clock():
                self._start(holding, self._fetch(holding))
            return holding
        holding = Holding(want)
        if want.is_search and self._is_slow(want.host):
            holding.settled.set()
            if self._clock() < self._slow_since[want.host] + FIRST_RETRY:
                return holding
            self._mark_slow(want.host)  # this search is the probe
        self._holdings[want.key] = holding
        self._start(holding, self._fetch(holding) if want.is_search else self._load(holding))
        return holding

    async def wait(self, holding: Holding, deadline: float) -> None:
        """Until the holding is settled, or the event loop's clock shows the deadline."""
        if holding.settled.is_set():
            return
        try:
            async with asyncio.timeout_at(deadline):
                await holding.settled.wait()
        except TimeoutError:
            if not holding.settled.is_set():
                self._warn(f"Source {holding.want.source} is slow; playing on without it")
                self._mark_slow(holding.want.host)
                holding.settled.set()

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _start(self, holding: Holding, work: Coroutine[None, None, None]) -> None:
        def finish(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            holding.settled.set()
            self._evict()

        holding.due_at = None
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(finish)

    async def _load(self, holding: Holding) -> None:
        shelved = await _despite_failure(self._shelf.get(_shelf_key(holding.want)))
        if shelved and shelved.documents:
            holding.keep(shelved.documents)
            if self._clock() < shelved.fetched_at + self._max_age:
                holding.due_at = shelved.fetched_at + self._max_age
                return
        elif self._is_slow(holding.want.host):
            asyncio.get_running_loop().call_later(GRACE_SECONDS, holding.settled.set)
        await self._fetch(holding)

    async def _fetch(self, holding: Holding) -> None:
        want, loop = holding.want, asyncio.get_running_loop()
        started = loop.time()
        try:
            documents = await capped(want.fetch())
        except Nothing as nothing:
            log.info("Source %s %s", want.source, nothing)
            documents = ()
        except Unreachable as failure:
            self._warn(f"Source {want.source} {failure}")
            backoff = FIRST_RETRY * 2 ** min(holding.failures, 10)
            holding.failures += 1
            holding.due_at = self._clock() + min(backoff, MAX_RETRY)
            if loop.time() - started > GRACE_SECONDS:
                self._mark_slow(want.host)
            return
        self._slow_since.pop(want.host, None)
        now, replaced = self._clock(), holding.documents
        holding.keep(documents)
        holding.due_at = now + (self._max_age if documents else min(self._max_age, NOTHING_MAX_AGE))
        if not want.is_search and (documents or replaced):
            await _despite_failure(self._shelf.put(_shelf_key(want), Shelved(documents, now)))

    def _warn(self, message: str) -> None:
        """With no network, each question would otherwise repeat the same lines."""
        now, last = self._clock(), self._warned_at.get(message)
        if last is None or now >= last + WARNING_INTERVAL:
            self._warned_at[message] = now
            log.warning(message)

    def _is_slow(self, host: str) -> bool:
        since = self._slow_since.get(host)
        return since is not None and self._clock() < since + SLOW_HOST_MEMORY

    def _mark_slow(self, host: str) -> None:
        self._slow_since = {
            name: at for name, at in self._slow_since.items() if self._is_slow(name)
        }
        self._slow_since[host] = self._clock()

    def _evict(self) -> None:
        chars = sum(holding.chars for holding in self._holdings.values())
        while len(self._holdings) > MAX_HOLDINGS or chars > MAX_HELD_CHARS:
            chars -= self._holdings.popitem(last=False)[1].chars


def _shelf_key(want: Want) -> str:
    return hashlib.sha256(want.key.encode(errors="replace")).hexdigest()


async def _despite_failure(call: Awaitable[Shelved | None]) -> Shelved | None:
    try:
        async with asyncio.timeout(SHELF_SECONDS):
            return await call
    except Exception as error:
        log.warning("The shelf failed (%s); playing on without it", type(error).__name__)
        return None
