"""Reading and writing rows by equality, which is nearly all that the services need.

Each statement is built once and reused.
"""

import secrets
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from functools import cache
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from app.store.rows import Row

R = TypeVar("R", bound=Row)
S = TypeVar("S", bound=Row)
Key = str | int | date
Condition = sa.ColumnElement[bool]

IDS_A_QUERY = 5000  # both databases cap the parameters of a statement


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(12)}"


class Transaction:
    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        self.execute = connection.execute
        self.dialect = connection.dialect.name

    def find(self, model: type[R], /, *, lock: bool = False, **where: Key) -> R | None:
        """With `lock`, other writers of the row wait until this transaction ends."""
        found = self.execute(_select(model.table, tuple(where), lock), where).first()
        return None if found is None else _row(model, found)

    def one(self, model: type[R], /, *, lock: bool = False, **where: Key) -> R:
        """A row that must exist, such as the target of a foreign key."""
        return _row(model, self.execute(_select(model.table, tuple(where), lock), where).one())

    def all(self, model: type[R], /, *, lock: bool = False, **where: Key) -> list[R]:
        """In the order of the primary key."""
        found = self.execute(_select(model.table, tuple(where), lock), where)
        return [_row(model, each) for each in found]

    def select(self, model: type[R], query: sa.Executable) -> list[R]:
        return [_row(model, each) for each in self.execute(query)]

    def pairs(self, one: type[R], other: type[S], *where: Condition) -> list[tuple[R, S]]:
        """Joined by their foreign key."""
        found = self.execute(one.table.join(other.table).select().where(*where))
        width = len(one.table.c)
        return [(_row(one, each[:width]), _row(other, each[width:])) for each in found]

    def among(self, model: type[R], column: str, values: Collection[Key]) -> list[R]:
        table, listed = model.table, list(values)
        parts = (listed[at : at + IDS_A_QUERY] for at in range(0, len(listed), IDS_A_QUERY))
        queries = (table.select().where(table.c[column].in_(part)) for part in parts)
        return [row for query in queries for row in self.select(model, query)]

    def add(self, row: R) -> R:
        self.execute(_insert(row.table), vars(row))
        return row

    def add_if_new(self, row: Row) -> bool:
        """False if a unique constraint is already met by another row: the first writer wins."""
        return self.execute(_insert_if_new(row.table, self.dialect), vars(row)).rowcount == 1

    def add_missing(self, rows: Sequence[R]) -> None:
        if rows:
            self.execute(_insert_if_new(rows[0].table, self.dialect), [vars(row) for row in rows])

    def accumulate(self, row: R, *amounts: str) -> R:
        """Adds the row or, if its key is there, its named amounts to that one's. Gives the sums."""
        statement = _accumulate(row.table, self.dialect, amounts)
        return _row(type(row), self.execute(statement, vars(row)).one())

    def update(self, old: R, new: R) -> R:
        """Writes only what differs, so that it undoes no other writer's change."""
        before = vars(old)
        if changes := {name: value for name, value in vars(new).items() if value != before[name]}:
            self.execute(_update(old.table), _key_of(old) | changes)
        return new

    def remove(self, row: Row) -> None:
        self.execute(row.table.delete().where(*_has_key(row.table)), _key_of(row))


def _row(model: type[R], values: Iterable[object]) -> R:
    """Without a frozen dataclass's `__init__`, which is slow."""
    row = object.__new__(model)
    vars(row).update(zip(model.__dataclass_fields__, values, strict=True))
    return row


def _key_of(row: Row) -> dict[str, Key]:
    return {f"key_{column.name}": getattr(row, column.name) for column in row.table.primary_key}


def _has_key(table: sa.Table) -> list[Any]:
    return [column == sa.bindparam(f"key_{column.name}") for column in table.primary_key]


def _upsert(table: sa.Table, dialect: str) -> postgresql.Insert | sqlite.Insert:
    return (sqlite.insert if dialect == "sqlite" else postgresql.insert)(table)


@cache
def _select(table: sa.Table, names: tuple[str, ...], lock: bool) -> sa.Executable:
    equal = (table.c[name] == sa.bindparam(name) for name in names)
    query = table.select().where(*equal).order_by(*table.primary_key)
    # FOR NO KEY UPDATE lets others add rows that point here. SQLite has one writer anyway.
    return query.with_for_update(key_share=True) if lock else query


@cache
def _insert(table: sa.Table) -> sa.Executable:
    return table.insert()


@cache
def _insert_if_new(table: sa.Table, dialect: str) -> sa.Executable:
    insert = _upsert(table, dialect).on_conflict_do_nothing()
    return insert.execution_options(preserve_rowcount=True)


@cache
def _accumulate(table: sa.Table, dialect: str, names: tuple[str, ...]) -> sa.Executable:
    insert = _upsert(table, dialect)
    sums = {name: table.c[name] + insert.excluded[name] for name in names}
    upsert = insert.on_conflict_do_update(index_elements=table.primary_key, set_=sums)
    return upsert.returning(table)


@cache
def _update(table: sa.Table) -> sa.Executable:
    return table.update().where(*_has_key(table))
