"""Waiting out an outage, the provider's or the referee's."""

import asyncio
import random
import time
from collections.abc import Callable
from contextlib import suppress

from app.guesser.errors import Stop

FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 30
REMIND_SECONDS = 30


class RetryPolicy:
    """Shared by all rounds, so that they tell of an outage once, and stop together."""

    def __init__(self, seconds: float, note: Callable[[str], None]) -> None:
        self.seconds = seconds
        self.stop: Stop | None = None
        self.progressed_at = 0.0
        self._note = note
        self._halted = asyncio.Event()
        self._told: dict[str, float] = {}

    def renew(self) -> None:
        """While any round moves, a round that keeps meeting a rate limit is only unlucky."""
        self.progressed_at = time.monotonic()

    def halt(self, stop: Stop) -> None:
        """The first cause is the one that is reported."""
        self.stop = self.stop or stop
        self._halted.set()

    def check(self) -> None:
        if self.stop:
            raise self.stop

    async def sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._halted.wait(), seconds)
        self.check()

    def tell(self, trouble: str) -> None:
        now = time.monotonic()
        if trouble not in self._told or now - self._told[trouble] > REMIND_SECONDS:
            self._told[trouble] = now
            self._note(f"Retrying: {trouble}")


class Retry:
    """The waits between the attempts of one request."""

    def __init__(self, retry_policy: RetryPolicy, at_most: float = float("inf")) -> None:
        self._retry_policy = retry_policy
        self._allowed = min(retry_policy.seconds, at_most)
        self._since: float | None = None
        self._backoff = FIRST_WAIT_SECONDS

    async def wait(self, trouble: str, retry_after: float | None = None, said: str = "") -> None:
        """Raises `Stop` when the time for retries is up. `said` is the server's own account."""
        first = self._since is None
        self._since = self._since or time.monotonic()
        # At random, so that rounds which failed together don't come back together.
        wait = (retry_after or 0) + self._backoff * random.uniform(0.5, 1)
        self._backoff = min(2 * self._backoff, LONGEST_WAIT_SECONDS)
        waited = time.monotonic() - max(self._since, self._retry_policy.progressed_at)
        if waited + wait > self._allowed:
            asked = f"; it asks for a wait of {retry_after:.0f} s" if retry_after else ""
            raise Stop(f"gave up waiting: {trouble}{said and f' ({said})'}{asked}")
        if retry_after or not first:  # one dropped connection is not news
            self._retry_policy.tell(trouble)
        await self._retry_policy.sleep(wait)
