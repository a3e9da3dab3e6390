"""How many requests a site or a service may be sent, and when."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from typing import Literal

from q20_common.http import retry_after
from retrieval.errors import Unreachable

MAX_AT_ONCE = 3
DEFAULT_PAUSE = timedelta(seconds=30)
POLL_SECONDS = 0.2

# What a request is for: a subject's own page that a turn needs, a search, or a board's gathering.
Purpose = Literal["own_page", "search", "gathering"]
# The share of a minute's requests that each purpose leaves to the more urgent ones.
LEFT_TO_OTHERS: dict[Purpose, float] = {"own_page": 0, "search": 0.3, "gathering": 0.5}


class Pace:
    def __init__(
        self, clock: Callable[[], datetime], per_minute: int, at_once: int = MAX_AT_ONCE
    ) -> None:
        self._clock = clock
        self._per_minute = per_minute
        self._gate = asyncio.Semaphore(at_once)
        self._sent: deque[datetime] = deque(maxlen=per_minute)
        self._paused_until, self._pause_reason = clock(), ""
        self._under_way: Counter[Purpose] = Counter()  # at the gate, or through it

    @property
    def is_busy(self) -> bool:
        """Whether a new request would queue behind another turn's."""
        return self._under_way["own_page"] + self._under_way["search"] > 0

    def room(self) -> int:
        """How many more requests this minute allows."""
        since = self._clock() - timedelta(minutes=1)
        return self._per_minute - sum(sent > since for sent in self._sent)

    async def wait_for(self, requests: int) -> None:
        while self.room() < requests:  # noqa: ASYNC110
            await asyncio.sleep(1)

    def pause(self, reason: str, headers: Mapping[str, str] | None = None) -> Unreachable:
        """Leaves it alone for as long as its reply asked. Returns the error to raise."""
        now = self._clock()
        asked = retry_after(headers or {}, now)
        self._paused_until = now + (DEFAULT_PAUSE if asked is None else timedelta(seconds=asked))
        self._pause_reason = reason
        return Unreachable(reason)

    @asynccontextmanager
    async def turn(self, purpose: Purpose = "own_page") -> AsyncIterator[None]:
        """Gathering waits for its turn. A player is waiting for the others, so they fail."""
        self._under_way[purpose] += 1
        try:
            while True:
                async with self._gate:
                    if (obstacle := self._obstacle(purpose)) is None:
                        self._sent.append(self._clock())
                        yield
                        return
                if purpose != "gathering":
                    raise Unreachable(obstacle)
                await asyncio.sleep(POLL_SECONDS)
        finally:
            self._under_way[purpose] -= 1

    def _obstacle(self, purpose: Purpose) -> str | None:
        if self._clock() < self._paused_until:
            return self._pause_reason
        if self.room() <= self._per_minute * LEFT_TO_OTHERS[purpose]:
            return f"has had its share of {self._per_minute} requests for this minute"
        if purpose == "search" and self._under_way["own_page"]:
            return "is busy with subjects' own pages"
        if purpose == "gathering" and self.is_busy:
            return "is busy with practice"
        return None
