"""What an ended run comes to: each round's result, and the run's figures.

Both are derived from turns and rescores, and stored, so that reading them costs the same
however much has been played.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from app.game.editions import EDITIONS
from app.services.outcomes import name_lists, standings
from app.services.outcomes.figures import Result, figures, usage
from app.store import ranking_queries, rescore_queries
from app.store.tables import Board, Rescore, Run, RunRound, Session
from app.store.transaction import Transaction


def sum_up(tx: Transaction, run: Run) -> None:
    """The caller holds the run's lock, and brings its standing up to date afterwards."""
    board = tx.one(Board, id=run.board_id)
    failure = EDITIONS[board.edition].failure_score
    dealt = {session.run_index: session for session in tx.all(Session, run_id=run.id)}
    rescores, turns = rescore_queries.standing(tx, board_id=board.id), defaultdict(list)
    for turn in ranking_queries.ruled_turns(tx, run):
        turns[turn.session_id].append(turn)
    listing = name_lists.rounds_with_lists(tx, run)

    results = []
    for planned in tx.all(RunRound, run_id=run.id):
        result = Result(
            subject_key=planned.subject_key,
            round=planned.round,
            outcome="resigned" if run.ending == "given_up" else "expired",
            score=failure,
            score_as_played=failure,
        )
        if session := dealt.get(planned.run_index):
            assert session.outcome and session.score is not None
            result = result.model_copy(update=dict(usage(session, turns[session.id])))
            result.session_id, result.outcome = session.id, session.outcome
            result.score = result.score_as_played = session.score
            result.questions = sum(turn.basis is not None for turn in turns[session.id])
            result.listed_names = session.id in listing
        for rescore in bearing_on(rescores, result.session_id, result.subject_key):
            if rescore.score is None:
                result.excluded = True
            else:
                result.outcome, result.score = "success", min(result.score, rescore.score)
        with tx.changing(planned):
            planned.result = result.model_dump()
        results.append(result)
    with tx.changing(run):
        run.figures = figures(board, results).model_dump()


def sum_up_again(tx: Transaction, runs: Iterable[Run]) -> None:
    locked = [tx.one(Run, id=run.id, lock=True) for run in runs]
    ended = [run for run in locked if run.ending]
    for run in ended:
        sum_up(tx, run)
    rows = {standings.id_of(run): run for run in ended}
    for run in sorted(rows.values(), key=lambda run: run.agent_id):
        standings.rebuild(tx, run)


def results_of(
    tx: Transaction, run: Run, subject_keys: Sequence[str] | None = None
) -> list[Result]:
    """In the run's order: all of them, or those on these subjects."""
    return [Result(**each) for each in ranking_queries.results_of(tx, run.id, subject_keys)]


def bearing_on(
    rescores: Iterable[Rescore], session_id: str | None, subject_key: str
) -> list[Rescore]:
    """Those of a board's rescores that change this round, oldest first."""
    found = (
        rescore
        for rescore in rescores
        if rescore.session_id == session_id
        or (rescore.remedy == "subject_dropped" and rescore.subject_key == subject_key)
    )
    return sorted(found, key=lambda rescore: rescore.created_at)


def win_on_appeal(tx: Transaction, session: Session) -> Rescore | None:
    won = rescore_queries.standing(tx, session_id=session.id, remedy="won")
    return min(won, key=lambda rescore: rescore.turn, default=None)
