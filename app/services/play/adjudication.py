"""One question, one answer: the ruling store, and the way to the oracle when it has none."""

import asyncio
import logging
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from app.clock import Clock
from app.game.contract import Action, Ask
from app.game.editions import EDITIONS
from app.game.wire import canonical, sha256
from app.oracle.rulings import Opinion, Oracle, OracleUnavailable, Ruling
from app.services import records
from app.services.errors import Unavailable
from app.services.play.budget import Bill, Budget, Exhausted
from app.services.play.queue import FairQueue, Lane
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


def place(session: Session, turn: int) -> str:
    """A ruling's `asked_in`."""
    return f"{session.id}/{turn}"


def normalise(action: Action) -> list[str]:
    """Drops only what can't change the ruling. Case can tell one name from another: ra, Ra."""
    texts = [" ".join(text.split()) for text in vars(action).values()]
    return [texts[0].lower().removesuffix("?").rstrip()] if isinstance(action, Ask) else texts


def _lapsed(ruling: StoredRuling, now: datetime) -> bool:
    return ruling.lapses_at is not None and ruling.lapses_at <= now


class Adjudicator:
    def __init__(
        self,
        db: Database,
        clock: Clock,
        oracle: Oracle,
        oracle_id: str,
        budget: Budget,
        queue: FairQueue,
        snapshot_max_age: timedelta,
    ) -> None:
        self.oracle_id = oracle_id
        self.budget = budget
        self.queue = queue
        self.results: Counter[str] = Counter()  # for the metrics
        self._db = db
        self._clock = clock
        self._oracle = oracle
        self._under_way: dict[str, asyncio.Task[Ruled]] = {}
        self.snapshot_max_age = snapshot_max_age

    def pending_turn(self, session: Session, turn: int, action: Action) -> PendingTurn:
        answers = EDITIONS[session.edition].answers
        scope = [session.board_id, session.subject_key, self.oracle_id, answers]
        if not session.spelling and not session.board_id:
            scope.append("no spelling")
        return PendingTurn(session, turn, action, sha256(canonical([*scope, normalise(action)])))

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
        stored, subject = await self._db.read(self._prepare, pending)
        if stored:
            return stored
        action = pending.action
        spelling = isinstance(action, Ask) and await self._oracle.is_spelling(action.question)
        if spelling and not pending.session.spelling:
            return await self._db.write(self._keep, pending, SPELLING_REFUSED, spelling)

        async with self.budget.metering(lane) as bill:
            try:
                ruling = await self._consult(subject, pending)
            except Exception as error:
                if isinstance(error, OracleUnavailable):
                    bill.opinions = error.spent
                await self._db.write(self.budget.settle, bill)
                if isinstance(error, Exhausted | StoreError):
                    raise
                self.results["failed"] += 1
                raise _outage(error) from error
            self.results["fallback" if ruling.fallback else "made"] += 1
            bill.opinions = ruling.opinions
            return await self._db.write(self._store, pending, ruling, spelling, bill)

    def _prepare(self, tx: Transaction, pending: PendingTurn) -> tuple[Ruled | None, Subject]:
        # Another task or replica may have ruled while this one waited.
        stored = play_queries.live_ruling(tx, pending.key, self._clock())
        return stored, records.load_subject(tx, pending.session.subject_key)

    async def _consult(self, subject: Subject, pending: PendingTurn) -> Ruling:
        action = pending.action
        if isinstance(action, Ask):
            answers = EDITIONS[pending.session.edition].answers
            return await self._oracle.rule(subject, action.question, answers)
        return await self._oracle.judge(subject, action.name, action.description)

    def _store(
        self, tx: Transaction, pending: PendingTurn, ruling: Ruling, spelling: bool, bill: Bill
    ) -> StoredRuling:
        stored = self._keep(tx, pending, ruling, spelling)
        # Last, because it locks the day's row, which every ruling needs.
        self.budget.settle(tx, bill)
        return stored

    def _keep(
        self, tx: Transaction, pending: PendingTurn, ruling: Ruling, spelling: bool
    ) -> StoredRuling:
        """Returns the ruling that stands, which is another process's if that one wrote first."""
        now = self._clock()
        if first := tx.find(StoredRuling, live_key=pending.key):
            if not _lapsed(first, now):
                return first
            tx.update(first, replace(first, live_key=None))
        records.save_snapshots(tx, (p.document for p in ruling.excerpts + ruling.uncited))
        flags = {"fallback": ruling.fallback, "spelling": spelling, "degraded": ruling.unreachable}
        made = StoredRuling(
            id=new_id("rul"),
            key=pending.key,
            live_key=None if ruling.fallback else pending.key,
            subject_key=pending.session.subject_key,
            oracle_id=self.oracle_id,
            asked_in=place(pending.session, pending.turn),
            search_text=search.words(*normalise(pending.action)),
            quoted_text=search.words(*(passage.text for passage in ruling.excerpts)),
            answer=ruling.answer,
            basis=ruling.basis,
            rationale=records.storable(ruling.rationale),
            excerpts=[records.excerpt_record(passage) for passage in ruling.excerpts],
            uncited=[records.excerpt_record(passage) for passage in ruling.uncited],
            opinions=[_opinion_record(opinion) for opinion in ruling.opinions],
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


def _opinion_record(opinion: Opinion) -> dict[str, Any]:
    return asdict(opinion) | {"rationale": records.storable(opinion.rationale)}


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
