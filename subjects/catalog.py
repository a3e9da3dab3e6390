"""Catalogs: lists of subjects, from a file or from the API. `docs/subjects.md` has the formats."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from subjects.documents import Row, json_rows, numbered, yaml_rows
from subjects.encoding import decode, read_file
from subjects.entries import MAX_FIELDS, field_named, parse_entry
from subjects.errors import CatalogError, at, quoted
from subjects.subject import Subject
from subjects.tables import table_rows
from subjects.text import name_key

__all__ = ["CatalogError", "name_key", "parse_entries", "read_catalog"]

MAX_FILE_BYTES = 32 * 2**20
MAX_SUBJECTS = 10_000

_XLSX, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_CODE_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)
_YAML_START = re.compile(r"^(- |---|\w+:( |$))", re.MULTILINE)
_TABLE_HEADER = re.compile(r"""(^|[,;\t|]) ?"?name"? ?([,;\t|]|$)""", re.MULTILINE | re.IGNORECASE)

log = logging.getLogger(__name__)


def read_catalog(path: Path) -> list[Subject]:
    with at(path):
        try:
            rows = list(islice(_rows(path, read_file(path, MAX_FILE_BYTES)), MAX_SUBJECTS + 1))
        except RecursionError as error:
            raise CatalogError("the file is nested too deeply to be a catalog") from error
        subjects = _subjects(rows)
    if not subjects:
        log.warning("%s: holds no subjects", path)
    keys = dict.fromkeys(str(key) for _, entry in rows if isinstance(entry, dict) for key in entry)
    if ignored := [quoted(key) for key in keys if not field_named(key)][:MAX_FIELDS]:
        known = ", ".join(subjects[0].content)
        log.warning("%s: ignored %s; the fields are %s", path, ", ".join(ignored), known)
    return subjects


def parse_entries(entries: Sequence[object]) -> list[Subject]:
    """The subjects of entries that were already parsed from JSON."""
    return _subjects(numbered(entries))


def _rows(path: Path, data: bytes) -> Iterable[Row]:
    if data.startswith(_XLSX):
        from subjects.workbooks import workbook_rows  # openpyxl is slow to import

        return workbook_rows(data)
    if data.startswith(_XLS):
        raise CatalogError("this is an .xls file, or has a password; save it as plain .xlsx")
    # Removes what comes along when text is pasted from a chat or a page, keeping line numbers.
    text = _CODE_FENCE.sub("", decode(data, path)).replace("\xa0", " ")
    if not text.strip():
        raise CatalogError("the file is empty")
    return _reader(path, text)(text)


def _reader(path: Path, text: str) -> Callable[[str], Iterable[Row]]:
    """By the suffix; where that says nothing (.txt, a pipe), by the content."""
    match path.suffix.lower():
        case ".json" | ".jsonl" | ".ndjson":
            return json_rows
        case ".yaml" | ".yml":
            return yaml_rows
        case ".csv" | ".tsv":
            return table_rows
    if text.lstrip().startswith(("[", "{")):
        return json_rows
    if _YAML_START.search(text) and not _TABLE_HEADER.search(text):
        return yaml_rows
    return table_rows


def _subjects(rows: Iterable[Row]) -> list[Subject]:
    subjects: list[Subject] = []
    places: dict[str, str] = {}
    for place, entry in rows:
        if len(subjects) == MAX_SUBJECTS:
            raise CatalogError(f"{place}: a catalog holds at most {MAX_SUBJECTS:,} subjects")
        with at(place):
            subject = parse_entry(entry)
        if (key := name_key(subject.name)) in places:
            raise CatalogError(f"{place}: {quoted(subject.name)} repeats the name in {places[key]}")
        places[key] = place
        subjects.append(subject)
    return _with_categories_merged(subjects)


def _with_categories_merged(subjects: list[Subject]) -> list[Subject]:
    """The Guesser sees the category, so a lone `Person` among `person`s gives its subject away."""
    counts = Counter(subject.category for subject in subjects)
    keys = {
        spelling: re.sub(r"[\s_.-]+", "_", name_key(spelling)).strip("_") for spelling in counts
    }
    chosen = {key: key for spelling, key in keys.items() if spelling == key}  # as ours are spelt
    for spelling, _ in counts.most_common():
        chosen.setdefault(keys[spelling], spelling)
    return [replace(subject, category=chosen[keys[subject.category]]) for subject in subjects]
