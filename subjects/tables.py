"""The entries of a catalog kept as a table."""

import ast
import csv
import io
import json
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from subjects.documents import Row
from subjects.entries import LISTS, REQUIRED, field_named, known_fields
from subjects.errors import CatalogError, at, quoted

MAX_TITLE_ROWS = 50
SEPARATORS = ",;\t|"
NO_HEADER = "row 1: expected a header with the columns name, category, description"

_EXCEL_TEXT = re.compile(r'="([^"]*)"')  # how a cell is kept from turning into a number
_EMPTY = frozenset({"-", "n/a", "#n/a", "\\n"})
_EMPTY_OR_ALIAS = frozenset({"na", "null", "none", "nan"})

log = logging.getLogger(__name__)


def table_rows(text: str) -> Iterator[Row]:
    lines = io.StringIO(text).readlines()
    # The separator is the one that finds the most of our headings in the top lines. Each of
    # those is read by itself, since a title above the table may have a quote that never closes.
    tops = {s: [_cells(line, s) for line in lines[: MAX_TITLE_ROWS + 1]] for s in SEPARATORS}
    separator = max(tops, key=lambda s: max(len(_required_in(cells)) for cells in tops[s]))
    if (start := find_header(tops[separator])) is None:
        raise CatalogError(NO_HEADER)
    grid = tops[separator][: start + 1]
    # Strict, since otherwise a quote that is never closed swallows the rows below it.
    trimmed = (line.rstrip(" \n") + "\n" for line in lines[start + 1 :])
    try:
        for cells in csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=True):
            grid.append(list(map(_clean, cells)))
    except csv.Error as error:
        cause = (
            f"a cell is longer than {csv.field_size_limit():,} characters, or lacks its last quote"
            if "field limit" in str(error)
            else 'a quote is out of place; put the whole cell in quotes, and write " in it as ""'
        )
        raise CatalogError(f"row {len(grid) + 1}: {cause}") from error
    return grid_rows(grid, start, "row", f"quote any cell that holds {separator!r}")


def find_header(grid: Sequence[Sequence[Any]]) -> int | None:
    """The first row that has the most of our columns."""
    counts = [len(_required_in(cells)) for cells in grid[: MAX_TITLE_ROWS + 1]]
    return counts.index(max(counts)) if any(counts) else None


def grid_rows(
    grid: Sequence[Sequence[Any]], start: int, row: str, cure: str = "give its column one"
) -> Iterator[Row]:
    """The entries below the header, which is `grid[start]`.

    In errors, `row` is the word before a row's number, and `cure` is the advice for a stray cell.
    """
    header = list(map(str, grid[start]))
    with at(f"{row} {start + 1}"):
        _check_header(header)
    fields = list(map(field_named, header))
    # Columns to the left of the first heading, such as pandas' index, are ignored.
    first_named = next(column for column, heading in enumerate(header) if heading)
    empty = _words_for_empty(grid[start + 1 :], fields)
    for number, cells in enumerate(grid[start + 1 :], start + 2):
        if not any(cells) or cells == header:  # a long table may repeat its header
            continue
        place, entry = f"{row} {number}", {}
        for column, (heading, field, cell) in enumerate(zip_longest(header, fields, cells)):
            if cell and not heading and column > first_named:
                raise CatalogError(f"{place}: {quoted(str(cell))} is under no heading; {cure}")
            stands_for_empty = field not in REQUIRED and str(cell) in empty
            if not heading or not cell or stands_for_empty:
                continue
            if field == "aliases" and str(cell).lower() in _EMPTY_OR_ALIAS:
                log.warning("%s: %r is read as an alias; if it is not one, delete it", place, cell)
            # A heading such as Alias may stand over several columns.
            key = f"{heading} {column}" if heading in entry else heading
            entry[key] = _list_or_text(cell) if field in LISTS else cell
        yield place, entry


def _check_header(header: list[str]) -> None:
    known_fields((heading, None) for heading in header if heading)
    if missing := [field for field in REQUIRED if field not in _required_in(header)]:
        raise CatalogError(f"the header has no {' or '.join(missing)} column")


def _words_for_empty(grid: Sequence[Sequence[Any]], fields: list[str | None]) -> set[str]:
    """The words that stand for an empty cell in this table's optional columns.

    A word such as NA may be a real alias. It is taken for one only if a single cell holds it,
    and that cell is in a column of aliases.
    """
    found = Counter(
        (field == "aliases", cell)
        for cells in grid
        for field, cell in zip(fields, map(str, cells), strict=False)
        if field and field not in REQUIRED and cell.lower() in _EMPTY | _EMPTY_OR_ALIAS
    )
    empty = {
        word
        for (is_alias, word), count in found.items()
        if count > 1 or not is_alias or word.lower() in _EMPTY
    }
    for word in sorted(empty):
        if found[True, word] and word.lower() in _EMPTY_OR_ALIAS:
            log.warning("%r is read as no alias; where it is one, write %s|", word, word)
    return empty


def _required_in(cells: Sequence[Any]) -> set[str | None]:
    return {field_named(str(cell)) for cell in cells}.intersection(REQUIRED)


def _cells(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []
    return list(map(_clean, cells))


def _clean(cell: str) -> str:
    cell = cell.strip().lstrip("\ufeff")
    return found[1] if (found := _EXCEL_TEXT.fullmatch(cell)) else cell


def _list_or_text(cell: object) -> object:
    """Scripts and pandas write a list into a cell as JSON or as Python."""
    if isinstance(cell, str) and cell.startswith("[") and cell.endswith("]"):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, MemoryError):
                return parse(cell)
    return cell
