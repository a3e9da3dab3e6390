"""Ranked rows, and the comparison of two."""

from collections import Counter, defaultdict
from typing import Any

from pydantic import BaseModel, Field

from app.game import scoring
from app.services.accounts import Tier
from app.services.errors import Invalid, NotFound
from app.services.ranking import endings
from app.services.ranking.boards import board_named
from app.services.ranking.figures import Figures, by_subject, without_referee_costs
from app.services.records import load_subject
from app.services.referee import Referee
from app.store import queries
from app.store.tables import Board, Standing, StoredOracle
from app.store.transaction import Transaction

TIER_ORDER = ("hosted", "self-run", "imported")


class Row(Figures):
    rank: int = Field(default=0, description="Among the rows with the same tier and oracle.")
    id: str
    agent: str = Field(description="Its name.")
    agent_id: str
    model: str | None
    url: str | None
    tier: Tier
    oracle: str
    runs: int = Field(description="Finished runs, all pooled.")
    unfinished_runs: int = Field(description="Started, and pooled once they end.")
    rounds: int
    latest_run: str
    cost_measured: bool = Field(description="False where the cost is the agent's own word.")
    outclassed: bool | None = Field(
        default=None,
        description="Whether a row that it ranks against is both cheaper and better. "
        "Null unless its cost was measured.",
    )


class Leaderboard(BaseModel):
    board: str
    oracle: str = Field(description="The oracle that new runs get.")
    rows: list[Row]


class Gap(BaseModel):
    """`a`'s score minus `b`'s: below zero, `a` did better."""

    difference: float
    ci_low: float | None
    ci_high: float | None


class SubjectGap(Gap):
    name: str
    a: float
    b: float


class Comparison(Gap):
    board: str
    a: Row
    b: Row
    comparable: bool = Field(description="Whether the rows share a tier and an oracle.")
    distinguishable: bool
    verdict: str
    subjects: list[SubjectGap] | None = Field(description="Null while the board is sealed.")


class OracleView(BaseModel):
    id: str
    current: bool
    embedded: bool = Field(default=False, description="The CPU model, which is for practice.")
    models: dict[str, str]
    prompts: dict[str, str]
    sources: list[str]


def read(referee: Referee, board_id: str) -> Leaderboard:
    with referee.reading() as tx:
        board = board_named(tx, board_id)
        return Leaderboard(board=board.id, oracle=referee.oracle_id, rows=_rows(tx, referee, board))


def compare(referee: Referee, board_id: str, a: str, b: str) -> Comparison:
    """`a` and `b` each name a row by its id, or by its agent's id or name."""
    with referee.reading() as tx:
        board = board_named(tx, board_id)
        rows = _rows(tx, referee, board)
        first, second = _pick(rows, a), _pick(rows, b)
        samples = [_sample(tx, board, row) for row in (first, second)]
        gap = _gap(*samples)

        if gap.ci_low is not None and gap.ci_high is not None:
            distinguishable = not gap.ci_low <= 0 <= gap.ci_high
        else:  # nothing varied: a gap is real if it was seen more than once
            distinguishable = gap.difference != 0 and min(first.rounds, second.rounds) > 1
        comparable = (first.tier, first.oracle) == (second.tier, second.oracle)
        verdict = "These rows can't be told apart: chance alone could make this difference."
        if distinguishable:
            better = first if gap.difference < 0 else second
            verdict = f"{better.agent} did better, by {abs(gap.difference):.2f} turns a round."
        if not comparable:
            verdict += " They differ in tier or oracle, so they don't rank against each other."

        subjects = None
        if queries.is_revealed(tx, Board, board.id):
            subjects = [
                SubjectGap(
                    name=load_subject(tx, key).name,
                    a=scoring.estimate([ours]).value,
                    b=scoring.estimate([theirs]).value,
                    **_gap([ours], [theirs]).model_dump(),
                )
                for key, ours, theirs in zip(board.subject_keys, *samples, strict=True)
            ]
        return Comparison(
            board=board.id,
            a=first,
            b=second,
            comparable=comparable,
            distinguishable=distinguishable,
            verdict=verdict,
            subjects=subjects,
            **gap.model_dump(),
        )


def oracle(referee: Referee, oracle_id: str) -> OracleView:
    with referee.reading() as tx:
        stored = tx.find(StoredOracle, id=oracle_id)
        if stored is None:
            raise NotFound("oracle")
        return OracleView(
            id=stored.id, current=stored.id == referee.oracle_id, **stored.description
        )


def _rows(tx: Transaction, referee: Referee, board: Board) -> list[Row]:
    """The current oracle's rows come first, the higher tier before the lower."""
    revealed = queries.is_revealed(tx, Board, board.id)
    unfinished = Counter(endings.row_id(run) for run in queries.unfinished_runs(tx, board.id))
    groups = defaultdict(list)
    for standing in queries.standings_of(tx, board.id):
        row = _row(standing, unfinished[standing.id])
        if not revealed:
            row.costs_usd = without_referee_costs(row)
        groups[row.oracle != referee.oracle_id, TIER_ORDER.index(row.tier), row.oracle].append(row)
    return [row for _, group in sorted(groups.items()) for row in _ranked(group)]


def _row(standing: Any, unfinished_runs: int) -> Row:
    priced = standing.figures["cost_per_round_usd"] is not None
    return Row(
        id=standing.id,
        agent=standing.name,
        agent_id=standing.agent_id,
        model=standing.model,
        url=standing.url,
        tier=standing.tier,
        oracle=standing.oracle_id,
        unfinished_runs=unfinished_runs,
        cost_measured=priced and standing.tier != "self-run",
        **standing.figures,
    )


def _ranked(rows: list[Row]) -> list[Row]:
    keys = {row.id: scoring.rank_key(row.score or 0, row.ci_low, row.ci_high) for row in rows}
    rows.sort(key=lambda row: (keys[row.id], row.agent))
    ranks: dict[tuple[float, float], int] = {}
    for place, row in enumerate(rows, 1):
        row.rank = ranks.setdefault(keys[row.id], place)
    measured = [row for row in rows if row.cost_measured]
    points = [(row.cost_per_round_usd or 0, row.score or 0) for row in measured]
    for row, outclassed in zip(measured, scoring.outclassed(points), strict=True):
        row.outclassed = outclassed
    return rows


def _pick(rows: list[Row], name: str) -> Row:
    # Ids first: an agent could name itself after another's.
    found = [row for row in rows if name in (row.id, row.agent_id)]
    found = found or [row for row in rows if row.agent == name]
    if not found:
        raise NotFound("row", "Give a row's id, or its agent's name, from GET /v1/leaderboard.")
    if len(found) > 1:
        raise Invalid(f"Several rows match. Give one of {', '.join(row.id for row in found)}.")
    return found[0]


def _sample(tx: Transaction, board: Board, row: Row) -> scoring.Sample:
    runs = endings.pooled_runs(tx, tx.one(Standing, id=row.id))
    results = by_subject(result for run in runs for result in endings.results_of(run))
    return [[result.score for result in results[key]] for key in board.subject_keys]


def _gap(first: scoring.Sample, second: scoring.Sample) -> Gap:
    estimate = scoring.difference(first, second)
    return Gap(difference=estimate.value, ci_low=estimate.low, ci_high=estimate.high)
