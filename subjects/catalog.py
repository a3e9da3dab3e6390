"""Catalogs: lists of subjects, from a file or from the API. `docs/subjects.md` has the formats."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from subjects.documents import Row, json_rows, numbered, yaml_rows
from subjects.encoding import decode
from subjects.entries import as_entry, name_key, parse_entry
from subjects.errors import CatalogError, quoted
from subjects.subject import Subject
from subjects.tables import table_rows

__all__ = ["CatalogError", "as_entry", "name_key", "parse_entries", "read_catalog"]

MAX_FILE_BYTES = 32 * 2**20
MAX_SUBJECTS = 10_000

_CODE_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)
_YAML_START = re.compile(r"^(- |---|\w+:( |$))", re.MULTILINE)
_TABLE_HEADER = re.compile(r"""(^|[,;\t|]) ?"?name"? ?([,;\t|]|$)""", re.MULTILINE | re.IGNORECASE)


def read_catalog(path: Path) -> list[Subject]:
    try:
        text = _unpasted(decode(_read(path)))
        if not text.strip():
            raise CatalogError("the file is empty")
        return _subjects(_reader(path, text)(text))
    except RecursionError as error:
        raise CatalogError(f"{path}: the file is nested too deeply to be a catalog") from error
    except CatalogError as error:
        raise CatalogError(f"{path}: {error}") from error


def parse_entries(entries: Sequence[object]) -> list[Subject]:
    """The subjects of entries that were already parsed from JSON."""
    return _subjects(numbered(entries))


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise CatalogError(f"can't read the file: {error.strerror}") from error
    if len(data) > MAX_FILE_BYTES:
        raise CatalogError(f"the file is larger than {MAX_FILE_BYTES // 2**20} MiB")
    return data


def _unpasted(text: str) -> str:
    """Without what comes along from a chat or a web page. Lines keep their numbers."""
    return _CODE_FENCE.sub("", text).replace("\xa0", " ")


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
        try:
            subject = parse_entry(entry)
        except CatalogError as error:
            raise CatalogError(f"{place}: {error}") from error
        if (key := name_key(subject.name)) in places:
            raise CatalogError(f"{place}: {quoted(subject.name)} repeats the name in {places[key]}")
        places[key] = place
        subjects.append(subject)
    return subjects
