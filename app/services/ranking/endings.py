"""How sessions and runs end, and what an ended run adds to the leaderboard."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from app.game import receipts, rounds
from app.game.editions import EDITIONS
from app.game.wire import canonical, sha256
from app.services.ranking.figures import Result, figures, usage
from app.store import queries
from app.store.tables import Agent, Board, Json, Run, Session, Standing
from app.store.transaction import Transaction

Ending = Literal["completed", "given_up", "deadline", "board_closed", "voided"]


def end_session(
    tx: Transaction, session_id: str, outcome: rounds.Outcome, now: datetime
) -> Session:
    """Ends the session, and its run with it if it was the last."""
    session = _close(tx, tx.one(Session, id=session_id), outcome, now)
    if session.run_id:
        run = tx.one(Run, id=session.run_id, lock=True)
        if queries.finished_rounds(tx, run.id) == len(run.plan):
            end_run(tx, run, "completed", now)
    return session


def end_run(tx: Transaction, run: Run, ending: Ending, now: datetime) -> None:
    """Rounds that are unfinished or undealt fail. The caller holds the run's lock."""
    forfeit: rounds.Outcome = "resigned" if ending == "given_up" else "expired"
    dealt = {
        session.run_index: session if session.outcome else _close(tx, session, forfeit, now)
        for session in tx.all(Session, run_id=run.id, lock=True)
    }
    turns = defaultdict(list)
    for turn in queries.turns_of_run(tx, run.id):
        turns[turn.session_id].append(turn)

    failure = EDITIONS[tx.one(Board, id=run.board_id).edition].failure_score
    results = []
    for index, (subject_key, number) in enumerate(run.plan, 1):
        result: Json = {"session_id": None, "outcome": forfeit, "score": failure}
        if session := dealt.get(index):
            played = turns[session.id]
            opinions = [o for turn in played if not turn.reused for o in turn.opinions or ()]
            result = {"session_id": session.id, "outcome": session.outcome, "score": session.score}
            result |= usage(session, played, opinions).model_dump()
        results.append({"subject_key": subject_key, "round": number, **result})
    tx.change(Run, {"id": run.id}, ending=ending, finished_at=now, tally={"results": results})
    pool(tx, run)


def end_overdue(tx: Transaction, idle: Sequence[str], late: Sequence[str], now: datetime) -> None:
    """Each is checked again under its lock: it may have been played or extended meanwhile."""
    for session_id in sorted(idle):
        session = tx.one(Session, id=session_id, lock=True)
        if not session.outcome and session.expires_at <= now:
            _close(tx, session, "expired", session.expires_at)
    for run_id in sorted(late):
        run = tx.one(Run, id=run_id, lock=True)
        if not run.ending and run.deadline <= now:
            end_run(tx, run, "deadline", run.deadline)


def results_of(run: Run) -> list[Result]:
    return [Result.model_validate(result) for result in run.tally["results"]] if run.tally else []


def row_of(run: Run | Standing) -> Json:
    """What runs must share to be pooled in one leaderboard row."""
    return {name: getattr(run, name) for name in ("board_id", "agent_id", "tier", "oracle_id")}


def row_id(run: Run) -> str:
    return "row_" + sha256(canonical(row_of(run)))[:16]


def pooled_runs(tx: Transaction, like: Run | Standing) -> list[Run]:
    runs = [run for run in tx.all(Run, **row_of(like)) if run.ending]
    return sorted((run for run in runs if not run.void_reason), key=lambda run: run.created_at)


def pool(tx: Transaction, run: Run) -> None:
    """Rebuilds the run's row from all of its agent's runs, so that none can be cherry-picked."""
    tx.one(Agent, id=run.agent_id, lock=True)
    tx.remove(Standing, id=row_id(run))
    if runs := pooled_runs(tx, run):
        results = [result for each in runs for result in results_of(each)]
        counts = {"runs": len(runs), "rounds": len(results), "latest_run": runs[-1].id}
        summary = figures(results).model_dump() | counts
        tx.add(Standing, id=row_id(run), figures=summary, **row_of(run))


def _close(tx: Transaction, session: Session, outcome: rounds.Outcome, now: datetime) -> Session:
    assert session.salt and session.last_receipt  # only imported rounds have none
    score = rounds.score(EDITIONS[session.edition], rounds.State(session.counted, outcome=outcome))
    assert score is not None
    closing = receipts.closing_receipt(
        session.salt, session.last_receipt, edition=session.edition, outcome=outcome, score=score
    )
    ending = {"outcome": outcome, "score": score, "closing_receipt": closing, "finished_at": now}
    tx.change(Session, {"id": session.id}, **ending)
    return tx.one(Session, id=session.id)
