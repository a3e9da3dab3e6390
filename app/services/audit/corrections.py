"""The operator's answers, which later play gets in place of the oracle's."""

from dataclasses import replace
from datetime import datetime

from app.game.contract import Violation
from app.services.records import move_of
from app.services.referee import Referee
from app.store import audit_queries, play_queries
from app.store.tables import Dispute, Session, StoredRuling, StoredSubject, Turn
from app.store.transaction import Transaction, new_id


def correct(tx: Transaction, referee: Referee, upheld: Dispute, now: datetime) -> None:
    """Under the oracle that ruled, and under the current one."""
    old = tx.one(StoredRuling, id=upheld.ruling_id)
    oracles = {old.key: old.oracle_id} | {_current_key(tx, referee, upheld): referee.oracle_id}
    for key, oracle_id in oracles.items():
        _supersede(tx, upheld, key, oracle_id, now)


def carry_over(tx: Transaction, referee: Referee, board_id: str, now: datetime) -> None:
    """A board's corrections outlast the oracle that they corrected."""
    latest = {_current_key(tx, referee, d): d for d in audit_queries.corrections_on(tx, board_id)}
    for key, upheld in latest.items():
        live = tx.find(StoredRuling, live_key=key)
        if live is None or "correction" not in live.flags:
            _supersede(tx, upheld, key, referee.oracle_id, now)


def _current_key(tx: Transaction, referee: Referee, upheld: Dispute) -> str:
    move = move_of(tx.one(Turn, session_id=upheld.session_id, turn=upheld.turn))
    assert not isinstance(move, Violation)
    session = tx.one(Session, id=upheld.session_id)
    return play_queries.ruling_key(session, referee.oracle_id, move)


def _supersede(tx: Transaction, upheld: Dispute, key: str, oracle_id: str, now: datetime) -> None:
    """Every earlier ruling on the question that gave another answer is marked."""
    old, correction_id = tx.one(StoredRuling, id=upheld.ruling_id), new_id("rul")
    answer = upheld.new_answer
    assert answer
    # Locking the rulings alone would miss the one that a simultaneous correction adds.
    tx.one(StoredSubject, key=old.subject_key, lock=True)
    for earlier in tx.all(StoredRuling, key=key, lock=True):
        successor = None if earlier.answer == answer else correction_id
        tx.update(earlier, replace(earlier, live_key=None, superseded_by=successor))
    correction = StoredRuling(
        id=correction_id,
        key=key,
        live_key=key,
        subject_key=old.subject_key,
        oracle_id=oracle_id,
        search_text=old.search_text,
        answer=answer,
        basis=old.basis and ("none" if answer == "UNKNOWN" else "knowledge"),
        rationale=f"The operator's correction: {upheld.decision}",
        flags=["correction"],
        created_at=now,
    )
    tx.add(correction)
