"""The queries of leaderboards. The database orders and counts, so a page reads only its rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.store.queries import Condition, agents, runs, standings
from app.store.tables import Json, Run, Standing, StoredTally, Tier, table_of
from app.store.transaction import Transaction

tallies = table_of(StoredTally)


class League(NamedTuple):
    """The standings that rank against each other."""

    board_id: str
    oracle_id: str
    tier: Tier


class RankKey(NamedTuple):
    """Lower is better, and equal keys share a rank."""

    provisional: bool
    rank_by: float
    tie_break: float


class Position(NamedTuple):
    """Where a standing is listed in its league. No two have the same."""

    key: RankKey
    name: str
    id: str


class Entry(NamedTuple):
    """A standing, with all that its row shows."""

    league: League
    position: Position
    runs: int
    unfinished_runs: int
    figures: Json
    agent_id: str
    agent: str
    model: str | None
    url: str | None


_KEY = standings.c.provisional, standings.c.rank_by, standings.c.tie_break
_RANK_ORDER = *_KEY, standings.c.name, standings.c.id
_LEAGUE = standings.c.board_id, standings.c.oracle_id, standings.c.tier
_IN_LEAGUE = [column == sa.bindparam(column.name) for column in _LEAGUE]
_COUNT = sa.select(sa.func.count()).select_from(standings).where(*_IN_LEAGUE)
_IDS = sa.select(standings.c.id).where(*_IN_LEAGUE)
_UNFINISHED = sa.select(sa.func.count()).where(
    runs.c.ending.is_(None),
    runs.c.board_id == standings.c.board_id,
    runs.c.agent_id == standings.c.agent_id,
    runs.c.ranking == standings.c.oracle_id,
    runs.c.tier == standings.c.tier,
)
_ENTRIES = sa.select(
    *_LEAGUE,
    *_RANK_ORDER,
    standings.c.runs,
    _UNFINISHED.scalar_subquery().label("unfinished_runs"),
    tallies.c.figures,
    standings.c.agent_id,
    agents.c.name.label("agent"),
    agents.c.model,
    agents.c.url,
).select_from(standings.join(agents).join(tallies))


def leagues(tx: Transaction, board_id: str) -> list[League]:
    """Each is found by a step along the index, which is quicker than grouping every standing."""
    on_board = sa.select(*_LEAGUE).where(standings.c.board_id == board_id)
    first = on_board.order_by(*_LEAGUE).limit(1)
    found: list[League] = []
    row = tx.execute(first).first()
    while row:
        found.append(League(*row))
        same_oracle = standings.c.oracle_id == row.oracle_id, standings.c.tier > row.tier
        row = (
            tx.execute(first.where(*same_oracle)).first()
            or tx.execute(first.where(standings.c.oracle_id > row.oracle_id)).first()
        )
    return found


def count(tx: Transaction, league: League, *where: Condition) -> int:
    return int(tx.execute(_COUNT.where(*where), league._asdict()).scalar_one())


def better_than(key: RankKey) -> Condition:
    return sa.tuple_(*_KEY) < key


def no_better_than(key: RankKey) -> Condition:
    return sa.tuple_(*_KEY) >= key


def listed_before(position: Position) -> Condition:
    return sa.tuple_(*_RANK_ORDER) < (*position.key, position.name, position.id)


def listed_after(position: Position) -> Condition:
    return sa.tuple_(*_RANK_ORDER) > (*position.key, position.name, position.id)


def containing(words: Sequence[str]) -> list[Condition]:
    return [standings.c.search_text.contains(word, autoescape=True) for word in words]


def page(
    tx: Transaction,
    league: League,
    *where: Condition,
    limit: int | None,
    skip: int = 0,
    sort: str = "rank",
    descending: bool = False,
) -> list[Entry]:
    """Standings that lack the figure come last, whichever the order. Ties are in rank order."""
    order: list[Any]
    if sort == "rank":
        order = [column.desc() if descending else column for column in _RANK_ORDER]
    else:
        column = standings.c["name" if sort == "agent" else sort]
        order = [(column.desc() if descending else column.asc()).nulls_last(), *_RANK_ORDER]
    # The ids first, so that what is skipped is not joined.
    ids = _IDS.where(*where).order_by(*order).offset(skip).limit(limit).correlate(None)
    query = _ENTRIES.where(standings.c.id.in_(ids)).order_by(*order)
    return [_entry(row) for row in tx.execute(query, league._asdict())]


def named(tx: Transaction, board_id: str, name: str) -> list[Entry]:
    """By a standing's id, or its agent's; only then by name, as an agent can choose any."""
    for which in (standings.c.id == name, standings.c.agent_id == name):
        if found := _entries(tx, board_id, which):
            return found
    return _entries(tx, board_id, standings.c.name == name.casefold(), agents.c.name == name)


def frontier(tx: Transaction, league: League) -> list[tuple[float, float]]:
    """Each (cost, score) that nothing at that cost or less betters, from the cheapest."""
    cost, score = standings.c.cost_per_round_usd, standings.c.score
    priced = sa.select(cost, score).where(*_IN_LEAGUE, cost.is_not(None))
    cheapest = query = priced.order_by(cost, score).limit(1)
    found = []
    while step := tx.execute(query, league._asdict()).first():
        found.append((step.cost_per_round_usd, step.score))
        query = cheapest.where(cost > step.cost_per_round_usd, score < step.score)
    return found


def remove(tx: Transaction, standing_id: str) -> None:
    tx.execute(tallies.delete().where(tallies.c.standing_id == standing_id))
    tx.execute(standings.delete().where(standings.c.id == standing_id))


def pooled_in(standing: Standing) -> list[Condition]:
    """The conditions that its runs meet."""
    return _pooled(League(standing.board_id, standing.oracle_id, standing.tier), standing.agent_id)


def runs_pooled_with(tx: Transaction, run: Run) -> list[Run]:
    """Oldest first."""
    where = _pooled(League(run.board_id, run.ranking, run.tier), run.agent_id)
    return tx.select(Run, runs.select().where(*where).order_by(runs.c.created_at))


def _pooled(league: League, agent_id: str) -> list[Condition]:
    return [
        runs.c.board_id == league.board_id,
        runs.c.ranking == league.oracle_id,
        runs.c.tier == league.tier,
        runs.c.agent_id == agent_id,
        runs.c.ending.is_not(None),
        runs.c.void_reason.is_(None),
    ]


def _entries(tx: Transaction, board_id: str, *where: Condition) -> list[Entry]:
    query = _ENTRIES.where(standings.c.board_id == board_id, *where).order_by(standings.c.id)
    return [_entry(row) for row in tx.execute(query)]


def _entry(row: sa.Row[*tuple[Any, ...]]) -> Entry:
    return Entry(
        league=League(row.board_id, row.oracle_id, row.tier),
        position=Position(RankKey(row.provisional, row.rank_by, row.tie_break), row.name, row.id),
        runs=row.runs,
        unfinished_runs=row.unfinished_runs,
        figures=row.figures,
        agent_id=row.agent_id,
        agent=row.agent,
        model=row.model,
        url=row.url,
    )
