"""Ranked rows, and the comparison of two."""

from collections import Counter, defaultdict

from pydantic import BaseModel, Field

from app.game import scoring
from app.services.errors import Invalid, NotFound
from app.services.outcomes import adoptions, results
from app.services.outcomes.figures import Figures, Result, by_subject, sample, without_referee_costs
from app.services.ranking import draws
from app.services.ranking.boards import board_named
from app.services.records import load_subjects, variant_of
from app.services.referee import Referee
from app.store import queries, ranking_queries
from app.store.tables import Agent, Board, Standing, Tier
from app.store.transaction import Transaction
from subjects.subject import Subject

MAX_FORFEIT_RATE = 0.1  # above it, a row's cost says little of what its score costs
TIER_ORDER = ("hosted", "self-run", "imported")


class Row(Figures):
    rank: int = Field(default=0, description="Among the rows with the same tier and oracle.")
    id: str
    agent: str = Field(description="Its name.")
    agent_id: str
    model: str | None
    url: str | None
    tier: Tier
    oracle: str = Field(description="The first of the oracles that rank together.")
    runs: int = Field(description="Finished runs, all pooled.")
    unfinished_runs: int = Field(description="Started, and pooled once they end.")
    rounds: int
    latest_run: str
    cost_measured: bool = Field(description="False where the cost is the agent's own word.")
    outclassed: bool | None = Field(
        default=None,
        description="Whether a row that it ranks against is both cheaper and better. "
        "Null unless its cost was measured, and it played nine rounds in ten to their end.",
    )


class Leaderboard(BaseModel):
    board: str
    oracle: str = Field(description="The oracle that new runs get.")
    ranking: str = Field(description="The `oracle` of the rows that new runs join.")
    rows: list[Row]


class Gap(BaseModel):
    """`a`'s score minus `b`'s: below zero, `a` did better."""

    difference: float
    ci_low: float | None
    ci_high: float | None


class SubjectGap(Gap):
    name: str
    variant: str = Field(description="Tells subjects of one name apart.")
    a: float
    b: float


class Comparison(Gap):
    board: str
    a: Row
    b: Row
    comparable: bool = Field(description="Whether the rows share a tier and an oracle.")
    distinguishable: bool
    verdict: str
    subjects: list[SubjectGap] | None = Field(
        description="Null on a sealed, drawn or unlisted board."
    )


def read(referee: Referee, board_id: str) -> Leaderboard:
    with referee.reading() as tx:
        board = board_named(tx, board_id)
        ranking = adoptions.ranking_of(tx, board.id, referee.oracle_id)
        rows = _rows(tx, board, ranking)
    return Leaderboard(board=board.id, oracle=referee.oracle_id, ranking=ranking, rows=rows)


def compare(referee: Referee, board_id: str, a: str, b: str) -> Comparison:
    """`a` and `b` each name a row by its id, or by its agent's id or name."""
    with referee.reading() as tx:
        board = board_named(tx, board_id)
        rows = _rows(tx, board, referee.oracle_id)
        first, second = _pick(rows, a), _pick(rows, b)
        ours, theirs = _counted(tx, first), _counted(tx, second)
        subjects = None
        if board.draw:
            gap = _gap(sample(board, ours), sample(board, theirs))
        else:
            pairs = _paired(draws.subject_keys(tx, board), ours, theirs)
            gap = _gap(*zip(*pairs.values(), strict=True))
            if board.listed and queries.is_revealed(tx, Board, board.id):
                loaded = load_subjects(tx, pairs)
                subjects = [_subject_gap(loaded[key], *pair) for key, pair in pairs.items()]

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
    return Comparison(
        **dict(gap),
        board=board.id,
        a=first,
        b=second,
        comparable=comparable,
        distinguishable=distinguishable,
        verdict=verdict,
        subjects=subjects,
    )


def _rows(tx: Transaction, board: Board, ranking: str) -> list[Row]:
    """Those of `ranking` come first, the higher tier before the lower."""
    revealed = queries.is_revealed(tx, Board, board.id)
    unfinished = Counter(
        results.row_id(run) for run in ranking_queries.unfinished_runs(tx, board.id)
    )
    groups = defaultdict(list)
    for standing, agent in ranking_queries.standings_of(tx, board.id):
        row = _row(standing, agent, unfinished[standing.id])
        if not revealed:
            row.costs_usd = without_referee_costs(row)
        groups[row.oracle != ranking, TIER_ORDER.index(row.tier), row.oracle].append(row)
    return [row for _, group in sorted(groups.items()) for row in _ranked(board, group)]


def _row(standing: Standing, agent: Agent, unfinished_runs: int) -> Row:
    priced = standing.figures["cost_per_round_usd"] is not None
    return Row(
        id=standing.id,
        tier=standing.tier,
        agent_id=agent.id,
        model=agent.model,
        url=agent.url,
        agent=agent.name,
        oracle=standing.oracle_id,
        unfinished_runs=unfinished_runs,
        cost_measured=priced and standing.tier != "self-run",
        **standing.figures,
    )


def _ranked(board: Board, rows: list[Row]) -> list[Row]:
    def key(row: Row) -> tuple[float, float]:
        if board.draw:
            return scoring.drawn_rank_key(row.score or 0, row.ci_high, row.rounds)
        return scoring.rank_key(row.score or 0, row.ci_low, row.ci_high)

    rows.sort(key=lambda row: (key(row), row.agent))
    ranks: dict[tuple[float, float], int] = {}
    for place, row in enumerate(rows, 1):
        row.rank = ranks.setdefault(key(row), place)
    measured = [r for r in rows if r.cost_measured and (r.forfeit_rate or 0) <= MAX_FORFEIT_RATE]
    points = [(row.cost_per_round_usd or 0, row.score or 0) for row in measured]
    for row, outclassed in zip(measured, scoring.outclassed(points), strict=True):
        row.outclassed = outclassed
    return rows


def _pick(rows: list[Row], name: str) -> Row:
    # Ids first: an agent could name itself after another's.
    named = [row for row in rows if name in (row.id, row.agent_id)]
    named = named or [row for row in rows if row.agent == name]
    if not named:
        raise NotFound("row", "Give a row's id, or its agent's name, from GET /v1/leaderboard.")
    if len(named) > 1:
        raise Invalid(f"Several rows match. Give one of {', '.join(row.id for row in named)}.")
    return named[0]


def _counted(tx: Transaction, row: Row) -> list[Result]:
    runs = results.pooled_runs(tx, tx.one(Standing, id=row.id))
    return [each for run in runs for each in results.results_of(tx, run) if not each.excluded]


def _paired(
    keys: list[str], ours: list[Result], theirs: list[Result]
) -> dict[str, tuple[list[int], list[int]]]:
    """Both rows' scores on each subject that counts for both."""
    a, b = by_subject(ours), by_subject(theirs)
    shared = [key for key in keys if key in a and key in b]
    if not shared:
        raise Invalid("After appeals, no subject counts for both of these rows.")
    return {key: ([r.score for r in a[key]], [r.score for r in b[key]]) for key in shared}


def _subject_gap(subject: Subject, a: list[int], b: list[int]) -> SubjectGap:
    return SubjectGap(
        **dict(_gap([a], [b])),
        name=subject.name,
        variant=variant_of(subject),
        a=scoring.mean([a]),
        b=scoring.mean([b]),
    )


def _gap(first: scoring.Sample, second: scoring.Sample) -> Gap:
    estimate = scoring.difference(first, second)
    return Gap(difference=estimate.value, ci_low=estimate.low, ci_high=estimate.high)
