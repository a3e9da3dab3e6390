"""The way to the oracle, for a move that has no stored ruling."""

import asyncio
import logging
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial

from app.clock import Clock
from app.game.contract import Ask, texts
from app.game.editions import EDITIONS
from app.oracle.pipeline import Oracle, Terms
from app.oracle.rulings import Meter, OracleUnavailable, Ruling
from app.services import records
from app.services.adjudication.budget import Bill, Budget, Exhausted
from app.services.adjudication.lookup import Hearing
from app.services.adjudication.queue import FairQueue, Lane
from app.services.errors import Unavailable
from app.services.gatherer import load_pages
from app.store import correction_queries, play_queries, search
from app.store.database import Database, StoreError
from app.store.tables import Member, StoredRuling
from app.store.transaction import Transaction, new_id
from retrieval.documents import Findings
from retrieval.memory import Memory
from subjects.subject import Subject

DEGRADED_REUSE = timedelta(hours=1)  # for a practice ruling made while a source was unreachable
NAME_UPHELD = "The operator has upheld this name, so it was judged as the subject's own. "
SPELLING_REFUSED = Ruling(
    "UNKNOWN", "Questions about spelling aren't answered in this round.", basis="none"
)

Ruled = StoredRuling | play_queries.LiveRuling

log = logging.getLogger("q20")


