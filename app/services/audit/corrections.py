"""What an upheld dispute makes of later play, and which correction stands for a move."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import BaseModel, Field

from app.game.contract import Action, Move, Violation
from app.services.adjudication import lookup
from app.store import correction_queries
from app.store.tables import Correction, Dispute, Session, StoredRuling, StoredSubject
from app.store.transaction import Transaction, new_id


class CorrectionView(BaseModel):
    dispute: str
    answer: str
    reason: str = Field(description="The operator's.")
    decided_at: datetime
    same_move: bool = Field(
        description="False if it upheld this guess's name under another description. Later play "
        "is then judged by its description alone."
    )


def standing(
    tx: Transaction, public: Sequence[Correction], move: Move, answer: str | None
) -> CorrectionView | None:
    """Of a subject's `public` corrections, the one that bears on a move which got this answer."""
    if isinstance(move, Violation) or not public:
        return None
    topic = correction_queries.topic_key(move)
    # Where spelling is barred, UNKNOWN stays the answer.
    on_topic = [
        each
        for each in public
        if each.topic_key == topic and not (each.spelling and answer == "UNKNOWN")
    ]
    exact = lookup.on_this_move(on_topic, move)
    if not (correction := exact or lookup.upholding_name(on_topic, move)):
        return None
    decision = tx.one(Dispute, id=correction.dispute_id).decision
    assert decision
    return CorrectionView(
        dispute=correction.dispute_id,
        answer=correction.answer,
        reason=decision,
        decided_at=correction.created_at,
        same_move=exact is not None,
    )


def add(tx: Transaction, upheld: Dispute, session: Session, move: Action) -> None:
    assert upheld.new_answer and upheld.decided_at
    old, answer = tx.one(StoredRuling, id=upheld.ruling_id), upheld.new_answer
    ruling_id = new_id("rul")
    # Where spelling is barred, a correction means that the question was wrongly taken for spelling.
    spelling = session.spelling and "spelling" in old.flags
    ruling = StoredRuling(
        id=ruling_id,
        key=ruling_id,
        move_key=correction_queries.move_key(move),
        subject_key=session.subject_key,
        oracle_id=old.oracle_id,
        search_text=old.search_text,
        answer=answer,
        basis=old.basis and ("none" if answer == "UNKNOWN" else "knowledge"),
        rationale=f"The operator's correction: {upheld.decision}",
        flags=["correction", "spelling"] if spelling else ["correction"],
        created_at=upheld.decided_at,
    )
    correction = Correction(
        dispute_id=upheld.id,
        session_id=session.id,
        ruling_id=ruling_id,
        identity=tx.one(StoredSubject, key=session.subject_key).identity,
        move_key=correction_queries.move_key(move),
        topic_key=correction_queries.topic_key(move),
        answer=answer,
        spelling=spelling,
        created_at=upheld.decided_at,
    )
    tx.add(ruling)
    tx.add(correction)
