"""Reading and writing rows by equality, which is nearly all that the services need.

Each statement is built once and reused. No ORM session tracks the rows, since that would more than
double the cost of a turn: a change is written where the code says `changing`.
"""

import secrets
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from functools import cache
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Mapper, class_mapper
from sqlmodel import SQLModel

from app.store.tables import table_of

R = TypeVar("R", bound=SQLModel)
S = TypeVar("S", bound=SQLModel)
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
        found = self.execute(_select(table_of(model), tuple(where), lock), where).first()
        return None if found is None else _row(model, found)

    def one(self, model: type[R], /, *, lock: bool = False, **where: Key) -> R:
        """A row that must exist, such as the target of a foreign key."""
        return _row(model, self.execute(_select(table_of(model), tuple(where), lock), where).one())

    def all(self, model: type[R], /, *, lock: bool = False, **where: Key) -> list[R]:
        """In the order of the primary key."""
        found = self.execute(_select(table_of(model), tuple(where), lock), where)
        return [_row(model, each) for each in found]

    def select(
        self, model: type[R], query: sa.Executable, parameters: Mapping[str, object] | None = None
    ) -> list[R]:
        return [_row(model, each) for each in self.execute(query, parameters)]

    def pairs(self, one: type[R], other: type[S], *where: Condition) -> list[tuple[R, S]]:
        """Joined by their foreign key."""
        found = self.execute(table_of(one).join(table_of(other)).select().where(*where))
        width = len(table_of(one).c)
        return [(_row(one, each[:width]), _row(other, each[width:])) for each in found]

    def among(self, model: type[R], column: str, values: Collection[Key]) -> list[R]:
        table, listed = table_of(model), list(values)
        parts = (listed[at : at + IDS_A_QUERY] for at in range(0, len(listed), IDS_A_QUERY))
        queries = (table.select().where(table.c[column].in_(part)) for part in parts)
        return [row for query in queries for row in self.select(model, query)]

    def add(self, row: R) -> R:
        self.execute(_insert(table_of(type(row))), _values(row))
        return row

    def add_if_new(self, row: SQLModel) -> bool:
        """False if a unique constraint is already met by another row: the first writer wins."""
        return (
            self.execute(_insert_if_new(table_of(type(row)), self.dialect), _values(row)).rowcount
            == 1
        )

    def add_missing(self, rows: Sequence[R]) -> None:
        if rows:
            self.execute(
                _insert_if_new(table_of(type(rows[0])), self.dialect),
                [_values(row) for row in rows],
            )

    def accumulate(self, row: R, *amounts: str) -> R:
        """Adds the row or, if its key is there, its named amounts to that one's. Gives the sums."""
        statement = _accumulate(table_of(type(row)), self.dialect, amounts)
        return _row(type(row), self.execute(statement, _values(row)).one())

    @contextmanager
    def changing(self, row: SQLModel) -> Iterator[None]:
        """Writes the fields that the block assigns. It undoes no other writer's change."""
        before, key = _values(row), _key_of(row)
        yield
        if changes := {name: new for name, new in _values(row).items() if new != before[name]}:
            self.execute(_update(table_of(type(row))), key | changes)

    def update(self, row: SQLModel, fields: Mapping[str, object]) -> None:
        """For a request that names the fields to change."""
        with self.changing(row):
            row.sqlmodel_update(dict(fields))

    def remove(self, row: SQLModel) -> None:
        self.execute(
            table_of(type(row)).delete().where(*_has_key(table_of(type(row)))), _key_of(row)
        )


def _row(model: type[R], values: Iterable[object]) -> R:
    """Made as the ORM makes a row that it loads: the constructor is several times slower."""
    row: R = _mapper(model).class_manager.new_instance()
    vars(row).update(zip(_columns(model), values, strict=True))
    return row


def _values(row: SQLModel) -> dict[str, Any]:
    held = vars(row)
    return {name: held[name] for name in _columns(type(row))}


@cache
def _columns(model: type[SQLModel]) -> list[str]:
    return table_of(model).c.keys()


@cache
def _mapper(model: type[SQLModel]) -> Mapper[Any]:
    return class_mapper(model)


def _key_of(row: SQLModel) -> dict[str, Key]:
    return {
        f"key_{column.name}": getattr(row, column.name)
        for column in table_of(type(row)).primary_key
    }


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
