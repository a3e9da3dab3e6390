"""Which oracles rank together on a board, and the runs that wait for a new one to be adopted.

A ranking is named after its first oracle, so that its rows keep their ids.
"""

from collections import Counter
from datetime import datetime

from pydantic import BaseModel, Field

from app.services.errors import Unavailable
from app.services.outcomes import endings, standings
from app.store import ranking_queries
from app.store.tables import Adoption, Board, Run
from app.store.transaction import Transaction

RETRY_SECONDS = 600


class AdoptionView(BaseModel):
    oracle: str
    ranking: str = Field(description="The oracle whose rows it joined.")
    reason: str
    adopted_at: datetime


def ranking_of(tx: Transaction, board_id: str, oracle_id: str) -> str:
    adoption = tx.find(Adoption, board_id=board_id, oracle_id=oracle_id)
    return adoption.ranking if adoption else oracle_id


def can_play(tx: Transaction, run: Run, oracle_id: str) -> bool:
    return run.ranking == ranking_of(tx, run.board_id, oracle_id)


def listing(tx: Transaction, board_id: str) -> list[AdoptionView]:
    made = sorted(tx.all(Adoption, board_id=board_id), key=lambda each: each.created_at)
    return [
        AdoptionView(
            oracle=each.oracle_id,
            ranking=each.ranking,
            reason=each.reason,
            adopted_at=each.created_at,
        )
        for each in made
    ]


def require_adopted(tx: Transaction, run: Run, oracle_id: str) -> None:
    if not can_play(tx, run, oracle_id):
        raise Unavailable(
            "oracle_changed",
            f"This run began under oracle {run.oracle_id}, and the referee now has another. It "
            "goes on once the operator adopts the new one (q20 admin adopt-oracle) or restores "
            "the old. Its time stands still until then.",
            RETRY_SECONDS,
        )


def adopt(tx: Transaction, board: Board, oracle_id: str, reason: str, now: datetime) -> None:
    """The oracle joins the board's latest ranking, and so does any that a run is waiting under.

    The caller holds the board's lock.
    """
    own = ranking_of(tx, board.id, oracle_id)
    runs = [run for run in ranking_queries.locked_runs(tx, board.id) if run.tier != "imported"]
    others = sorted((run for run in runs if run.ranking != own), key=lambda run: run.created_at)
    waiting = [run for run in others if not run.ending]
    adopted_before = own != oracle_id
    if adopted_before and waiting:
        target = own  # the oracle stays in its ranking, and the runs that wait come to it
    elif not adopted_before and others:
        latest_run = others[-1]
        target = latest_run.ranking
    else:
        return
    joining = {own, *(run.ranking for run in waiting)} - {target}
    _record(tx, board, joining, target, reason, now)
    _move(tx, [run for run in runs if run.ranking in joining], target)
    settle_waits(tx, oracle_id, now, board.id)


def _record(
    tx: Transaction, board: Board, joining: set[str], target: str, reason: str, now: datetime
) -> None:
    """The `joining` rankings become part of `target`, with the oracles that had joined them."""
    for earlier in tx.all(Adoption, board_id=board.id):
        if earlier.ranking in joining:
            with tx.changing(earlier):
                earlier.ranking = target
    for each in sorted(joining):
        tx.add(
            Adoption(
                board_id=board.id, oracle_id=each, ranking=target, reason=reason, created_at=now
            )
        )


def _move(tx: Transaction, runs: list[Run], target: str) -> None:
    """Takes the runs out of their standings, and into those of the `target` ranking."""
    for run in runs:
        standings.withdraw(tx, run)
        with tx.changing(run):
            run.ranking = target
    one_for_each_standing = {standings.id_of(run): run for run in runs}
    for run in one_for_each_standing.values():
        standings.rebuild(tx, run)


def settle_waits(
    tx: Transaction, oracle_id: str, now: datetime, board_id: str | None = None
) -> list[Run]:
    """Stops the clocks of runs that can't be played, and gives back the time to those that can.

    Returns those that wait.
    """
    waiting = []
    for run in ranking_queries.unfinished_runs(tx, board_id, lock=True):
        if can_play(tx, run, oracle_id):
            if since := run.waiting_since:
                with tx.changing(run):
                    run.waiting_since = None
                endings.set_deadline(tx, run, run.deadline + (now - since))
        elif run.waiting_since or now < run.deadline:
            with tx.changing(run):
                run.waiting_since = run.waiting_since or now
            waiting.append(run)
    return waiting


def stranded(tx: Transaction, oracle_id: str) -> list[Run]:
    """The runs that wait, or would once this oracle is served."""
    runs = ranking_queries.unfinished_runs(tx)
    return [run for run in runs if not can_play(tx, run, oracle_id)]


def cures(waiting: list[Run]) -> list[str]:
    stranded = Counter((run.board_id, run.oracle_id) for run in waiting)
    return [
        f"board {board_id} has {count} unfinished run(s) under oracle {oracle_id}, which get 503 "
        f"oracle_changed: run `q20 admin adopt-oracle {board_id} --reason …`, or restore the "
        "earlier settings"
        for (board_id, oracle_id), count in stranded.items()
    ]
