"""Working on many things at once, and stopping them together."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from q20_client import Q20Error, RetryPolicy

Item = TypeVar("Item")


class Stop(Q20Error):
    """A command's own reason to stop: one line that names the cause, and the cure if it has one."""


async def work_through(
    items: Iterable[Item], work: Callable[[Item], Awaitable[None]], at_once: int
) -> None:
    """After a failure no item is begun. Those under way are paid for, so they may finish."""
    waiting = iter(items)
    failures: list[Exception] = []

    async def worker() -> None:
        try:
            for item in waiting:
                if not failures:
                    await work(item)
        except Exception as failure:
            failures.append(failure)

    async with asyncio.TaskGroup() as workers:
        for _ in range(at_once):
            workers.create_task(worker())
    if failures:
        raise failures[0]


class HaltingPolicy(RetryPolicy):
    """Once one round must stop, the others wait out no more outages, and ask the model no more."""

    def __init__(self, patience: float, note: Callable[[str], None]) -> None:
        super().__init__(patience, note)
        self._halted = asyncio.Event()
        self.halt = self._halted.set

    def check(self) -> None:
        if self._halted.is_set():
            raise Stop("another round has stopped")

    async def sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._halted.wait(), seconds)
        self.check()
