"""How many requests a site or a service may be sent, and when."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from datetime import datetime, timedelta

from q20_common.http import retry_after
from retrieval.errors import Unreachable

MAX_AT_ONCE = 3
DEFAULT_PAUSE = timedelta(seconds=30)


class Pace:
    def __init__(
        self, clock: Callable[[], datetime], per_minute: int, at_once: int = MAX_AT_ONCE
    ) -> None:
        self._clock = clock
        self._per_minute = per_minute
        self._gate = asyncio.Semaphore(at_once)
        self._sent: deque[datetime] = deque(maxlen=per_minute)
        self._paused_until, self._pause_reason = clock(), ""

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
    async def turn(self) -> AsyncIterator[None]:
        async with self._gate:
            if self._clock() < self._paused_until:
                raise Unreachable(self._pause_reason)
            if not self.room():
                raise Unreachable(f"has had its {self._per_minute} requests for this minute")
            self._sent.append(self._clock())
            yield
