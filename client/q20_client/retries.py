"""Waiting out an outage."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TypeVar, cast

import tenacity

from q20_client.errors import Unavailable

Result = TypeVar("Result")

PATIENCE_SECONDS = 120.0
REMIND_SECONDS = 30
LASTING = ("budget_exhausted", "oracle_changed")  # 503s that may go on for hours
# At random, so that rounds which failed together don't come back together.
BACKOFF = tenacity.wait_random_exponential(multiplier=0.5, min=0.25, max=30)

log = logging.getLogger("q20_client")


def retry_after(
    headers: Mapping[str, str], now: datetime | None = None, longest: float = 3600
) -> float | None:
    """The seconds that a server asks for: as a number, as a date, or in OpenAI's milliseconds."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if (seconds := float(headers[name]) * unit) >= 0:
                return min(seconds, longest)
    with suppress(KeyError, ValueError, OverflowError):
        date = parsedate_to_datetime(headers["retry-after"])
        wait = date.replace(tzinfo=date.tzinfo or UTC) - (now or datetime.now(UTC))
        return min(max(wait.total_seconds(), 0), longest)
    return None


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
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(self._may_pass),
            wait=lambda state: (_outage(state).retry_after or 0) + BACKOFF(state),
            stop=self._out_of_patience,
            before_sleep=self._tell,
            sleep=sleep or self.sleep,
            retry_error_callback=_give_up,
        )
        return await retrying(attempt)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    def _may_pass(self, error: BaseException) -> bool:
        if not isinstance(error, Unavailable) or error.code in LASTING:
            return False
        # Until the referee has answered once, silence more likely means a wrong URL.
        return error.code is not None or self._moved_at is not None

    def _out_of_patience(self, state: tenacity.RetryCallState) -> bool:
        # From the first failure: a call that took all its time to fail is still worth another.
        failed_at: float = vars(state).setdefault("failed_at", time.monotonic())
        waited = time.monotonic() - max(failed_at, self._moved_at or 0)
        return waited + state.upcoming_sleep > self.patience

    def _tell(self, state: tenacity.RetryCallState) -> None:
        outage, now = _outage(state), time.monotonic()
        news = outage.retry_after or state.attempt_number > 1  # one dropped connection is not
        if news and now - self._told.get(str(outage), float("-inf")) > REMIND_SECONDS:
            self._told[str(outage)] = now
            self._note(f"Retrying: {outage}")


def _outage(state: tenacity.RetryCallState) -> Unavailable:
    assert state.outcome
    return cast(Unavailable, state.outcome.exception())


def _give_up(state: tenacity.RetryCallState) -> None:
    outage = _outage(state)
    asked = f"; it asks for a wait of {outage.retry_after:.0f} s" if outage.retry_after else ""
    outage.args = (f"gave up waiting: {outage}{asked}",)
    raise outage
