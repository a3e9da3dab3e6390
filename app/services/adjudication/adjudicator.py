"""The way to the oracle, for a move that has no stored ruling."""

import asyncio
import logging
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial

from app.clock import Clock
from app.game.contract import Action, Ask, normalise
from app.game.editions import EDITIONS
from app.oracle.pipeline import Oracle, Terms
from app.oracle.rulings import OracleUnavailable, Ruling
from app.services import records
from app.services.adjudication.budget import Budget, Exhausted
from app.services.adjudication.queue import FairQueue, Lane
from app.services.errors import Unavailable
from app.store import play_queries, search
from app.store.database import Database, StoreError
from app.store.tables import Session, StoredRuling
from app.store.transaction import Transaction, new_id
from subjects.subject import Subject

DEGRADED_REUSE = timedelta(hours=1)  # for a ruling made while a source was unreachable
SPELLING_REFUSED = Ruling(
    "UNKNOWN", "Questions about spelling aren't answered in this round.", basis="none"
)

Ruled = StoredRuling | play_queries.LiveRuling

log = logging.getLogger("q20")


@dataclass(frozen=True)
class PendingTurn:
    """A move that needs a ruling."""

    session: Session
    turn: int
    action: Action
    key: str


@dataclass(frozen=True)
class Adjudicator:
    db: Database
    clock: Clock
    oracle: Oracle
    oracle_id: str
    budget: Budget
    queue: FairQueue
    snapshot_max_age: timedelta
    results: Counter[str] = field(default_factory=Counter)  # for the metrics
    _under_way: dict[str, asyncio.Task[Ruled]] = field(default_factory=dict)

    async def rule(self, pending: PendingTurn) -> Ruled:
        """Equal moves share a task once it is under way, so none waits in another's lane."""
        lane = Lane(pending.session.agent_id, ranked=pending.session.run_id is not None)

        async def shared() -> Ruled:
            try:
                return await self._rule(pending, lane)
            finally:
                del self._under_way[pending.key]

        while True:
            if task := self._under_way.get(pending.key):
                with suppress(Exhausted):  # perhaps only the other agent's share
                    return await asyncio.shield(task)
            async with self.queue.slot(lane):
                if pending.key not in self._under_way:
                    task = self._under_way[pending.key] = asyncio.create_task(shared())
                    return await asyncio.shield(task)

    async def _rule(self, pending: PendingTurn, lane: Lane) -> Ruled:
        stored, subject = await self.db.read(self._prepare, pending)
        if stored:
            return stored
        action = pending.action
        spelling = isinstance(action, Ask) and await self.oracle.is_spelling(action.question)
        if spelling and not pending.session.spelling:
            return await self.db.write(self._keep, pending, SPELLING_REFUSED, spelling)

        async with self.budget.metering(lane) as bill:
            try:
                ruling = await self._consult(
                    subject, pending, Terms(meter=partial(self.budget.hold, bill))
                )
            except Exception as error:
                if isinstance(error, OracleUnavailable):
                    bill.opinions = error.spent
                await self.db.write(self.budget.settle, bill)
                if isinstance(error, Exhausted | StoreError):
                    raise
                self.results["failed"] += 1
                raise _outage(error) from error
            self.results["fallback" if ruling.fallback else "made"] += 1
            bill.opinions = ruling.opinions

            def keep_and_pay(tx: Transaction) -> Ruled:
                kept = self._keep(tx, pending, ruling, spelling)
                self.budget.settle(tx, bill)  # last, as it locks the day's row, which all need
                return kept

            return await self.db.write(keep_and_pay)

    def _prepare(self, tx: Transaction, pending: PendingTurn) -> tuple[Ruled | None, Subject]:
        # Another task or replica may have ruled while this one waited.
        stored = play_queries.live_ruling(tx, pending.key, self.clock())
        return stored, records.load_subject(tx, pending.session.subject_key)

    async def _consult(self, subject: Subject, pending: PendingTurn, terms: Terms) -> Ruling:
        action = pending.action
        if isinstance(action, Ask):
            answers = EDITIONS[pending.session.edition].answers
            return await self.oracle.rule(subject, action.question, answers, terms)
        return await self.oracle.judge(subject, action.name, action.description, terms)

    def _keep(self, tx: Transaction, pending: PendingTurn, ruling: Ruling, spelling: bool) -> Ruled:
        """Returns the ruling that stands, which is another process's if that one wrote first."""
        now = self.clock()
        if first := play_queries.live_ruling(tx, pending.key, now):
            return first
        play_queries.retire_if_lapsed(tx, pending.key, now)
        records.save_snapshots(tx, (p.document for p in ruling.excerpts + ruling.uncited))
        flags = {"fallback": ruling.fallback, "spelling": spelling, "degraded": ruling.unreachable}
        made = StoredRuling(
            id=new_id("rul"),
            key=pending.key,
            live_key=None if ruling.fallback else pending.key,
            subject_key=pending.session.subject_key,
            oracle_id=self.oracle_id,
            asked_in=play_queries.place(pending.session, pending.turn),
            search_text=search.words(*normalise(pending.action)),
            quoted_text=search.words(*(passage.text for passage in ruling.excerpts)),
            answer=ruling.answer,
            basis=ruling.basis,
            rationale=records.storable(ruling.rationale),
            excerpts=[records.excerpt_record(passage) for passage in ruling.excerpts],
            uncited=[records.excerpt_record(passage) for passage in ruling.uncited],
            opinions=[records.opinion_record(opinion) for opinion in ruling.opinions],
            unreachable=list(ruling.unreachable),
            flags=[flag for flag, raised in flags.items() if raised],
            created_at=now,
            lapses_at=self._lapses_at(pending, ruling, now),
        )
        return made if tx.add_if_new(made) else tx.one(StoredRuling, live_key=pending.key)

    def _lapses_at(self, pending: PendingTurn, ruling: Ruling, now: datetime) -> datetime | None:
        if ruling.unreachable:
            return now + DEGRADED_REUSE
        if pending.session.board_id:
            return None
        fetched = [p.document.fetched_at or now for p in ruling.excerpts + ruling.uncited]
        return min(fetched, default=now) + self.snapshot_max_age


def _outage(error: Exception) -> Unavailable:
    """The caller is told the same whatever the cause, which could depend on the subject."""
    if isinstance(error, OracleUnavailable):
        log.warning("the model is unavailable: %s", error)
    else:
        log.error("the oracle failed", exc_info=error)
    return Unavailable(
        "model_unavailable",
        "The referee's model is unavailable. The turn is kept and uncounted: send it again.",
        error.retry_after if isinstance(error, OracleUnavailable) else 5,
    )
