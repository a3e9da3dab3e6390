"""What every use case works with. A use case blocks, so doors call it on a worker thread."""

import asyncio
import logging
from collections.abc import Coroutine, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from app.clock import Clock
from app.services.adjudication.adjudicator import Adjudicator
from app.services.admission import Admission
from app.services.gatherer import Gatherer
from app.services.limits import DRAIN_SECONDS
from app.services.outcomes import endings
from app.store import pruning, ranking_queries
from app.store.database import Database
from app.store.transaction import Transaction
from subjects.subject import Subject

Result = TypeVar("Result")

HOUSEKEEPING_SECONDS = 60

log = logging.getLogger("q20")


@dataclass(frozen=True)
class Referee:
    db: Database
    clock: Clock
    oracle_id: str
    adjudicator: Adjudicator
    admission: Admission
    gatherer: Gatherer
    practice: Mapping[str, Subject]  # by name key
    registration_open: bool
    _tasks: set[asyncio.Task[Any]] = field(default_factory=set)

    async def see_through(self, work: Coroutine[Any, Any, Result]) -> Result:
        """Runs `work` to its end, even if the caller goes away."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return await asyncio.shield(task)

    async def drain(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=DRAIN_SECONDS)

    def reading(self) -> AbstractContextManager[Transaction]:
        self.end_overdue()
        return self.db.transaction(write=False)

    def writing(self) -> AbstractContextManager[Transaction]:
        self.end_overdue()
        return self.db.transaction()

    def end_overdue(self) -> None:
        """Comes first, so that no use case ever sees a session or a run that is past its time."""
        while True:
            with self.db.transaction(write=False) as tx:
                overdue = ranking_queries.overdue(tx, self.clock())
            if not any(overdue):
                return
            with self.db.transaction() as tx:
                endings.end_overdue(tx, overdue, self.clock())

    async def keep_house(self) -> None:
        while True:
            await asyncio.sleep(HOUSEKEEPING_SECONDS)
            self.admission.limiter.forget_old_windows()
            self.admission.forget_keys()
            try:
                await asyncio.to_thread(self.end_overdue)
                await self.db.write(pruning.purge, self.clock())
            except Exception:
                log.exception("housekeeping failed")
