"""A frozen dataclass that is also a table. An ORM would more than double the cost of a turn."""

from collections.abc import Iterable
from dataclasses import MISSING, Field, dataclass, field, fields
from datetime import date, datetime
from types import NoneType, UnionType
from typing import Any, ClassVar, Literal, Union, dataclass_transform, get_args, get_origin

import sqlalchemy as sa
from sqlalchemy.schema import SchemaItem
from sqlmodel.sql.sqltypes import AutoString, UTCDateTime

METADATA = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    }
)
SQL_TYPES: dict[object, Any] = {
    str: AutoString,
    Literal: AutoString,
    bool: sa.Boolean,
    int: sa.Integer,
    float: sa.Float,
    bytes: sa.LargeBinary,
    date: sa.Date,
    datetime: UTCDateTime,
    dict: sa.JSON(none_as_null=True),
    list: sa.JSON(none_as_null=True),
}


def column(
    *,
    default: Any = MISSING,
    key: bool = False,
    refers: str | None = None,
    index: bool = False,
    unique: bool = False,
    big: bool = False,
) -> Any:
    options = {"primary_key": key, "index": index, "unique": unique}
    return field(default=default, metadata={"options": options, "refers": refers, "big": big})


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(column, field))
class Row:
    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    table: ClassVar[sa.Table]

    def __init_subclass__(cls, table: str, constraints: Iterable[SchemaItem] = ()) -> None:
        dataclass(frozen=True, kw_only=True)(cls)
        cls.table = sa.Table(table, METADATA, *map(_column, fields(cls)), *constraints)


def _column(declared: Field[Any]) -> sa.Column[Any]:
    optional = get_origin(declared.type) in (Union, UnionType)
    (kind,) = set(get_args(declared.type)) - {NoneType} if optional else (declared.type,)
    given = declared.metadata
    return sa.Column(
        declared.name,
        sa.BigInteger if given.get("big") else SQL_TYPES[get_origin(kind) or kind],
        *([sa.ForeignKey(given["refers"])] if given.get("refers") else []),
        nullable=optional,
        **given.get("options", {}),
    )
