"""Adds a subject to a catalog file, which is either changed whole or left as it was."""

import json
import os
import shutil
from pathlib import Path
from textwrap import indent

from subjects.catalog import MAX_SUBJECTS, CatalogError, as_entry, name_key, read_catalog
from subjects.encoding import decode
from subjects.errors import quoted
from subjects.subject import Subject

_ONE_A_LINE = (".jsonl", ".ndjson")


def check_appendable(path: Path) -> None:
    if path.suffix.lower() not in (".json", *_ONE_A_LINE):
        raise CatalogError(f"{path}: only a .json or .jsonl catalog can be added to")


def append_subject(path: Path, subject: Subject) -> None:
    """Keeps the text of the other entries, with any fields of the operator's own."""
    check_appendable(path)
    target = path.resolve()
    # As in git, the next version of the file is also the lock on it.
    draft = target.with_name(f"{target.name}.lock")
    try:
        file = draft.open("x", encoding="utf-8")
    except FileExistsError as error:
        raise CatalogError(
            f"{path}: another command is changing it; if not, delete {draft}"
        ) from error
    except OSError as error:
        raise CatalogError(f"{path}: can't write there: {error.strerror}") from error
    try:
        with file:
            if target.exists():
                shutil.copymode(target, draft)  # a sealed board's subjects are secret
            file.write(_extended(path, subject))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except BaseException as error:
        draft.unlink(missing_ok=True)
        if isinstance(error, OSError):
            raise CatalogError(f"{path}: can't write there: {error.strerror}") from error
        raise


def _extended(path: Path, subject: Subject) -> str:
    known = read_catalog(path) if path.exists() and path.stat().st_size else None
    if any(name_key(other.name) == name_key(subject.name) for other in known or ()):
        raise CatalogError(f"{path}: there is already a subject named {quoted(subject.name)}")
    if len(known or ()) >= MAX_SUBJECTS:
        raise CatalogError(f"{path}: a catalog holds at most {MAX_SUBJECTS:,} subjects")
    text = "" if known is None else decode(path.read_bytes()).strip()
    entry = as_entry(subject)
    is_list = text.startswith("[") and text.endswith("]")
    if path.suffix.lower() in _ONE_A_LINE and not is_list:
        return f"{text}\n{json.dumps(entry, ensure_ascii=False)}\n".lstrip()
    if text and not is_list:
        raise CatalogError(
            f"{path}: only a plain JSON list can be added to; put the entries in [ ]"
        )
    others = text[1:-1].rstrip()
    added = indent(json.dumps(entry, ensure_ascii=False, indent=2), "  ")
    return f"[{others}{',' if others else ''}\n{added}\n]\n"
