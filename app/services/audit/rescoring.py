"""What an upheld dispute does to scores, and how that is undone.

Both are appended, so no turn or receipt changes.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime

from app.game.contract import Guess
from app.services.errors import Conflict, Invalid
from app.services.outcomes import endings, results
from app.services.ranking import draws
from app.services.records import load_subjects, move_of
from app.store import ranking_queries, rescore_queries
from app.store.tables import Agent, Board, Dispute, Remedy, Rescore, Reversal, Run, Session, Turn
from app.store.transaction import Transaction

RUNS_NAMED = 5
IN_NO_RUN = "rescore: a practice round is in no run, so only a right guess rescores it"


def remedy_for(upheld: Dispute, turn: Turn) -> Remedy:
    is_guess = isinstance(move_of(turn), Guess)
    return "won" if is_guess and upheld.new_answer == "YES" else "round_excluded"


def rescore(tx: Transaction, upheld: Dispute, turns: Sequence[Turn], now: datetime) -> None:
    """Rescores the round of each of these turns, which got the answer that the dispute mended."""
    runs = _locked_runs(tx, tx.among(Session, "id", {turn.session_id for turn in turns}))
    for turn in turns:
        session, remedy = tx.one(Session, id=turn.session_id, lock=True), remedy_for(upheld, turn)
        if remedy != "won" and not session.board_id:
            raise Invalid(IN_NO_RUN)
        tx.add(_rescore(tx, upheld, session, turn.turn, remedy, now))
        if remedy == "won" and not session.outcome:
            endings.end_session(tx, session, "expired", now)  # as played, it is cut short
    results.sum_up_again(tx, runs)


def drop_subject(tx: Transaction, upheld: Dispute, session: Session, now: datetime) -> None:
    if not session.board_id:
        raise Invalid(IN_NO_RUN)
    board = tx.one(Board, id=session.board_id, lock=True)
    _check_enough_is_left(tx, board, session.subject_key)
    tx.add(_rescore(tx, upheld, session, upheld.turn, "subject_dropped", now))
    results.sum_up_again(tx, ranking_queries.runs_that_met(tx, board.id, session.subject_key))


def undo(tx: Transaction, reversal: Reversal) -> None:
    """Adds the reversal of a dispute's rescores, and sums up again the runs that they changed."""
    undone = rescore_queries.standing(tx, dispute_id=reversal.dispute_id)
    sessions = {each.id: each for each in tx.among(Session, "id", {r.session_id for r in undone})}
    also: list[Run] = []
    for drop in (each for each in undone if each.remedy == "subject_dropped"):
        assert drop.board_id
        _check_all_met(tx, tx.one(Board, id=drop.board_id, lock=True), drop.subject_key)
        also += ranking_queries.runs_that_met(tx, drop.board_id, drop.subject_key)
    runs = _locked_runs(tx, sessions.values(), also)
    tx.add(reversal)
    for session in sessions.values():
        if _was_cut_short(tx, session):
            won = next(each for each in undone if each.session_id == session.id)
            tx.add(_cut_short(won, reversal))
    results.sum_up_again(tx, runs)


def _rescore(
    tx: Transaction, upheld: Dispute, session: Session, turn: int, remedy: Remedy, now: datetime
) -> Rescore:
    assert upheld.decision
    # A right guess is free, so the round scores what had been spent before it.
    before = tx.find(Turn, session_id=session.id, turn=turn - 1)
    return Rescore(
        dispute_id=upheld.id,
        remedy=remedy,
        board_id=session.board_id,
        subject_key=session.subject_key,
        session_id=session.id,
        turn=turn,
        score=(before.counted if before else 0) if remedy == "won" else None,
        reason=upheld.decision,
        created_at=now,
    )


def _cut_short(won: Rescore, reversal: Reversal) -> Rescore:
    return Rescore(
        dispute_id=won.dispute_id,
        remedy="cut_short",
        board_id=won.board_id,
        subject_key=won.subject_key,
        session_id=won.session_id,
        turn=won.turn,
        score=None,
        reason=reversal.reason,
        created_at=reversal.created_at,
    )


def _locked_runs(
    tx: Transaction, sessions: Collection[Session], also: Sequence[Run] = ()
) -> list[Run]:
    """Locked in the order of their agents, as everywhere, so that nothing deadlocks."""
    keys = {(each.agent_id, each.run_id) for each in sessions if each.run_id}
    keys |= {(run.agent_id, run.id) for run in also}
    runs = [tx.one(Run, id=run_id, lock=True) for _, run_id in sorted(keys)]
    for run in runs:  # now, since their rounds may end in any order
        tx.one(Agent, id=run.agent_id, lock=True)
    return runs


def _was_cut_short(tx: Transaction, session: Session) -> bool:
    """Whether a win that no longer stands ended it in mid-play, which must not cost its run."""
    wins = tx.all(Rescore, session_id=session.id, remedy="won")
    ended_by_one = session.finished_at in [win.created_at for win in wins]
    if not (session.run_id and session.outcome == "expired" and ended_by_one):
        return False
    standing = {each.remedy for each in rescore_queries.standing(tx, session_id=session.id)}
    return not standing & {"won", "cut_short"}


def _check_enough_is_left(tx: Transaction, board: Board, subject_key: str) -> None:
    gone = load_subjects(tx, draws.dropped(tx, board) | {subject_key})
    left = Counter(board.categories) - Counter(subject.category for subject in gone.values())
    needed = board.draw // len(board.categories) if board.draw else 0
    if not left or left[gone[subject_key].category] < needed:
        raise Invalid("drop_subject: the board would have too few subjects left for a run")


def _check_all_met(tx: Transaction, board: Board, subject_key: str) -> None:
    """An undrawn board's runs rank together only while all are scored on the same subjects."""
    if not board.draw and (later := rescore_queries.runs_without(tx, board.id, subject_key)):
        raise Conflict(
            "runs_lack_subject",
            f"{len(later)} run(s) began after this subject was dropped, and would rank without it. "
            f"Void them first, starting with {', '.join(later[:RUNS_NAMED])}.",
        )
