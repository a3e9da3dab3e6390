"""What an upheld dispute changes: scores, and the answer that later play gets.

Both are appended, so no turn or receipt changes.
"""

from collections import Counter

from app.game.contract import Ask, Move, Violation
from app.game.editions import EDITIONS, GUESS_ANSWERS
from app.services.errors import Invalid
from app.services.outcomes import endings, results
from app.services.ranking import draws
from app.services.records import load_subjects, move_of
from app.store import correction_queries, ranking_queries, tables
from app.store.tables import Board, Correction, Dispute, Rescore, Run, Session, StoredRuling, Turn
from app.store.transaction import Transaction, new_id


def apply(tx: Transaction, decided: Dispute, rescore: bool, drop: bool) -> None:
    session, answer = tx.one(Session, id=decided.session_id), decided.new_answer
    turn = tx.one(Turn, session_id=session.id, turn=decided.turn)
    asked = isinstance(move_of(turn), Ask)
    allowed = EDITIONS[session.edition].answers if asked else GUESS_ANSWERS
    if answer and answer not in allowed:
        raise Invalid(f"answer: choose one of {', '.join(allowed)}")
    if drop:
        _rescore(tx, decided, session, "subject_dropped")
    elif rescore and answer is None:
        raise Invalid("rescore: give the right answer too, which must differ from the one given")
    elif rescore:
        _rescore(tx, decided, session, "won" if answer == "YES" and not asked else "round_excluded")
    if answer:
        _correct(tx, decided, session, move_of(turn))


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


def _correct(tx: Transaction, upheld: Dispute, session: Session, move: Move) -> None:
    assert upheld.new_answer and upheld.decided_at and not isinstance(move, Violation)
    old, answer, ruling_id = (
        tx.one(StoredRuling, id=upheld.ruling_id),
        upheld.new_answer,
        new_id("rul"),
    )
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
        identity=tx.one(tables.StoredSubject, key=session.subject_key).identity,
        move_key=correction_queries.move_key(move),
        topic_key=correction_queries.topic_key(move),
        answer=answer,
        spelling=spelling,
        created_at=upheld.decided_at,
    )
    tx.add(ruling)
    tx.add(correction)
