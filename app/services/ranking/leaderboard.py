"""A board's ranked rows: all of them, or a page by cursor."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence

from pydantic import BaseModel, Field

from app.game import scoring
from app.services.errors import Invalid, NotFound
from app.services.limits import ESTABLISHED_ROUNDS, PAGE_SIZE
from app.services.outcomes import adoptions
from app.services.outcomes.figures import Figures
from app.services.paging import BadCursor
from app.services.ranking.boards import board_named
from app.services.records import storable
from app.services.referee import Referee
from app.store import queries, standing_queries
from app.store.standing_queries import Entry, League, Position, RankKey
from app.store.tables import Board, Tier
from app.store.transaction import Transaction

MAX_FORFEIT_RATE = 0.1  # above it, a row's cost says little of what its score costs
TIER_ORDER = ("hosted", "self-run", "imported")


class Row(Figures):
    rank: int = Field(description="Among the rows with the same tier and oracle.")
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
    provisional: bool = Field(
        description=f"Whether it has under {ESTABLISHED_ROUNDS} rounds, on a drawn board that is "
        "not sealed. It then ranks after the established rows."
    )
    latest_run: str
    cost_measured: bool = Field(description="False where the cost is the agent's own word.")
    outclassed: bool | None = Field(
        default=None,
        description="Whether a row that it ranks against scores better at its cost or less. Null "
        "unless its cost was measured, it won a round, and it played nine in ten to their end.",
    )


class Leaderboard(BaseModel):
    board: str
    oracle: str = Field(description="The oracle that new runs get.")
    ranking: str = Field(description="The `oracle` of the rows that new runs join.")
    rows: list[Row]
    total: int = Field(description="The rows on all pages.")
    next: str | None = Field(description="Send as `cursor` for the next page.")


class Cursor(BaseModel):
    """The last row of the page before. The next page follows it even if rows have moved since."""

    league: League
    position: Position


def read(
    referee: Referee, board_id: str, cursor: str | None = None, limit: int | None = None
) -> Leaderboard:
    """Every row, unless a cursor or a limit is given."""
    after = _decoded(cursor) if cursor else None
    if after:
        limit = limit or PAGE_SIZE
    with referee.reading() as tx:
        board = board_named(tx, board_id)
        ranking = adoptions.ranking_of(tx, board.id, referee.oracle_id)
        leagues = standing_queries.leagues(tx, board.id)
        leagues.sort(key=lambda league: _precedence(league, ranking))
        found: list[tuple[Entry, Row]] = []
        for league in leagues:
            if after and _precedence(league, ranking) < _precedence(after.league, ranking):
                continue
            where = []
            if after and league == after.league:
                where.append(standing_queries.listed_after(after.position))
            room = None if limit is None else limit + 1 - len(found)  # one more shows a next page
            entries = standing_queries.page(tx, league, *where, limit=room)
            rows = rows_of(tx, board, entries, consecutive_ranks(tx, entries))
            found += zip(entries, rows, strict=True)
        total = sum(standing_queries.count(tx, league) for league in leagues)
    shown = found[:limit]
    return Leaderboard(
        board=board.id,
        oracle=referee.oracle_id,
        ranking=ranking,
        rows=[row for _, row in shown],
        total=total,
        next=_cursor_at(shown[-1][0]) if len(found) > len(shown) else None,
    )


def row_named(tx: Transaction, board: Board, name: str) -> Row:
    """By its id, or its agent's id or name."""
    entries = standing_queries.named(tx, board.id, storable(name))
    if not entries:
        raise NotFound("row", "Give a row's id, or its agent's name, from GET /v1/leaderboard.")
    if len(entries) > 1:
        ids = ", ".join(entry.position.id for entry in entries)
        raise Invalid(f"Several rows match. Give one of {ids}.")
    (row,) = rows_of(tx, board, entries, scattered_ranks(tx, entries))
    return row


def consecutive_ranks(tx: Transaction, entries: Sequence[Entry]) -> dict[RankKey, int]:
    """For entries that follow one another in their league."""
    if not entries:
        return {}
    league, first = entries[0].league, entries[0].position
    before = standing_queries.count(tx, league, standing_queries.listed_before(first))
    ranks = scattered_ranks(tx, entries[:1])  # it may tie with some on the page before
    for number, entry in enumerate(entries, before + 1):
        ranks.setdefault(entry.position.key, number)
    return ranks


def scattered_ranks(tx: Transaction, entries: Sequence[Entry]) -> dict[RankKey, int]:
    """For a few entries from anywhere in one league. Each rank builds on the previous one."""
    ranks, rank = {}, 1
    uncounted: list[queries.Condition] = []
    for key in sorted({entry.position.key for entry in entries}):
        better = standing_queries.better_than(key)
        rank += standing_queries.count(tx, entries[0].league, better, *uncounted)
        ranks[key], uncounted = rank, [standing_queries.no_better_than(key)]
    return ranks


def rows_of(
    tx: Transaction, board: Board, entries: Sequence[Entry], ranks: dict[RankKey, int]
) -> list[Row]:
    """The entries are of one league."""
    rows = [_row(entry, ranks[entry.position.key]) for entry in entries]
    if not queries.is_revealed(tx, Board, board.id):
        for row in rows:
            row.keep_secrets()
    if contenders := [row for row in rows if _may_be_a_bargain(row)]:
        frontier = standing_queries.frontier(tx, entries[0].league)
        for row in contenders:
            row.outclassed = scoring.outclassed(
                row.cost_per_round_usd or 0, row.score or 0, frontier
            )
    return rows


def _row(entry: Entry, rank: int) -> Row:
    priced = entry.figures["cost_per_round_usd"] is not None
    return Row(
        **entry.figures,
        rank=rank,
        id=entry.position.id,
        tier=entry.league.tier,
        oracle=entry.league.oracle_id,
        agent_id=entry.agent_id,
        agent=entry.agent,
        model=entry.model,
        url=entry.url,
        runs=entry.runs,
        unfinished_runs=entry.unfinished_runs,
        provisional=entry.position.key.provisional,
        cost_measured=priced and entry.league.tier != "self-run",
    )


def _may_be_a_bargain(row: Row) -> bool:
    played_on = (row.forfeit_rate or 0) <= MAX_FORFEIT_RATE
    return row.cost_measured and played_on and bool(row.success_rate)


def _precedence(league: League, ranking: str) -> tuple[bool, int, str]:
    """The leagues that new runs join come first, and hosted models before the rest."""
    return league.oracle_id != ranking, TIER_ORDER.index(league.tier), league.oracle_id


def _cursor_at(entry: Entry) -> str:
    cursor = Cursor(league=entry.league, position=entry.position)
    return urlsafe_b64encode(cursor.model_dump_json().encode()).decode()


def _decoded(cursor: str) -> Cursor:
    try:
        decoded = Cursor.model_validate_json(urlsafe_b64decode(cursor))
    except ValueError:
        raise BadCursor from None
    text = decoded.position.name + decoded.position.id
    if storable(text) != text:
        raise BadCursor
    return decoded
