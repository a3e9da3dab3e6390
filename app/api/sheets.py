"""CSV that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated

from fastapi import Query

Bom = Annotated[
    bool, Query(description="Starts a CSV with a byte order mark, by which Excel knows UTF-8.")
]

FORMULA_STARTS = tuple("=+-@＝＋－＠\t\r\n")


def sheet(columns: Sequence[str], batches: Iterable[Iterable[object]], bom: bool) -> Iterator[str]:
    """The header, then each batch of rows. A row has an attribute for each column."""
    yield ("\ufeff" if bom else "") + ",".join(columns) + "\r\n"
    for rows in batches:
        text = io.StringIO()
        # Text is always quoted, so a spreadsheet that splits on semicolons finds no new cell in it.
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([_cell(getattr(row, name)) for name in columns] for row in rows)
        yield text.getvalue()


def _cell(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value
