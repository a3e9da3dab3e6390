"""What practice has fetched, and when to fetch: memory, then the store, then the network.

A question waits for a page once. After that it takes what there is, while retries and refreshes
run in the background.
"""

import asyncio
import hashlib
import logging
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Container, Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TypeVar

from retrieval.documents import Document, Fetched, Findings, SourceStore
from retrieval.errors import Nothing, Unreachable
from retrieval.extraction import EXTRACTION_VERSION

FETCH_SECONDS = 45.0
STORE_SECONDS = 2.0
GRACE_SECONDS = 0.5  # how long a new page is waited for, on a host that has kept us waiting
SLOW_HOST_MEMORY = timedelta(minutes=10)
FIRST_RETRY = timedelta(seconds=10)
MAX_RETRY = timedelta(minutes=5)
NOTHING_MAX_AGE = timedelta(hours=1)
WARNING_INTERVAL = timedelta(minutes=10)
MAX_ENTRIES = 2048
MAX_HELD_CHARS = 32_000_000

T = TypeVar("T")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SourceRequest:
    """Something to fetch."""

    source: str
    key: str
    host: str  # remembered as slow, if this request is slow
    fetch: Callable[[], Awaitable[tuple[Document, ...]]]
    # A search's hits: kept in memory only, and not asked of a slow host while it is being probed.
    is_search: bool = False


@dataclass
class CacheEntry:
    request: SourceRequest
    documents: tuple[Document, ...] | None = None  # None until the source has answered
    missing: str | None = None  # why the source's answer held no documents
    chars: int = 0
    failures: int = 0
    due_at: datetime | None = None  # the next fetch; None while one runs
    settled: asyncio.Event = field(default_factory=asyncio.Event)  # set: nobody waits any more
    loaded: asyncio.Event = field(default_factory=asyncio.Event)  # set: the store has been read

    def keep(self, documents: tuple[Document, ...], missing: str | None = None) -> None:
        self.documents, self.missing, self.failures = documents, missing, 0
        self.chars = sum(len(document.text) for document in documents)
        self.settled.set()


async def capped(fetch: Awaitable[T], seconds: float | None = FETCH_SECONDS) -> T:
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


class SourceCache:
    def __init__(
        self, store: SourceStore, clock: Callable[[], datetime], max_age: timedelta
    ) -> None:
        self._store = store
        self._clock = clock
        self._max_age = max_age
        self._entries: OrderedDict[str, CacheEntry] = OrderedDict()
        self._slow_since: dict[str, datetime] = {}
        self._warned_at: dict[str, datetime] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def collect(
        self, requests: Sequence[SourceRequest], deadline: float, unawaited: Container[str] = ()
    ) -> Findings:
        """What there is when all are settled, or when the event loop's clock shows the deadline.

        Of the `unawaited` hosts, only what is stored is waited for. Their fetches go on behind.
        """
        entries = [self._entry(request) for request in requests]
        awaited = [entry for entry in entries if entry.request.host not in unawaited]
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline):
                for entry in entries:
                    ready = entry.loaded if entry.request.host in unawaited else entry.settled
                    await ready.wait()
        for entry in awaited:
            if not entry.settled.is_set():
                self._warn(f"Source {entry.request.source} is slow; playing on without it")
                self._mark_slow(entry.request.host)
                entry.settled.set()
        unreachable = [entry for entry in entries if entry.documents is None or entry.failures]
        return Findings(
            tuple(document for entry in entries for document in entry.documents or ()),
            tuple(entry.request.source for entry in unreachable),
            {entry.request.source: entry.missing for entry in entries if entry.missing},
        )

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _entry(self, request: SourceRequest) -> CacheEntry:
        """Starts whatever work is due, and returns at once."""
        entry = self._entries.get(request.key)
        if entry is not None:
            self._entries.move_to_end(request.key)
            if entry.due_at is not None and entry.due_at <= self._clock():
                self._start(entry, self._fetch(entry))
            return entry
        entry = CacheEntry(request)
        if request.is_search and self.is_slow(request.host):
            entry.settled.set()
            if self._clock() < self._slow_since[request.host] + FIRST_RETRY:
                return entry
            self._mark_slow(request.host)  # this search is the probe
        self._entries[request.key] = entry
        self._start(entry, self._fetch(entry) if request.is_search else self._load(entry))
        return entry

    def _start(self, entry: CacheEntry, work: Coroutine[None, None, None]) -> None:
        def finish(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            entry.settled.set()
            self._evict()

        entry.due_at = None
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(finish)

    async def _load(self, entry: CacheEntry) -> None:
        fetched = await _despite_failure(self._store.get(_store_key(entry.request)))
        entry.loaded.set()
        if fetched and fetched.documents:
            entry.keep(fetched.documents)
            if self._clock() < fetched.fetched_at + self._max_age:
                entry.due_at = fetched.fetched_at + self._max_age
                return
        elif self.is_slow(entry.request.host):
            asyncio.get_running_loop().call_later(GRACE_SECONDS, entry.settled.set)
        await self._fetch(entry)

    async def _fetch(self, entry: CacheEntry) -> None:
        request, loop = entry.request, asyncio.get_running_loop()
        started = loop.time()
        try:
            documents, missing = await capped(request.fetch()), None
        except Nothing as nothing:
            log.info("Source %s %s", request.source, nothing)
            documents, missing = (), nothing.finding
        except Unreachable as failure:
            self._warn(f"Source {request.source} {failure}")
            backoff = FIRST_RETRY * 2 ** min(entry.failures, 10)
            entry.failures += 1
            entry.due_at = self._clock() + min(backoff, MAX_RETRY)
            if loop.time() - started > GRACE_SECONDS:
                self._mark_slow(request.host)
            return
        self._slow_since.pop(request.host, None)
        now, replaced = self._clock(), entry.documents
        entry.keep(documents, missing)
        entry.due_at = now + (self._max_age if documents else min(self._max_age, NOTHING_MAX_AGE))
        if not request.is_search and (documents or replaced):
            await _despite_failure(self._store.put(_store_key(request), Fetched(documents, now)))

    def _warn(self, message: str) -> None:
        """With no network, each question would otherwise repeat the same lines."""
        now, last = self._clock(), self._warned_at.get(message)
        if last is None or now >= last + WARNING_INTERVAL:
            self._warned_at[message] = now
            log.warning(message)

    def is_slow(self, host: str) -> bool:
        since = self._slow_since.get(host)
        return since is not None and self._clock() < since + SLOW_HOST_MEMORY

    def _mark_slow(self, host: str) -> None:
        self._slow_since = {name: at for name, at in self._slow_since.items() if self.is_slow(name)}
        self._slow_since[host] = self._clock()

    def _evict(self) -> None:
        chars = sum(entry.chars for entry in self._entries.values())
        while len(self._entries) > MAX_ENTRIES or chars > MAX_HELD_CHARS:
            chars -= self._entries.popitem(last=False)[1].chars


def _store_key(request: SourceRequest) -> str:
    key = f"{EXTRACTION_VERSION} {request.key}"
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


async def _despite_failure(call: Awaitable[Fetched | None]) -> Fetched | None:
    try:
        async with asyncio.timeout(STORE_SECONDS):
            return await call
    except Exception as error:
        log.warning("The store failed (%s); playing on without it", type(error).__name__)
        return None
