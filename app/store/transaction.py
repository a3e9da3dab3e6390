"""Reading and writing rows by equality, which is nearly all that the services need.

Each statement is built once and reused, and rows come back as read-only tuples with their table's
attributes. ORM sessions would more than double the cost of a turn.
"""

import secrets
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar, cast

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from app.store.tables import Table

Row = TypeVar("Row", bound=Table)

IDS_A_QUERY = 5000  # both databases cap the parameters of a statement


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(12)}"


def table_of(model: type[Table]) -> sa.Table:
    return Table.metadata.tables[str(model.__tablename__)]


def columns(row: Table) -> dict[str, Any]:
    return cast(sa.Row[Any], row)._asdict()


class Transaction:
    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        self.execute = connection.execute

    def find(self, model: type[Row], /, *, lock: bool = False, **where: Any) -> Row | None:
        """With `lock`, other writers of the row wait until this transaction ends."""
        return cast(Row | None, self.execute(_select(model, tuple(where), lock), where).first())

    def one(self, model: type[Row], /, *, lock: bool = False, **where: Any) -> Row:
        """A row that must exist, such as the target of a foreign key."""
        return cast(Row, self.execute(_select(model, tuple(where), lock), where).one())

    def all(self, model: type[Row], /, *, lock: bool = False, **where: Any) -> Sequence[Row]:
        """In the order of the primary key."""
        return cast(Sequence[Row], self.execute(_select(model, tuple(where), lock), where).all())

    def among(self, model: type[Row], column: str, values: Collection[Any]) -> list[Row]:
        table, listed = table_of(model), list(values)
        return [
            cast(Row, row)
            for start in range(0, len(listed), IDS_A_QUERY)
            for row in self.execute(
                table.select().where(table.c[column].in_(listed[start : start + IDS_A_QUERY]))
            )
        ]

    def add(self, model: type[Table], /, **values: Any) -> None:
        self.execute(_insert(model), values)

    def add_all(self, model: type[Table], rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            self.execute(_insert(model), rows)

    def add_if_new(self, model: type[Table], /, **values: Any) -> bool:
        """False if a unique constraint is already met by another row: the first writer wins."""
        statement = _insert_if_new(model, self.connection.dialect.name)
        return self.execute(statement, values).first() is not None

    def accumulate(self, model: type[Row], key: Mapping[str, Any], **amounts: float) -> Row:
        """Adds to the columns of the row with this primary key, making it if need be."""
        statement = _accumulate(model, self.connection.dialect.name, tuple(amounts))
        return cast(Row, self.execute(statement, {**key, **amounts}).one())

    def change(self, model: type[Table], where: Mapping[str, Any], /, **values: Any) -> None:
        conditions = {f"where_{name}": value for name, value in where.items()}
        self.execute(_update(model, tuple(where)), conditions | values)

    def remove(self, model: type[Table], **where: Any) -> None:
        self.execute(table_of(model).delete().filter_by(**where))


def _equal(table: sa.Table, names: tuple[str, ...], prefix: str = "") -> list[Any]:
    return [table.c[name] == sa.bindparam(prefix + name) for name in names]


def _upsert(model: type[Table], dialect: str) -> postgresql.Insert | sqlite.Insert:
    return (sqlite.insert if dialect == "sqlite" else postgresql.insert)(table_of(model))


@cache
def _select(model: type[Table], names: tuple[str, ...], lock: bool) -> sa.Executable:
    table = table_of(model)
    query = table.select().where(*_equal(table, names)).order_by(*table.primary_key)
    # FOR NO KEY UPDATE lets others add rows that point here. SQLite has one writer anyway.
    return query.with_for_update(key_share=True) if lock else query


@cache
def _insert(model: type[Table]) -> sa.Executable:
    return table_of(model).insert()


@cache
def _insert_if_new(model: type[Table], dialect: str) -> sa.Executable:
    return _upsert(model, dialect).on_conflict_do_nothing().returning(*table_of(model).primary_key)


@cache
def _accumulate(model: type[Table], dialect: str, names: tuple[str, ...]) -> sa.Executable:
    table, insert = table_of(model), _upsert(model, dialect)
    sums = {name: table.c[name] + insert.excluded[name] for name in names}
    return insert.on_conflict_do_update(index_elements=table.primary_key, set_=sums).returning(
        table
    )


@cache
def _update(model: type[Table], names: tuple[str, ...]) -> sa.Executable:
    table = table_of(model)
    return table.update().where(*_equal(table, names, "where_"))
