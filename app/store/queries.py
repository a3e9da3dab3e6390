"""What all queries share: the tables' short names, the rule for what is revealed, and paging."""

from collections.abc import Collection
from datetime import datetime
from functools import cache

import sqlalchemy as sa
from sqlmodel import SQLModel

from app.store import tables
from app.store.tables import Board, Run, Session, table_of
from app.store.transaction import Condition as Condition
from app.store.transaction import R, Transaction

agents = table_of(tables.Agent)
boards = table_of(tables.Board)
corrections = table_of(tables.Correction)
counters = table_of(tables.Counter)
disputes = table_of(tables.Dispute)
holds = table_of(tables.Hold)
members = table_of(tables.Member)
rescores = table_of(tables.Rescore)
reversals = table_of(tables.Reversal)
rulings = table_of(tables.StoredRuling)
runs = table_of(tables.Run)
sessions = table_of(tables.Session)
snapshots = table_of(tables.Snapshot)
standings = table_of(tables.Standing)
subjects = table_of(tables.StoredSubject)
turns = table_of(tables.Turn)

Position = tuple[datetime, str]  # of the last item of a page


@cache
def revealed(of: sa.Table) -> Condition:
    """The one rule for what may be shown.

    A practice session is revealed when it ends; a run, with its sessions, when it ends; and on a
    sealed board, not before the board closes.
    """
    board = ~boards.c.sealed | boards.c.closed_at.is_not(None)
    run = runs.c.ending.is_not(None) & runs.c.board_id.in_(sa.select(boards.c.id).where(board))
    in_revealed_run = sa.exists().where(runs.c.id == sessions.c.run_id, run).correlate(sessions)
    session = sessions.c.outcome.is_not(None) & (sessions.c.run_id.is_(None) | in_revealed_run)
    return {boards: board, runs: run, sessions: session}[of]


OPEN_PRACTICE = sessions.c.outcome.is_(None) & sessions.c.run_id.is_(None)
NOW = sa.bindparam("now", type_=runs.c.deadline.type)


def lapsed(by: datetime | sa.BindParameter[datetime]) -> Condition:
    """The rulings that are too old to reuse."""
    return rulings.c.lapses_at.is_not(None) & (rulings.c.lapses_at <= by)


def reversed_in(of: sa.FromClause, part: tables.Undone) -> Condition:
    """The rescores or corrections that a reversal has undone."""
    undone = reversals.c.dispute_id == of.c.dispute_id, reversals.c.undoes == part
    return sa.exists().where(*undone).correlate(of)


def is_revealed(tx: Transaction, model: type[Board | Run | Session], row_id: str) -> bool:
    return count(tx, model, table_of(model).c.id == row_id, revealed(table_of(model))) > 0


def page(
    tx: Transaction, model: type[R], after: Position | None, limit: int, *where: Condition
) -> list[R]:
    """Newest first."""
    table = table_of(model)
    order = (table.c.created_at, table.c.id)
    query = table.select().where(*where).order_by(*(column.desc() for column in order))
    if after:
        query = query.where(sa.tuple_(*order) < after)
    return tx.select(model, query.limit(limit))


def count(tx: Transaction, model: type[SQLModel], *where: Condition) -> int:
    query = sa.select(sa.func.count()).select_from(table_of(model)).where(*where)
    return int(tx.execute(query).scalar_one())


def matching(model: type[SQLModel], **values: object) -> list[Condition]:
    """Conditions for `page`; a value of None matches everything."""
    columns = table_of(model).c
    return [columns[name] == value for name, value in values.items() if value is not None]


def snapshot_states(tx: Transaction, hashes: Collection[str]) -> dict[str, str | None]:
    """Which of these snapshots are stored, each with the reason it is withheld, if it is."""
    columns = (snapshots.c.sha256, snapshots.c.withheld_reason)
    found = tx.execute(sa.select(*columns).where(snapshots.c.sha256.in_(hashes)))
    return {row.sha256: row.withheld_reason for row in found}
