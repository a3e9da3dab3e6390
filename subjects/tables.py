"""The entries of a catalog saved from a spreadsheet."""

import ast
import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest

from subjects.documents import Row
from subjects.entries import REQUIRED, field_named, known_fields
from subjects.errors import CatalogError, quoted

MAX_TITLE_ROWS = 50
SEPARATORS = ",;\t|"

_EXCEL_TEXT = re.compile(r'="([^"]*)"')  # how a cell is kept from turning into a number
_EMPTY = frozenset({"", "-", "n/a", "#n/a", "na", "null", "none", "nan", "\\n"})


def table_rows(text: str) -> Iterator[Row]:
    lines = io.StringIO(text).readlines()
    start, separator, header = _find_header(lines)
    for number, cells in _records(lines, start + 1, separator):
        if not any(cells) or cells == header:
            continue
        try:
            yield f"row {number}", _entry(header, cells, separator)
        except CatalogError as error:
            raise CatalogError(f"row {number}: {error}") from error


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The first line, and the separator, that give the most of our columns."""
    candidates = [
        (index, separator, _cells(line, separator))
        for index, line in enumerate(lines[: MAX_TITLE_ROWS + 1])
        for separator in SEPARATORS
    ]
    index, separator, header = max(candidates, key=lambda found: len(_required_in(found[2])))
    if not (present := _required_in(header)):
        raise CatalogError("row 1: expected a header with the columns name, category, description")
    try:
        known_fields((heading, None) for heading in header if heading)
    except CatalogError as error:
        raise CatalogError(f"row {index + 1}: {error}") from error
    if missing := [field for field in REQUIRED if field not in present]:
        raise CatalogError(f"row {index + 1}: the header has no {' or '.join(missing)} column")
    return index, separator, header


def _required_in(cells: list[str]) -> set[str | None]:
    return {field_named(cell) for cell in cells}.intersection(REQUIRED)


def _cells(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []
    return [_clean(cell) for cell in cells]


def _records(lines: list[str], start: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Rows, numbered as a spreadsheet shows them."""
    # Strict, since otherwise a quote that is never closed swallows the rows below it.
    trimmed = (line.rstrip(" \n") + "\n" for line in lines[start:])
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=True)
    number = start
    try:
        for number, cells in enumerate(reader, start + 1):
            yield number, [_clean(cell) for cell in cells]
    except csv.Error as error:
        cause = (
            f"a cell is longer than {csv.field_size_limit():,} characters, or lacks its last quote"
            if "field limit" in str(error)
            else 'a quote is out of place; put the whole cell in quotes, and write " in it as ""'
        )
        raise CatalogError(f"row {number + 1}: {cause}") from error


def _clean(cell: str) -> str:
    cell = cell.strip().lstrip("\ufeff")
    return found[1] if (found := _EXCEL_TEXT.fullmatch(cell)) else cell


def _entry(header: list[str], cells: list[str], separator: str) -> dict[str, object]:
    entry: dict[str, object] = {}
    first_named = next(column for column, heading in enumerate(header) if heading)
    for column, (heading, cell) in enumerate(zip_longest(header, cells, fillvalue="")):
        field = field_named(heading)
        if cell and not heading and column > first_named:
            raise CatalogError(
                f"{quoted(cell)} is under no heading; quote any cell that holds {separator!r}"
            )
        if field in REQUIRED:
            entry[field] = cell
        elif field and cell.lower() not in _EMPTY:
            entry[field] = cell if field == "reference_url" else _list_or_text(cell)
    return entry


def _list_or_text(cell: str) -> object:
    """Scripts and pandas write a list into a cell as JSON or as Python."""
    if cell.startswith("[") and cell.endswith("]"):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, MemoryError):
                return parse(cell)
    return cell
