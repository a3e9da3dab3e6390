"""Raising and reading disputes, and withholding. The past is never edited."""

from datetime import datetime

from pydantic import Field

from app.services import accounts
from app.services.admission import Caller
from app.services.audit import corrections, other_rounds, rulings
from app.services.audit.audits import readable_session
from app.services.audit.corrections import CorrectionView
from app.services.audit.other_rounds import OtherRound
from app.services.audit.rulings import Grounds, Played, ReversalView
from app.services.errors import Invalid, found
from app.services.fields import Line, Reason, Request
from app.services.paging import Page, Window, in_order, paged
from app.services.records import load_subject, move_of
from app.services.referee import Referee
from app.store import audit_queries, correction_queries, queries
from app.store.search import Search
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

OPERATOR = Caller(is_admin=True)


class NewDispute(Request):
    session: Line
    turn: int = Field(ge=1, le=1000)
    reason: Reason = Field(description="Made public once the operator has decided.")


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
    reversals: list[ReversalView] = Field(description="What the operator has since taken back.")
    correction: CorrectionView | None = Field(
        description="The one that now stands for this move, which may be another dispute's."
    )
    other_rounds: list[OtherRound] | None = Field(
        default=None,
        description="Those that sent the same question or name, and were answered as wrongly. The "
        "operator sees all. Others see the revealed ones, once the dispute is upheld and revealed. "
        "Null in a list of disputes.",
    )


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


def read(referee: Referee, dispute_id: str, caller: Caller) -> DisputeView:
    """Whoever raised a dispute can follow it by its id."""
    with referee.reading() as tx:
        disputed = found(tx.find(Dispute, id=dispute_id), "dispute")
        _disputable(tx, disputed.session_id, caller)
        # A list of rounds with the same subject would give a hidden round's subject away.
        is_public = disputed.new_answer and audit_queries.is_public_dispute(tx, disputed.id)
        shown = view(tx, disputed, caller.is_admin)
        if caller.is_admin or is_public:
            shown.other_rounds = other_rounds.of(tx, disputed, caller.is_admin)
        return shown


def listing(
    referee: Referee, status: DisputeStatus | None, admin: bool, window: Window, text: str = ""
) -> Page[DisputeView]:
    """Open disputes are strangers' unread text, so only the admin sees them listed."""
    where = queries.matching(Dispute, status=status)
    if not admin:
        where.append(audit_queries.public_disputes())
    with referee.reading() as tx:
        if not text.strip():
            return paged(tx, Dispute, window, lambda disputed: view(tx, disputed, admin), *where)
        wanted = Search(text)
        ids = [
            each.id
            for each in audit_queries.dispute_texts(tx, *where)
            if wanted.matches(
                [each.subject, each.reason, each.decision or "", *rulings.texts_sent(each.raw)]
            )
        ]
        rows, cursor = in_order(tx, Dispute, ids, window)
        return Page(items=[view(tx, each, admin) for each in rows], next=cursor, total=len(ids))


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
    made = tx.all(Rescore, dispute_id=disputed.id, session_id=session.id)
    rescore = min(made, key=lambda each: each.created_at, default=None)
    public = correction_queries.public(tx, session.subject_key) if shown else []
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
        reversals=rulings.reversals(tx, disputed.id, shown),
        correction=corrections.standing(tx, public, move_of(turn), turn.reply),
    )
