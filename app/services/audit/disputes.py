"""Disputes, their decisions, and withholding. The past is never edited."""

from datetime import datetime

from pydantic import Field

from app.services import accounts
from app.services.admission import Caller
from app.services.audit import corrections, rulings
from app.services.audit.audits import readable_session
from app.services.audit.rulings import Grounds, Played
from app.services.errors import Conflict, Invalid, found
from app.services.fields import Line, Reason, Request
from app.services.paging import Page, Window, paged
from app.services.records import load_subject, move_of
from app.services.referee import Referee
from app.store import audit_queries, queries
from app.store.tables import (
    Agent,
    Dispute,
    DisputeStatus,
    Remedy,
    Rescore,
    Session,
    Snapshot,
    StoredRuling,
    Turn,
)
from app.store.transaction import Transaction, new_id


class NewDispute(Request):
    session: Line
    turn: int = Field(ge=1, le=1000)
    reason: Reason = Field(description="Made public once the operator has decided.")


class NewDecision(Request):
    answer: Line | None = Field(
        default=None,
        description="The right answer, for later play. Without it, or if it is the one that was "
        "given, the ruling stands.",
    )
    reason: Reason = Field(description="Shown to everyone, once the round is revealed.")
    rescore: bool = Field(
        default=False,
        description="A guess that should have won ends its round at that turn. Any other wrong "
        "answer takes its round out of the run's score.",
    )
    drop_subject: bool = Field(
        default=False, description="With `rescore`: drops the subject from the board, for everyone."
    )


class Withholding(Request):
    reason: Reason | None = Field(description="Shown in its place. Null shows it again.")


class DisputeView(Played):
    id: str
    session: str
    turn: int
    subject: str | None = Field(description="Null, like `decision`, while the round is hidden.")
    answer: str = Field(description="The one that is disputed.")
    agent: str | None = Field(description="Who raised it; null for a reader.")
    reason: str
    status: DisputeStatus
    decision: str | None
    new_answer: str | None
    remedy: Remedy | None = Field(description="What the decision did to the score.")
    grounds: Grounds | None = Field(description="The ruling's evidence, for the operator.")
    created_at: datetime
    decided_at: datetime | None


def dispute(referee: Referee, caller: Caller, new: NewDispute) -> DisputeView:
    """The same dispute sent again, while it is open, is the same dispute."""
    agent_id = caller.known_agent.id if caller.known_agent else None
    with referee.writing() as tx:
        session = _disputable(tx, new.session, caller)
        turn = tx.find(Turn, session_id=session.id, turn=new.turn, lock=True)
        if turn is None or turn.ruling_id is None:
            raise Invalid("turn: only a turn that was given an answer can be disputed")
        if session.salt is None:
            raise Invalid("This round was imported: its rulings are not this referee's to correct.")
        for same in tx.all(Dispute, session_id=session.id, turn=turn.turn, status="open"):
            if (same.agent_id, same.reason) == (agent_id, new.reason):
                return view(tx, same, caller.is_admin)
        disputed = Dispute(
            id=new_id("dis"),
            ruling_id=turn.ruling_id,
            session_id=session.id,
            turn=turn.turn,
            agent_id=agent_id,
            reason=new.reason,
            created_at=referee.clock(),
        )
        return view(tx, tx.add(disputed), caller.is_admin)


def decide(referee: Referee, dispute_id: str, new: NewDecision) -> DisputeView:
    if new.drop_subject and not new.rescore:
        raise Invalid("drop_subject: it changes scores, so send rescore too")
    with referee.writing() as tx:
        disputed = found(tx.find(Dispute, id=dispute_id, lock=True), "dispute")
        if disputed.decided_at:
            raise Conflict(
                "dispute_decided", "This dispute is decided. Open another to revisit it."
            )
        given = tx.one(Turn, session_id=disputed.session_id, turn=disputed.turn).reply
        with tx.changing(disputed):
            disputed.new_answer = None if new.answer == given else new.answer
            disputed.status = "upheld" if disputed.new_answer or new.drop_subject else "rejected"
            disputed.decision = new.reason
            disputed.decided_at = referee.clock()
        corrections.apply(tx, disputed, new.rescore, new.drop_subject)
        return view(tx, disputed, admin=True)


def read(referee: Referee, dispute_id: str, caller: Caller) -> DisputeView:
    """Whoever raised a dispute can follow it by its id."""
    with referee.reading() as tx:
        disputed = found(tx.find(Dispute, id=dispute_id), "dispute")
        _disputable(tx, disputed.session_id, caller)
        return view(tx, disputed, caller.is_admin)


def listing(
    referee: Referee, status: DisputeStatus | None, admin: bool, window: Window
) -> Page[DisputeView]:
    """Open disputes are strangers' unread text, so only the admin sees them listed."""
    where = queries.matching(Dispute, status=status)
    if not admin:
        where.append(audit_queries.public_disputes())
    with referee.reading() as tx:
        return paged(tx, Dispute, window, lambda disputed: view(tx, disputed, admin), *where)


def withhold_round(referee: Referee, session_id: str, new: Withholding) -> Withholding:
    with referee.writing() as tx:
        session = readable_session(tx, session_id, admin=True)
        with tx.changing(session):
            session.withheld_reason = new.reason
    return new


def withhold_snapshot(referee: Referee, digest: str, new: Withholding) -> Withholding:
    with referee.writing() as tx:
        snapshot = found(tx.find(Snapshot, sha256=digest), "snapshot")
        with tx.changing(snapshot):
            snapshot.withheld_reason = new.reason
    return new


def _disputable(tx: Transaction, session_id: str, caller: Caller) -> Session:
    """A round that the caller may read, or else the caller's own."""
    own = caller.known_agent and tx.find(Session, id=session_id, agent_id=caller.known_agent.id)
    if own and not own.withheld_reason:
        return own
    return readable_session(tx, session_id, caller.is_admin)


def view(tx: Transaction, disputed: Dispute, admin: bool) -> DisputeView:
    session = tx.one(Session, id=disputed.session_id)
    turn = tx.one(Turn, session_id=session.id, turn=disputed.turn)
    assert turn.reply
    # The operator's words, and a corrected answer, would tell a player of a hidden subject.
    shown = admin or queries.is_revealed(tx, Session, session.id)
    raiser = tx.one(Agent, id=disputed.agent_id) if disputed.agent_id else None
    rescore = tx.find(Rescore, dispute_id=disputed.id)
    ruling = tx.one(StoredRuling, id=disputed.ruling_id) if admin else None
    return DisputeView(
        **dict(Played.in_move(move_of(turn))),
        id=disputed.id,
        turn=disputed.turn,
        reason=disputed.reason,
        status=disputed.status,
        created_at=disputed.created_at,
        decided_at=disputed.decided_at,
        session=session.id,
        subject=load_subject(tx, session.subject_key).name if shown else None,
        answer=turn.reply,
        agent=accounts.public_name(raiser) if raiser else None,
        decision=disputed.decision if shown else None,
        new_answer=disputed.new_answer if shown else None,
        remedy=rescore.remedy if rescore else None,
        grounds=rulings.grounds(tx, [ruling])[ruling.id] if ruling else None,
    )
