"""What an upheld dispute does to scores. It is appended: no turn or receipt changes."""

from collections import Counter
from datetime import datetime

from app.game.contract import Guess
from app.services.errors import Invalid
from app.services.ranking import draws, endings, results
from app.services.records import load_subjects, move_of
from app.store import ranking_queries
from app.store.tables import Board, Dispute, Remedy, Rescore, Run, Session, Turn
from app.store.transaction import Transaction


def rescore(tx: Transaction, decided: Dispute, drop_subject: bool, now: datetime) -> None:
    session = tx.one(Session, id=decided.session_id)
    turn = tx.one(Turn, session_id=session.id, turn=decided.turn)
    remedy = "subject_dropped" if drop_subject else _remedy(turn, decided.new_answer)
    if remedy != "won" and not session.board_id:
        raise Invalid("rescore: a practice round is in no run, so only a right guess rescores it")
    runs = tx.all(Run, id=session.run_id, lock=True) if session.run_id and not drop_subject else []
    if drop_subject and session.board_id:
        board = tx.one(Board, id=session.board_id, lock=True)
        _check_enough_is_left(tx, board, session.subject_key)
        runs = ranking_queries.runs_that_met(tx, board.id, session.subject_key)

    # A right guess is free, so the round scores what had been spent before it.
    before = tx.find(Turn, session_id=session.id, turn=turn.turn - 1)
    tx.add(
        Rescore(
            dispute_id=decided.id,
            remedy=remedy,
            board_id=session.board_id,
            subject_key=session.subject_key,
            session_id=session.id,
            turn=turn.turn,
            score=(before.counted if before else 0) if remedy == "won" else None,
            reason=decided.decision or "",
            created_at=now,
        )
    )
    if remedy == "won" and not (session := tx.one(Session, id=session.id, lock=True)).outcome:
        endings.end_session(tx, session, "expired", now)  # as played, it was cut short
    results.sum_up_again(tx, runs)


def _remedy(turn: Turn, answer: str | None) -> Remedy:
    if answer in (None, turn.reply):
        raise Invalid("rescore: give the right answer too, which must differ from the one given")
    return "won" if isinstance(move_of(turn), Guess) and answer == "YES" else "round_excluded"


def _check_enough_is_left(tx: Transaction, board: Board, subject_key: str) -> None:
    gone = load_subjects(tx, draws.dropped(tx, board) | {subject_key})
    left = Counter(board.categories) - Counter(subject.category for subject in gone.values())
    needed = board.draw // len(board.categories) if board.draw else 0
    if not left or left[gone[subject_key].category] < needed:
        raise Invalid("drop_subject: the board would have too few subjects left for a run")
