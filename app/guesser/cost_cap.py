"""What one command has spent on a model, and its cap."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from app.guesser.halting import Stop

ROUNDING_USD = 1e-9


class CostCap:
    def __init__(self, cap: float | None) -> None:
        self.spent: float | None = None  # until some cost is reported
        self._cap = math.inf if cap is None else cap - ROUNDING_USD
        self._dearest = 0.0
        self._replied = False
        self._in_flight = 0
        self._changed = asyncio.Event()

    def charge(self, cost: float | None, *, replied: bool) -> float | None:
        self._replied |= replied
        if cost is not None:
            self.spent = (self.spent or 0) + cost
            self._dearest = max(self._dearest, cost)
        return cost

    def check(self) -> None:
        if self._cap < math.inf and self._replied and self.spent is None:
            cure = "give --price-in and --price-out"
            raise Stop(f"--max-cost can't be kept, since the provider reports no cost: {cure}")
        if (self.spent or 0) >= self._cap:
            raise Stop(f"--max-cost is reached: this command has spent ${self.spent or 0:.4f}")

    @asynccontextmanager
    async def one_call(self) -> AsyncIterator[None]:
        """Waits while the calls in flight might reach the cap, so it is passed by one at most."""
        while self._cap < math.inf and self._in_flight and not self._has_room():
            self._changed.clear()
            await self._changed.wait()
        self.check()
        self._in_flight += 1
        try:
            yield
        finally:
            self._in_flight -= 1
            self._changed.set()

    def _has_room(self) -> bool:
        return self.spent is not None and self.spent + self._in_flight * self._dearest < self._cap
