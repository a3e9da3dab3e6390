"""How sessions, runs and boards end. Each caller holds the lock of what it ends."""

from datetime import datetime

from app.game import receipts, rounds
from app.game.editions import EDITIONS
from app.services.outcomes import results, standings
from app.store import ranking_queries
from app.store.tables import Board, Ending, Run, Session
from app.store.transaction import Transaction


def end_session(tx: Transaction, session: Session, outcome: rounds.Outcome, now: datetime) -> None:
    """Ends the session, and its run with it if it was the last."""
    _close(tx, session, outcome, now)
    if session.run_id:
        run = tx.one(Run, id=session.run_id)
        if ranking_queries.finished_rounds(tx, run.id) == run.rounds:
            end_run(tx, run, "completed", now)


def end_run(tx: Transaction, run: Run, ending: Ending, now: datetime) -> None:
    """Rounds that are unfinished or undealt fail."""
    for session in tx.all(Session, run_id=run.id, lock=True):
        if not session.outcome:
            _close(tx, session, "resigned" if ending == "given_up" else "expired", now)
    with tx.changing(run):
        run.ending, run.finished_at, run.waiting_since = ending, now, None
    results.sum_up(tx, run)
    standings.add_run(tx, run)


def close_board(tx: Transaction, board: Board, now: datetime) -> None:
    for run in ranking_queries.unfinished_runs(tx, board.id, lock=True):
        end_run(tx, run, "board_closed", now)
    with tx.changing(board):
        board.closed_at = now


def end_overdue(tx: Transaction, overdue: ranking_queries.Overdue, now: datetime) -> None:
    """Ends one kind at a time. Each is checked again: it may have been played or extended."""
    if overdue.sessions:
        for session_id in sorted(overdue.sessions):
            session = tx.one(Session, id=session_id, lock=True)
            if not session.outcome and session.expires_at <= now:
                _close(tx, session, "expired", session.expires_at)
    elif overdue.boards:
        board = tx.one(Board, id=overdue.boards[0], lock=True)
        if not board.closed_at and board.closes_at and board.closes_at <= now:
            close_board(tx, board, board.closes_at)
    else:
        run = tx.one(Run, id=overdue.runs[0], lock=True)
        if not run.ending and not run.waiting_since and run.deadline <= now:
            end_run(tx, run, "deadline", run.deadline)


def set_deadline(tx: Transaction, run: Run, deadline: datetime) -> None:
    """Its rounds last as long as it can be played."""
    with tx.changing(run):
        run.deadline = deadline
    until = playable_until(tx.one(Board, id=run.board_id), run)
    for session in tx.all(Session, run_id=run.id, lock=True):
        with tx.changing(session):
            session.expires_at = until


def playable_until(board: Board, run: Run) -> datetime:
    return min(run.deadline, board.closes_at or run.deadline)


def _close(tx: Transaction, session: Session, outcome: rounds.Outcome, now: datetime) -> None:
    assert session.salt and session.last_receipt  # only imported rounds have none
    score = rounds.score(EDITIONS[session.edition], rounds.State(session.counted, outcome=outcome))
    assert score is not None
    closing = receipts.closing_receipt(
        session.salt, session.last_receipt, edition=session.edition, outcome=outcome, score=score
    )
    with tx.changing(session):
        session.outcome, session.score = outcome, score
        session.closing_receipt, session.finished_at = closing, now
