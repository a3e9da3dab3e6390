"""Group commit for SQLite: writes that arrive together share one transaction, and one fsync.

Each has its own savepoint, so one that fails takes no other with it. No caller hears back before
the commit is durable.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

from sqlalchemy.exc import OperationalError

from app.store.transaction import Transaction

MAX_BATCH = 64


class _Write(NamedTuple):
    work: Callable[..., Any]
    args: tuple[Any, ...]
    done: asyncio.Future[Any]


class Batcher:
    def __init__(self, commit: Callable[..., Awaitable[Any]]) -> None:
        """`commit(work, *args)` runs `work` in a transaction of its own."""
        self._commit = commit
        self._waiting: list[_Write] = []
        self._flusher: asyncio.Task[None] | None = None

    def submit(self, work: Callable[..., Any], *args: Any) -> asyncio.Future[Any]:
        done = asyncio.get_running_loop().create_future()
        self._waiting.append(_Write(work, args, done))
        if self._flusher is None or self._flusher.done():
            self._flusher = asyncio.create_task(self._flush())
        return done

    async def _flush(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:MAX_BATCH], self._waiting[MAX_BATCH:]
            try:
                outcomes = await self._commit(_run_all, batch)
            except Exception as error:
                outcomes = [error] * len(batch)
            for write, outcome in zip(batch, outcomes, strict=True):
                if write.done.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    write.done.set_exception(outcome)
                else:
                    write.done.set_result(outcome)


def _run_all(tx: Transaction, batch: Sequence[_Write]) -> list[Any]:
    driver: Any = tx.connection.connection.driver_connection
    outcomes = []
    for write in batch:
        driver.execute("SAVEPOINT one")
        try:
            outcomes.append(write.work(tx, *write.args))
        except OperationalError:
            raise  # such as a full disk, which ends the whole transaction
        except Exception as error:
            driver.execute("ROLLBACK TO one")
            outcomes.append(error)
        driver.execute("RELEASE one")
    return outcomes
