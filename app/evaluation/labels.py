"""Files of labelled questions and guesses: one JSON object a line."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from app.game.contract import MAX_LENGTH
from app.oracle.names import is_listed
from subjects.catalog import name_key
from subjects.encoding import decode, read_file
from subjects.errors import CatalogError, at, quoted
from subjects.subject import Subject

SHIPPED_QUESTIONS = Path(__file__).parent / "labelled" / "questions.jsonl"
SHIPPED_GUESSES = SHIPPED_QUESTIONS.with_name("guesses.jsonl")

MAX_FILE_BYTES = 50 * 2**20
MAX_TEXT_LENGTH = max(MAX_LENGTH.values())

LABELS = ("YES", "NO", "RATHER_YES", "RATHER_NO", "UNKNOWN")
_LABEL_KEYS = ("answer", "accept", "verdict", "wins")


@dataclass(frozen=True)
class Row:
    line: int
    subject: Subject
    question: str | None  # None for a guess
    name: str
    description: str
    accepted: tuple[str, ...]
    kind: str | None
    fields: Mapping[str, Any]  # as in the file

    @property
    def label(self) -> str:
        """The firmest of the accepted answers; EITHER if they point both ways."""
        if {"YES", "NO"} <= set(map(direction, self.accepted)):
            return "EITHER"
        return min(self.accepted, key=LABELS.index)


def direction(answer: str) -> str:
    return answer.removeprefix("RATHER_")


def read_rows(path: Path, *catalogs: Sequence[Subject]) -> list[Row]:
    """All of the file is checked before anything is asked, since asking may cost money.

    Where catalogs share a name, the first one's subject is meant.
    """
    rows = []
    by_name = {name_key(each.name): each for catalog in reversed(catalogs) for each in catalog}

    @cache
    def named(name: str) -> Subject:
        return by_name.get(name_key(name)) or _also_called(name, catalogs)

    with at(path):
        lines = decode(read_file(path, MAX_FILE_BYTES), path).split("\n")
    for number, line in enumerate(lines, 1):
        if line.strip():
            with at(f"{path}, line {number}"):
                rows.append(_row(number, _fields(line), named))
    if not rows:
        raise CatalogError(f"{path} holds no questions or guesses")
    return rows


def _fields(line: str) -> dict[str, Any]:
    try:
        # Files joined with `cat` have a byte order mark in the middle.
        value = json.loads(line.lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        cause = error.msg if isinstance(error, json.JSONDecodeError) else "too large"
        raise CatalogError(f"not JSON ({cause}); write one object a line") from error
    if not isinstance(value, dict):
        raise CatalogError("not a JSON object; write one object a line")
    return {key.strip().lower(): field for key, field in value.items() if field is not None}


def _row(line: int, fields: dict[str, Any], named: Callable[[str], Subject]) -> Row:
    if ("question" in fields) == ("name" in fields):
        raise CatalogError('give either "question", or "name" and "description"')
    asks = "question" in fields
    return Row(
        line,
        named(_string(fields, "subject")),
        question=_string(fields, "question") if asks else None,
        name="" if asks else _string(fields, "name"),
        description="" if asks else _string(fields, "description"),
        accepted=_accepted(fields),
        kind=_string(fields, "kind").casefold() if fields.get("kind") else None,
        fields=fields,
    )


def _string(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    text = str(value).strip() if type(value) in (str, int) else ""  # a subject may be 1984
    if not 0 < len(text) <= MAX_TEXT_LENGTH:
        raise CatalogError(f'"{key}" must be text of 1 to {MAX_TEXT_LENGTH} characters')
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise CatalogError(f'"{key}" holds half of a surrogate pair')
    return text


def _also_called(name: str, catalogs: Sequence[Sequence[Subject]]) -> Subject:
    for catalog in catalogs:
        named = [subject for subject in catalog if is_listed(subject, name)]
        if len(named) > 1:
            raise CatalogError(f"several subjects are called {quoted(name)}; give the exact name")
        if named:
            return named[0]
    raise CatalogError(f"no subject is called {quoted(name)}; give its catalog with --subjects")


def _accepted(fields: dict[str, Any]) -> tuple[str, ...]:
    keys = [key for key in _LABEL_KEYS if key in fields]
    if len(keys) != 1:
        raise CatalogError(f"give exactly one of {', '.join(map(json.dumps, _LABEL_KEYS))}")
    value = fields[keys[0]]
    given = value if isinstance(value, list) else [value]
    spelt = (str(answer).strip().upper().replace(" ", "_") for answer in given)
    accepted = tuple({"TRUE": "YES", "FALSE": "NO"}.get(answer, answer) for answer in spelt)
    if not accepted or not set(accepted) <= set(LABELS):
        allowed = "true or false" if keys == ["wins"] else f"among {', '.join(LABELS)}"
        raise CatalogError(f'"{keys[0]}" must be {allowed}, not {quoted(json.dumps(value))}')
    # UNKNOWN does not win either.
    return ("NO", "UNKNOWN") if keys == ["wins"] and accepted == ("NO",) else accepted