@dataclass(frozen=True)
class Adjudicator:
    db: Database
    clock: Clock
    oracle: Oracle
    oracle_id: str
    budget: Budget
    queue: FairQueue
    snapshot_max_age: timedelta
    is_free: bool  # whether a ruling costs the operator nothing
    results: Counter[str] = field(default_factory=Counter)  # for the metrics
    _under_way: dict[str, asyncio.Task[Ruled]] = field(default_factory=dict)
    _boards: dict[str, tuple[Subject, ...]] = field(default_factory=dict)

    async def rule(self, heard: Hearing) -> Ruled:
        """A hidden round's move takes a fresh ruling's time, even if its answer was known."""
        started = time.monotonic()
        ruling = await self._rule_once(heard)
        reused = ruling.asked_in != play_queries.place(heard.session, heard.turn)
        if heard.hidden and reused and not self.is_free:
            await asyncio.sleep((ruling.took_seconds or 0) - (time.monotonic() - started))
            # A fresh ruling is then committed with its bill, so this one commits an empty bill.
            await self.db.write(self.budget.settle, Bill(Lane(heard.session.agent_id, ranked=True)))
        return heard.correction or ruling

    def _rules_again(self, heard: Hearing) -> bool:
        """Whether to make a stored ruling again, only so that the turn takes a fresh one's time.

        That hides reuse better than a pause does, but is done only where it costs nothing.
        """
        return heard.hidden and self.is_free

    async def _rule_once(self, heard: Hearing) -> Ruled:
        """Equal moves share one task, but only once it has left the queue.

        Until then each waits in its own agent's lane, so that no busy agent holds up another.
        """
        lane = Lane(heard.session.agent_id, ranked=heard.session.run_id is not None)
        key = f"{heard.key} {heard.session.id}" if self._rules_again(heard) else heard.key

        async def shared() -> Ruled:
            try:
                return await self._rule(heard, lane)
            finally:
                del self._under_way[key]

        while True:
            if task := self._under_way.get(key):
                # If only the other agent's share of the budget is spent, this one can still ask.
                with suppress(Exhausted):
                    return await asyncio.shield(task)
            async with self.queue.slot(lane):
                if key not in self._under_way:
                    task = self._under_way[key] = asyncio.create_task(shared())
                    return await asyncio.shield(task)

    async def _rule(self, heard: Hearing, lane: Lane) -> Ruled:
        started = time.monotonic()
        stored, subject = await self.db.read(self._prepare, heard)
        if stored and not self._rules_again(heard):
            if heard.hidden:  # a spent budget must refuse it as it would a fresh one
                await self.budget.check(lane)
            return stored
        action = heard.shown
        spelling = isinstance(action, Ask) and await self.oracle.is_spelling(action.question)
        if spelling and not heard.session.spelling:
            return await self.db.write(self._keep, heard, SPELLING_REFUSED, spelling, started)

        async with self.budget.metering(lane) as bill:
            try:
                ruling = await self._consult(subject, heard, partial(self.budget.hold, bill))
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
                kept = self._keep(tx, heard, ruling, spelling, started)
                self.budget.settle(tx, bill)  # last, as it locks the day's row, which all need
                return kept

            return await self.db.write(keep_and_pay)

    def _prepare(self, tx: Transaction, heard: Hearing) -> tuple[Ruled | None, Subject]:
        # Another task or replica may have ruled while this one waited.
        stored = play_queries.live_ruling(tx, heard.key, self.clock())
        return stored, records.load_subject(tx, heard.session.subject_key)

    async def _consult(self, subject: Subject, heard: Hearing, meter: Meter) -> Ruling:
        action, terms = heard.shown, Terms(meter=meter)
        if heard.board:
            scope = heard.session.id if heard.hidden else f"board {heard.board.id}"
            terms = Terms(Memory(scope, heard.hidden), partial(self._gathered_pages, heard), meter)
        if isinstance(action, Ask):
            answers = EDITIONS[heard.session.edition].answers
            return await self.oracle.rule(subject, action.question, answers, terms)
        if heard.board and heard.board.pool is None:
            terms = replace(terms, board=await self._subjects_of(heard.board.id))
        ruling = await self.oracle.judge(subject, action.name, action.description, terms)
        if heard.name_upheld:
            return replace(ruling, rationale=NAME_UPHELD + ruling.rationale)
        return ruling

    async def _subjects_of(self, board_id: str) -> tuple[Subject, ...]:
        """A board's list is frozen, so it is loaded once, and whole."""

        def load(tx: Transaction) -> tuple[Subject, ...]:
            keys = [member.subject_key for member in tx.all(Member, board_id=board_id)]
            return tuple(records.load_subjects(tx, keys).values())

        if board_id not in self._boards:
            self._boards[board_id] = await self.db.read(load)
        return self._boards[board_id]

    async def _gathered_pages(self, heard: Hearing) -> Findings:
        if not (heard.board and heard.recipe):
            return Findings(())
        return await self.db.read(
            load_pages, heard.board.id, heard.recipe, heard.session.subject_key
        )

    def _keep(
        self, tx: Transaction, heard: Hearing, ruling: Ruling, spelling: bool, started: float
    ) -> Ruled:
        """Returns the ruling that stands, which is another process's if that one wrote first."""
        now = self.clock()
        if first := play_queries.live_ruling(tx, heard.key, now):
            return first
        play_queries.retire_if_lapsed(tx, heard.key, now)
        records.save_snapshots(tx, (p.document for p in ruling.excerpts + ruling.uncited))
        flags = {"fallback": ruling.fallback, "spelling": spelling, "degraded": ruling.unreachable}
        made = StoredRuling(
            id=new_id("rul"),
            key=heard.key,
            live_key=None if ruling.fallback else heard.key,
            subject_key=heard.session.subject_key,
            oracle_id=self.oracle_id,
            asked_in=play_queries.place(heard.session, heard.turn),
            move_key=correction_queries.move_key(heard.action),
            search_text=search.words(*texts(heard.action)),
            quoted_text=search.words(*(passage.text for passage in ruling.excerpts)),
            answer=ruling.answer,
            basis=ruling.basis,
            rationale=records.storable(ruling.rationale),
            excerpts=[records.excerpt_record(passage) for passage in ruling.excerpts],
            uncited=[records.excerpt_record(passage) for passage in ruling.uncited],
            opinions=[records.opinion_record(opinion) for opinion in ruling.opinions],
            unreachable=list(ruling.unreachable),
            missing=dict(ruling.missing),
            flags=[flag for flag, raised in flags.items() if raised],
            created_at=now,
            took_seconds=time.monotonic() - started,
            lapses_at=self._lapses_at(heard, ruling, now),
        )
        return made if tx.add_if_new(made) else tx.one(StoredRuling, live_key=heard.key)

    def _lapses_at(self, heard: Hearing, ruling: Ruling, now: datetime) -> datetime | None:
        if heard.board:
            return None  # there, only a correction changes an answer
        if ruling.unreachable:
            return now + DEGRADED_REUSE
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
