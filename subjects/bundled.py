"""The subjects that ship with q20. Their dossiers are model-written."""

import json
import re
from functools import cache
from pathlib import Path

from subjects.catalog import parse_entries
from subjects.subject import Subject

DATA = Path(__file__).parent / "data"


@cache
def bundled_subjects() -> tuple[Subject, ...]:
    entries = json.loads((DATA / "catalog.json").read_bytes())
    return tuple(parse_entries([entry | {"dossier": _dossier(entry["name"])} for entry in entries]))


def edition_subjects(edition_id: str) -> tuple[Subject, ...]:
    """The subjects of the edition's own board."""
    names = json.loads((DATA / "editions.json").read_bytes())[edition_id]
    by_name = {subject.name: subject for subject in bundled_subjects()}
    return tuple(by_name[name] for name in names)


def _dossier(name: str) -> str:
    stem = re.sub(r"\W+", "-", name.lower())
    return (DATA / "dossiers" / f"{stem}.txt").read_text("utf-8")
