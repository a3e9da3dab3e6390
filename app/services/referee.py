"""What every use case works with, and how a use case gets its transaction."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from app.clock import Clock
from app.services.limits import DRAIN_SECONDS, RateLimiter
from app.services.play.adjudication import Adjudicator
from app.services.ranking import endings
from app.store import queries
from app.store.database import Database
from app.store.tables import Agent
from app.store.transaction import Transaction
from subjects.subject import Subject

Args = ParamSpec("Args")
Result = TypeVar("Result")

HOUSEKEEPING_SECONDS = 60

log = logging.getLogger("q20")


@dataclass(frozen=True)
class Referee:
    db: Database
    clock: Clock
    adjudicator: Adjudicator
    limiter: RateLimiter
    practice: Mapping[str, Subject]  # by name key
    admin_key: str = field(repr=False)
    registration_open: bool
    key_holders: dict[str, tuple[Agent, datetime]] = field(default_factory=dict)  # and until when
    _tasks: set[asyncio.Task[Any]] = field(default_factory=set)

    @property
    def oracle_id(self) -> str:
        return self.adjudicator.oracle_id

    async def see_through(self, work: Coroutine[Any, Any, Result]) -> Result:
        """Runs `work` to its end, even if the caller goes away."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return await asyncio.shield(task)

    async def drain(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=DRAIN_SECONDS)

    async def end_overdue(self) -> None:
        while True:
            idle, late = await self.db.read(queries.overdue, self.clock())
            if not idle and not late:
                return
            await self.db.write(endings.end_overdue, idle, late, self.clock())

    async def keep_house(self) -> None:
        while True:
            await asyncio.sleep(HOUSEKEEPING_SECONDS)
            self.limiter.forget_old_windows()
            self.key_holders.clear()
            try:
                await self.end_overdue()
                await self.db.write(queries.purge, self.clock())
            except Exception:
                log.exception("housekeeping failed")


Work = Callable[Concatenate[Transaction, Referee, Args], Result]
UseCase = Callable[Concatenate[Referee, Args], Coroutine[Any, Any, Result]]


def reads(work: Work[Args, Result]) -> UseCase[Args, Result]:
    """Turns `work(tx, referee, …)` into `await work(referee, …)`."""
    return _use_case(work, write=False)


def writes(work: Work[Args, Result]) -> UseCase[Args, Result]:
    return _use_case(work, write=True)


def _use_case(work: Work[Args, Result], write: bool) -> UseCase[Args, Result]:
    @wraps(work)
    async def run(referee: Referee, /, *args: Args.args, **kwargs: Args.kwargs) -> Result:
        # First, so that no use case ever sees a session or a run that is past its time.
        await referee.end_overdue()
        transact = referee.db.write if write else referee.db.read
        return await transact(lambda tx: work(tx, referee, *args, **kwargs))

    return run
