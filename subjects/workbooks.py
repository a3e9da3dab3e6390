"""The entries of an Excel workbook."""

import io
import warnings
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook

from subjects.documents import Row
from subjects.errors import CatalogError, quoted
from subjects.tables import NO_HEADER, find_header, grid_rows

MAX_UNPACKED_BYTES = 256 * 2**20


def workbook_rows(data: bytes) -> Iterator[Row]:
    """Of every visible sheet that has a header of ours."""
    try:
        size = sum(part.file_size for part in ZipFile(io.BytesIO(data)).infolist())
        sheets = _sheets(data) if size <= MAX_UNPACKED_BYTES else None
    except Exception as error:  # a damaged workbook can raise nearly anything
        raise CatalogError("this is not a whole .xlsx workbook; save it again") from error
    if sheets is None:
        raise CatalogError(f"the workbook unpacks to over {MAX_UNPACKED_BYTES // 2**20} MiB")
    starts = {title: find_header(grid) for title, grid in sheets.items()}
    if all(start is None for start in starts.values()):
        raise CatalogError(NO_HEADER)
    for title, grid in sheets.items():
        if (start := starts[title]) is not None:
            yield from grid_rows(grid, start, f"sheet {quoted(title)}, row")


def _sheets(data: bytes) -> dict[str, list[list[Any]]]:
    sheets = {}
    with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which we don't read
        for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some programs declare too few rows
                sheets[sheet.title] = [list(map(_cell, row)) for row in sheet.values]
    return sheets


def _cell(value: object) -> object:
    """Excel turns a typed 9/11 into a date. It stays a date here, so that a field refuses it."""
    value = "" if value is None else value
    return str(value).strip() if type(value) in (str, int, float) else value
