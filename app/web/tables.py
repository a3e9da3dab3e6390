"""A leaderboard as pages show it: a table for each set of rows that rank against each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil
from typing import Literal

from pydantic import BaseModel, Field

from app.services.ranking.leaderboard import Leaderboard, Row

ROWS_A_PAGE = 25
TABLES_A_PAGE = 6
MAX_SEARCH_LENGTH = 1000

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
    """What a reader has asked of a board's page."""

    sort: Column = "rank"
    order: Literal["asc", "desc"] = "asc"
    q: str = Field(default="", max_length=MAX_SEARCH_LENGTH)  # in an agent's or a model's name
    table: str = ""  # only this one
    page: int = Field(default=1, ge=1)
    a: str = ""  # this and `b` are the rows to compare
    b: str = ""


@dataclass(frozen=True)
class Table:
    id: str
    tier: str
    oracle: str
    ranked: Sequence[Row]  # all of them, best first
    rows: Sequence[Row]  # those on this page
    page: int
    pages: int


def tables(ranking: Leaderboard, choice: Choice, size: int = ROWS_A_PAGE) -> list[Table]:
    """Those that new runs join come first, then the imported, and then those of other oracles."""
    found = []
    for (tier, oracle), group in groupby(ranking.rows, lambda row: (row.tier, row.oracle)):
        table_id, ranked = f"{tier}-{oracle}", list(group)
        matching = _chosen(ranked, choice)
        if matching and choice.table in ("", table_id):
            pages = ceil(len(matching) / size)
            page = min(choice.page, pages)
            shown = matching[(page - 1) * size : page * size]
            found.append(Table(table_id, tier, oracle, ranked, shown, page, pages))
    return sorted(found, key=lambda each: (each.oracle != ranking.ranking, each.tier != "imported"))


def _chosen(rows: list[Row], choice: Choice) -> list[Row]:
    """Searched and sorted. Rows that lack the figure come last, whichever the order."""

    def key(row: Row) -> str | float:
        value: str | float = getattr(row, choice.sort)
        return value.casefold() if isinstance(value, str) else value

    for word in choice.q.casefold().split():
        rows = [row for row in rows if word in f"{row.agent} {row.model or ''}".casefold()]
    known = [row for row in rows if getattr(row, choice.sort) is not None]
    unknown = [row for row in rows if getattr(row, choice.sort) is None]
    return sorted(known, key=key, reverse=choice.order == "desc") + unknown
