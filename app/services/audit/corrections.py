"""What an upheld dispute changes: scores, and the answer that later play gets.

Both are appended, so no turn or receipt changes.
"""

from collections import Counter
from datetime import datetime

from app.game.contract import Ask, Violation
from app.game.editions import EDITIONS, GUESS_ANSWERS
from app.services.errors import Invalid
from app.services.limits import MAX_LISTED_SUBJECTS
from app.services.outcomes import adoptions, endings, results
from app.services.ranking import boards, draws
from app.services.records import load_subjects, move_of
from app.services.referee import Referee
from app.store import audit_queries, play_queries, ranking_queries, tables
from app.store.tables import Board, Dispute, Rescore, Run, Session, StoredRuling, Turn
from app.store.transaction import Transaction, new_id


def apply(tx: Transaction, referee: Referee, decided: Dispute, rescore: bool, drop: bool) -> None:
    """A new answer holds under the oracle that ruled, and under the current one."""
    session, answer = tx.one(Session, id=decided.session_id), decided.new_answer
    turn = tx.one(Turn, session_id=session.id, turn=decided.turn)
    asked = isinstance(move_of(turn), Ask)
    allowed = EDITIONS[session.edition].answers if asked else GUESS_ANSWERS
    if answer and answer not in allowed:
        raise Invalid(f"answer: choose one of {', '.join(allowed)}")
    if drop:
        _rescore(tx, decided, session, "subject_dropped")
    elif rescore and answer in (None, turn.reply):
        raise Invalid("rescore: give the right answer too, which must differ from the one given")
    elif rescore:
        _rescore(tx, decided, session, "won" if answer == "YES" and not asked else "round_excluded")
    if answer:
        old = tx.one(StoredRuling, id=decided.ruling_id)
        oracles = {old.key: old.oracle_id, _current_key(tx, referee, decided): referee.oracle_id}
        for key, oracle_id in oracles.items():
            _supersede(tx, decided, key, oracle_id, referee.clock())


def carry_over(tx: Transaction, referee: Referee, board_id: str) -> None:
    """A board's corrections outlast the oracle that they corrected."""
    upheld = audit_queries.disputes_on(tx, board_id, "upheld")
    latest = {_current_key(tx, referee, each): each for each in upheld if each.new_answer}
    for key, dispute in latest.items():
        live = tx.find(StoredRuling, live_key=key)
        if live is None or "correction" not in live.flags:
            _supersede(tx, dispute, key, referee.oracle_id, referee.clock())


def _rescore(tx: Transaction, decided: Dispute, session: Session, remedy: tables.Remedy) -> None:
    assert decided.decision and decided.decided_at
    if remedy != "won" and not session.board_id:
        raise Invalid("rescore: a practice round is in no run, so only a right guess rescores it")
    if remedy == "subject_dropped" and session.board_id:
        board = tx.one(Board, id=session.board_id, lock=True)
        _check_enough_is_left(tx, board, session.subject_key)
        runs = ranking_queries.runs_that_met(tx, board.id, session.subject_key)
    else:
        runs = tx.all(Run, id=session.run_id, lock=True) if session.run_id else []

    # A right guess is free, so the round scores what had been spent before it.
    before = tx.find(Turn, session_id=session.id, turn=decided.turn - 1)
    rescore = Rescore(
        dispute_id=decided.id,
        remedy=remedy,
        board_id=session.board_id,
        subject_key=session.subject_key,
        session_id=session.id,
        turn=decided.turn,
        score=(before.counted if before else 0) if remedy == "won" else None,
        reason=decided.decision,
        created_at=decided.decided_at,
    )
    tx.add(rescore)
    if remedy == "won" and not (session := tx.one(Session, id=session.id, lock=True)).outcome:
        endings.end_session(tx, session, "expired", rescore.created_at)  # as played, cut short
    results.sum_up_again(tx, runs)


def _check_enough_is_left(tx: Transaction, board: Board, subject_key: str) -> None:
    gone = load_subjects(tx, draws.dropped(tx, board) | {subject_key})
    left = Counter(board.categories) - Counter(subject.category for subject in gone.values())
    needed = board.draw // len(board.categories) if board.draw else 0
    if not left or left[gone[subject_key].category] < needed:
        raise Invalid("drop_subject: the board would have too few subjects left for a run")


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
    tx.one(tables.StoredSubject, key=old.subject_key, lock=True)
    for earlier in tx.all(StoredRuling, key=key, lock=True):
        successor = None if earlier.answer == answer else correction_id
        with tx.changing(earlier):
            earlier.live_key = None
            earlier.superseded_by = successor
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


def adopt_oracle(referee: Referee, board_id: str, new: boards.NewAdoption) -> boards.BoardView:
    """Does nothing where there is no other oracle to join, so it is safe to send twice."""
    with referee.writing() as tx:
        board = boards.board_named(tx, board_id, lock=True)
        adoptions.adopt(tx, board, referee.oracle_id, new.reason, referee.clock())
        carry_over(tx, referee, board.id)
    return boards.read(referee, board_id, MAX_LISTED_SUBJECTS)
