"""A leaderboard as pages show it: a table for each set of rows that rank against each other."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import ceil
from typing import Literal

from pydantic import BaseModel, Field

from app.services.limits import MAX_SEARCH_LENGTH
from app.services.outcomes import adoptions
from app.services.ranking import leaderboard
from app.services.ranking.boards import board_named
from app.services.ranking.leaderboard import Row
from app.services.records import storable
from app.services.referee import Referee
from app.store import standing_queries
from app.store.standing_queries import League
from app.store.tables import Board, StoredOracle, Tier
from app.store.transaction import Transaction

ROWS_A_PAGE = 25
TABLES_A_PAGE = 6

Column = Literal[
    "rank",
    "agent",
    "score",
    "success_rate",
    "format_compliance",
    "cost_per_round_usd",
    "seconds_per_round",
    "runs",
]


class Choice(BaseModel):
    """What a reader has asked of a board's tables."""

    sort: Column = "rank"
    order: Literal["asc", "desc"] = "asc"
    q: str = Field(default="", max_length=MAX_SEARCH_LENGTH)  # in an agent's or a model's name
    table: str = ""  # only this one
    page: int = Field(default=1, ge=1)

    @property
    def words(self) -> list[str]:
        return storable(self.q).casefold().split()

    @property
    def in_rank_order(self) -> bool:
        return (self.sort, self.order) == ("rank", "asc") and not self.words


@dataclass(frozen=True)
class Table:
    league: League
    current: bool  # whether new runs join it
    embedded: bool  # whether its oracle is the embedded model
    models: Sequence[str]  # its oracle's
    size: int  # its rows, or those that a search found
    rows: Sequence[Row] = ()  # those on this page
    page: int = 1
    pages: int = 1
    frontier: Sequence[tuple[float, float]] = ()  # of cost and score, if costs were measured

    @property
    def id(self) -> str:
        return _id_of(self.league)

    @property
    def tier(self) -> Tier:
        return self.league.tier

    @property
    def oracle(self) -> str:
        return self.league.oracle_id


@dataclass(frozen=True)
class Tables:
    shown: list[Table] = field(default_factory=list)
    more: list[Table] = field(default_factory=list)  # without their rows


@dataclass(frozen=True)
class Placing:
    """A row, and where on its board's page it is."""

    row: Row
    table: Table
    page: int


def top(referee: Referee, board_id: str, rows: int, tables: int) -> Tables:
    """The leading rows of a board's first tables."""
    return browse(referee, board_id, Choice(), rows, tables)


def browse(
    referee: Referee,
    board_id: str,
    choice: Choice,
    rows: int = ROWS_A_PAGE,
    tables: int = TABLES_A_PAGE,
) -> Tables:
    """Those that new runs join come first, then the imported, and then those of other oracles."""
    with referee.reading() as tx:
        board = board_named(tx, board_id)
        ranking = adoptions.ranking_of(tx, board.id, referee.oracle_id)
        leagues = standing_queries.leagues(tx, board.id)
        chosen = [league for league in leagues if choice.table in ("", _id_of(league))]
        found = [_table(tx, league, ranking, choice.words) for league in chosen]
        found = [table for table in found if table.size]
        found.sort(key=_precedence)
        shown = [_with_rows(tx, board, table, choice, rows) for table in found[:tables]]
        return Tables(shown, more=found[tables:])


def placing(referee: Referee, board_id: str, row_id: str) -> Placing | None:
    """None if there is no such row, as before an agent's first run ends."""
    with referee.reading() as tx:
        board = board_named(tx, board_id)
        entries = standing_queries.named(tx, board.id, storable(row_id))
        if [entry.position.id for entry in entries] != [row_id]:
            return None
        league, position = entries[0].league, entries[0].position
        (row,) = leaderboard.rows_of(tx, board, entries, leaderboard.scattered_ranks(tx, entries))
        table = _table(tx, league, adoptions.ranking_of(tx, board.id, referee.oracle_id))
        before = standing_queries.count(tx, league, standing_queries.listed_before(position))
        return Placing(row, table, page=before // ROWS_A_PAGE + 1)


def _id_of(league: League) -> str:
    return f"{league.tier}-{league.oracle_id}"


def _precedence(table: Table) -> tuple[bool, bool, int]:
    return not table.current, table.tier != "imported", leaderboard.TIER_ORDER.index(table.tier)


def _table(tx: Transaction, league: League, ranking: str, words: Sequence[str] = ()) -> Table:
    oracle = tx.one(StoredOracle, id=league.oracle_id).description
    return Table(
        league=league,
        current=league.oracle_id == ranking,
        embedded=oracle.get("embedded", False),
        models=list(dict.fromkeys(oracle["models"].values())),
        size=standing_queries.count(tx, league, *standing_queries.containing(words)),
    )


def _with_rows(tx: Transaction, board: Board, table: Table, choice: Choice, size: int) -> Table:
    pages = ceil(table.size / size)
    page = min(choice.page, pages)
    entries = standing_queries.page(
        tx,
        table.league,
        *standing_queries.containing(choice.words),
        limit=size,
        skip=(page - 1) * size,
        sort=choice.sort,
        descending=choice.order == "desc",
    )
    if choice.in_rank_order:
        ranks = leaderboard.consecutive_ranks(tx, entries)
    else:
        ranks = leaderboard.scattered_ranks(tx, entries)
    rows = leaderboard.rows_of(tx, board, entries, ranks)
    measured = any(row.cost_measured for row in rows)
    frontier = standing_queries.frontier(tx, table.league) if measured else []
    return replace(table, rows=rows, page=page, pages=pages, frontier=frontier)
