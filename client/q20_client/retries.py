"""Waiting out an outage."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from q20_client.errors import Unavailable
from q20_common.http import retry_after as retry_after

Result = TypeVar("Result")

PATIENCE_SECONDS = 120.0
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 30
REMIND_SECONDS = 30
LASTING = ("budget_exhausted", "oracle_changed")  # 503s that may go on for hours

log = logging.getLogger("q20_client")


class RetryPolicy:
    """Retries until nothing has moved for `patience` seconds, and tells `note` why.

    Calls that share a policy share their progress: while others get through, one that keeps
    meeting a rate limit is only unlucky.
    """

    def __init__(
        self,
        patience: float = PATIENCE_SECONDS,
        note: Callable[[str], None] = log.warning,
    ) -> None:
        self.patience = patience
        self._note = note
        self._told: dict[str, float] = {}
        self._moved_at: float | None = None

    def renew(self) -> None:
        """Records progress. A client does so whenever a request of its succeeds."""
        self._moved_at = time.monotonic()

    async def run(
        self,
        attempt: Callable[[], Awaitable[Result]],
        sleep: Callable[[float], Awaitable[None]] | None = None,
    ) -> Result:
        """Makes the attempt again for as long as it raises `Unavailable`."""
        first_failed_at: float | None = None
        backoff = FIRST_WAIT_SECONDS
        while True:
            try:
                return await attempt()
            except Unavailable as outage:
                if not self._may_pass(outage):
                    raise
                # Connections drop now and then, so one failure with no wait named isn't reported.
                worth_telling = first_failed_at is not None or bool(outage.retry_after)
                # Patience runs from the first failure, so even a call that timed out is retried.
                if first_failed_at is None:
                    first_failed_at = time.monotonic()
                stalled_for = time.monotonic() - max(first_failed_at, self._moved_at or 0)
                # At random, so that rounds which failed together don't come back together.
                wait = (outage.retry_after or 0) + random.uniform(backoff / 2, backoff)
                if stalled_for + wait > self.patience:
                    outage.args = (_giving_up(outage),)
                    raise
                if worth_telling:
                    self._tell(outage)
            await (sleep or self.sleep)(wait)
            backoff = min(2 * backoff, LONGEST_WAIT_SECONDS)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    def _may_pass(self, outage: Unavailable) -> bool:
        if outage.code:
            return outage.code not in LASTING
        # Until the referee has answered once, silence more likely means a wrong URL.
        return self._moved_at is not None

    def _tell(self, outage: Unavailable) -> None:
        now = time.monotonic()
        if now - self._told.get(str(outage), float("-inf")) > REMIND_SECONDS:
            self._told[str(outage)] = now
            self._note(f"Retrying: {outage}")


def _giving_up(outage: Unavailable) -> str:
    if outage.retry_after:
        return f"gave up waiting: {outage}; it asks for {outage.retry_after:.0f} s more"
    return f"gave up waiting: {outage}"
