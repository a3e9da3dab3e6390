"""Each agent's standing on a board: the stored form of its leaderboard row.

A standing pools all of its agent's runs, so that none can be cherry-picked. It is written under
the agent's lock, with all that the database needs to order and search it.
"""

from app.game import scoring
from app.game.wire import canonical, sha256
from app.services.limits import ESTABLISHED_ROUNDS
from app.services.outcomes.figures import Result, Tally
from app.store import ranking_queries, standing_queries
from app.store.tables import Agent, Board, Run, Standing, StoredTally
from app.store.transaction import Transaction


def id_of(run: Run) -> str:
    """The id of the run's standing, made of all that runs must share to be pooled."""
    shared = {"board_id": run.board_id, "agent_id": run.agent_id, "tier": run.tier}
    return "row_" + sha256(canonical(shared | {"oracle_id": run.ranking}))[:16]


def tally_of(tx: Transaction, standing_id: str) -> Tally:
    return Tally(**tx.one(StoredTally, standing_id=standing_id).sums)


def add_run(tx: Transaction, run: Run) -> None:
    """For a run that has just ended. Its agent's earlier runs are not read again."""
    agent = tx.one(Agent, id=run.agent_id, lock=True)
    standing = tx.find(Standing, id=id_of(run))
    if standing is None or run.void_reason:
        rebuild(tx, run)
    else:
        tally = tally_of(tx, standing.id)
        _count(tx, tally, run)
        save(tx, agent, run, tally, standing.runs + 1)


def rebuild(tx: Transaction, run: Run) -> None:
    """Makes the run's standing afresh, from all the runs that belong to it."""
    agent = tx.one(Agent, id=run.agent_id, lock=True)
    pooled = [] if agent.banned else standing_queries.runs_pooled_with(tx, run)
    tally = Tally()
    for each in pooled:
        _count(tx, tally, each)
    if tally.counted:
        save(tx, agent, pooled[-1], tally, len(pooled))
    else:
        standing_queries.remove(tx, id_of(run))


def withdraw(tx: Transaction, run: Run) -> None:
    """Removes the run's standing, before its runs move to another ranking."""
    tx.one(Agent, id=run.agent_id, lock=True)
    standing_queries.remove(tx, id_of(run))


def rebuild_all_of(tx: Transaction, agent: Agent) -> None:
    """After a ban, or its lifting: a banned agent has no standing."""
    for run in {id_of(run): run for run in tx.all(Run, agent_id=agent.id)}.values():
        rebuild(tx, run)


def relabel(tx: Transaction, agent: Agent) -> None:
    """After a change of its model's name. The caller holds the agent's lock."""
    for standing in tx.all(Standing, agent_id=agent.id):
        with tx.changing(standing):
            standing.search_text = _search_text(agent)


def can_be_provisional(board: Board) -> bool:
    """A row is provisional only where draws can be lucky, and anyone may register again."""
    return board.draw is not None and not board.sealed


def save(tx: Transaction, agent: Agent, latest: Run, tally: Tally, runs: int) -> None:
    """The caller holds the agent's lock."""
    board = tx.one(Board, id=latest.board_id)
    figures = tally.figures(board)
    assert figures.score is not None  # some round counts
    if board.draw:
        rank_by, tie_break = scoring.drawn_rank_key(figures.score, figures.ci_high, tally.rounds)
    else:
        rank_by, tie_break = scoring.rank_key(figures.score, figures.ci_low, figures.ci_high)
    standing = Standing(
        id=id_of(latest),
        board_id=board.id,
        agent_id=agent.id,
        oracle_id=latest.ranking,
        tier=latest.tier,
        provisional=can_be_provisional(board) and tally.rounds < ESTABLISHED_ROUNDS,
        rank_by=rank_by,
        tie_break=tie_break,
        name=agent.name.casefold(),
        search_text=_search_text(agent),
        score=figures.score,
        success_rate=figures.success_rate,
        format_compliance=figures.format_compliance,
        cost_per_round_usd=figures.cost_per_round_usd,
        seconds_per_round=figures.seconds_per_round,
        runs=runs,
    )
    standing_queries.remove(tx, standing.id)
    tx.add(standing)
    shown = figures.model_dump() | {"rounds": tally.rounds, "latest_run": latest.id}
    tx.add(StoredTally(standing_id=standing.id, figures=shown, sums=tally.model_dump()))


def _count(tx: Transaction, tally: Tally, run: Run) -> None:
    board = tx.one(Board, id=run.board_id)
    for result in ranking_queries.results_of(tx, run.id):
        tally.add(board, Result(**result))


def _search_text(agent: Agent) -> str:
    return f"{agent.name} {agent.model or ''}".casefold()
