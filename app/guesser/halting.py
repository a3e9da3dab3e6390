"""Stopping all of a command's rounds together."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from q20_client import Q20Error, RetryPolicy


class HaltingPolicy(RetryPolicy):
    """Once one round must stop, the others wait out no more outages, and ask the model no more."""

    def __init__(self, patience: float, note: Callable[[str], None]) -> None:
        super().__init__(patience, note)
        self._cause: Q20Error | None = None
        self._halted = asyncio.Event()

    def halt(self, cause: Q20Error) -> None:
        """The first cause is the one that is reported."""
        self._cause = self._cause or cause
        self._halted.set()

    def check(self) -> None:
        if self._cause:
            raise self._cause

    async def sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._halted.wait(), seconds)
        self.check()
