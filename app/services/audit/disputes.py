"""Disputes, the rulings that supersede disputed ones, and withholding. The past is never edited."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from app.game.contract import Ask
from app.game.editions import EDITIONS, GUESS_ANSWERS
from app.services.accounts import Caller
from app.services.audit import rulings
from app.services.audit.audits import readable_session
from app.services.audit.rulings import Played
from app.services.errors import Conflict, Invalid, NotFound
from app.services.fields import Line, Reason, Request
from app.services.paging import Page, Window, paged
from app.services.records import load_subject, move_of
from app.services.referee import Referee
from app.store import queries
from app.store.tables import Agent, Dispute, Session, Snapshot, StoredRuling, StoredSubject, Turn
from app.store.transaction import Transaction, columns, new_id

Status = Literal["open", "upheld", "rejected"]


class NewDispute(Request):
    session: Line
    turn: int = Field(ge=1, le=1000)
    reason: Reason = Field(description="Made public once the operator has decided.")


class NewDecision(Request):
    answer: Line | None = Field(
        default=None, description="The right answer, for later play. Without it, the ruling stands."
    )
    reason: Reason = Field(description="Shown to everyone.")


class Withholding(Request):
    reason: Reason | None = Field(description="Shown in its place. Null shows it again.")


class DisputeView(Played):
    id: str
    session: str
    turn: int
    subject: str
    answer: str = Field(description="The one that is disputed.")
    agent: str | None = Field(description="Who raised it; null for a reader.")
    reason: str
    status: Status
    decision: str | None
    new_answer: str | None
    created_at: datetime
    decided_at: datetime | None


def dispute(referee: Referee, caller: Caller, new: NewDispute) -> DisputeView:
    with referee.writing() as tx:
        session = readable_session(tx, new.session, caller.is_admin)
        turn = tx.find(Turn, session_id=session.id, turn=new.turn)
        if turn is None or turn.ruling_id is None:
            raise Invalid("turn: only a turn that was given an answer can be disputed")
        if session.salt is None:
            raise Invalid("This round was imported: its rulings are not this referee's to correct.")
        dispute_id = new_id("dis")
        tx.add(
            Dispute,
            id=dispute_id,
            ruling_id=turn.ruling_id,
            session_id=session.id,
            turn=turn.turn,
            agent_id=caller.known_agent.id if caller.known_agent else None,
            reason=new.reason,
            created_at=referee.clock(),
        )
        return _view(tx, _named(tx, dispute_id))


def decide(referee: Referee, dispute_id: str, new: NewDecision) -> DisputeView:
    with referee.writing() as tx:
        disputed, now = _named(tx, dispute_id, lock=True), referee.clock()
        if disputed.decided_at:
            raise Conflict(
                "dispute_decided", "This dispute is decided. Open another to revisit it."
            )
        if new.answer:
            _supersede(tx, disputed, new.answer, new.reason, now)
        tx.change(
            Dispute,
            {"id": disputed.id},
            status="upheld" if new.answer else "rejected",
            decision=new.reason,
            new_answer=new.answer,
            decided_at=now,
        )
        return _view(tx, _named(tx, dispute_id))


def read(referee: Referee, dispute_id: str, admin: bool) -> DisputeView:
    """Whoever raised a dispute can follow it by its id."""
    with referee.reading() as tx:
        disputed = _named(tx, dispute_id)
        readable_session(tx, disputed.session_id, admin)
        return _view(tx, disputed)


def listing(
    referee: Referee, status: Status | None, admin: bool, window: Window
) -> Page[DisputeView]:
    """Open disputes are strangers' unread text, so only the admin sees them listed."""
    with referee.reading() as tx:
        where = queries.matching(Dispute, status=status)
        if not admin:
            where.append(queries.public_disputes())
        return paged(tx, Dispute, window, lambda disputed: _view(tx, disputed), *where)


def withhold_round(referee: Referee, session_id: str, new: Withholding) -> Withholding:
    with referee.writing() as tx:
        session = readable_session(tx, session_id, admin=True)
        tx.change(Session, {"id": session.id}, withheld_reason=new.reason)
        return new


def withhold_snapshot(referee: Referee, digest: str, new: Withholding) -> Withholding:
    with referee.writing() as tx:
        if not queries.snapshot_states(tx, [digest]):
            raise NotFound("snapshot")
        tx.change(Snapshot, {"sha256": digest}, withheld_reason=new.reason)
        return new


def _supersede(tx: Transaction, disputed: Dispute, answer: str, reason: str, now: datetime) -> None:
    """Every earlier ruling on the question that gave another answer is marked."""
    asked = isinstance(move_of(_turn(tx, disputed)), Ask)
    edition = EDITIONS[tx.one(Session, id=disputed.session_id).edition]
    allowed = edition.answers if asked else GUESS_ANSWERS
    if answer not in allowed:
        raise Invalid(f"answer: choose one of {', '.join(allowed)}")

    old, correction_id = tx.one(StoredRuling, id=disputed.ruling_id), new_id("rul")
    # Locking the rulings alone would miss the one that a simultaneous correction adds.
    tx.one(StoredSubject, key=old.subject_key, lock=True)
    for earlier in tx.all(StoredRuling, key=old.key, lock=True):
        successor = None if earlier.answer == answer else correction_id
        tx.change(StoredRuling, {"id": earlier.id}, live_key=None, superseded_by=successor)
    basis = "none" if answer == "UNKNOWN" else "knowledge"
    tx.add(
        StoredRuling,
        id=correction_id,
        key=old.key,
        live_key=old.key,
        subject_key=old.subject_key,
        oracle_id=old.oracle_id,
        search_text=old.search_text,
        answer=answer,
        basis=basis if asked else None,
        rationale=f"The operator's correction: {reason}",
        flags=["correction"],
        created_at=now,
    )


def _named(tx: Transaction, dispute_id: str, lock: bool = False) -> Dispute:
    disputed = tx.find(Dispute, id=dispute_id, lock=lock)
    if disputed is None:
        raise NotFound("dispute")
    return disputed


def _turn(tx: Transaction, disputed: Dispute) -> Turn:
    return tx.one(Turn, session_id=disputed.session_id, turn=disputed.turn)


def _view(tx: Transaction, disputed: Dispute) -> DisputeView:
    turn = _turn(tx, disputed)
    subject_key = tx.one(Session, id=disputed.session_id).subject_key
    return DisputeView.model_validate(
        columns(disputed)
        | rulings.played(move_of(turn))
        | {
            "session": disputed.session_id,
            "subject": load_subject(tx, subject_key).name,
            "answer": turn.reply,
            "agent": tx.one(Agent, id=disputed.agent_id).name if disputed.agent_id else None,
        }
    )
