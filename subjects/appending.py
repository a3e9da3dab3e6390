"""Adds subjects to a catalog file, which is either changed whole or left as it was."""

import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from textwrap import indent

from subjects.catalog import MAX_FILE_BYTES, MAX_SUBJECTS, CatalogError, name_key, read_catalog
from subjects.encoding import decode
from subjects.errors import quoted
from subjects.subject import Subject

_ONE_A_LINE = (".jsonl", ".ndjson")


def check_appendable(path: Path) -> None:
    if path.suffix.lower() not in (".json", *_ONE_A_LINE):
        raise CatalogError(f"{path}: only a .json or .jsonl catalog can be added to")


def append_subjects(path: Path, subjects: Sequence[Subject]) -> list[Subject]:
    """Returns those that were not there already. The other entries keep their text."""
    check_appendable(path)
    target = path.resolve()
    # As in git, the next version of the file is also the lock on it.
    draft = target.with_name(f"{target.name}.lock")
    try:
        file = draft.open("x", encoding="utf-8")
        try:
            with file:
                if target.exists():
                    shutil.copymode(target, draft)  # a sealed board's subjects are secret
                added = _new_to(path, subjects)
                file.write(_extended(path, added))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        except BaseException:
            draft.unlink(missing_ok=True)
            raise
    except FileExistsError as error:
        busy = f"another command is changing it; if not, delete {draft}"
        raise CatalogError(f"{path}: {busy}") from error
    except OSError as error:
        raise CatalogError(f"{path}: can't write there: {error.strerror}") from error
    return added


def subjects_in(path: Path) -> dict[str, Subject]:
    """By the key of the name. A catalog that is being grown may not exist yet."""
    subjects = read_catalog(path) if path.exists() and path.stat().st_size else []
    return {name_key(subject.name): subject for subject in subjects}


def _new_to(path: Path, subjects: Sequence[Subject]) -> list[Subject]:
    known, new = subjects_in(path), []
    for subject in subjects:
        if (other := known.get(name_key(subject.name))) is None:
            new.append(subject)
        elif other != subject:
            raise CatalogError(f"{path}: there is already a subject named {quoted(subject.name)}")
    if len(known) + len(new) > MAX_SUBJECTS:
        raise CatalogError(f"{path}: a catalog holds at most {MAX_SUBJECTS:,} subjects")
    return new


def _extended(path: Path, subjects: Sequence[Subject]) -> str:
    text = decode(path.read_bytes(), path).strip() if path.exists() else ""
    entries = [subject.content for subject in subjects]
    is_list = text.startswith("[") and text.endswith("]")
    if path.suffix.lower() in _ONE_A_LINE and not is_list:
        text = "\n".join([text, *(json.dumps(e, ensure_ascii=False) for e in entries)]).lstrip()
    elif is_list or not text:
        added = (indent(json.dumps(e, ensure_ascii=False, indent=2), "  ") for e in entries)
        text = "[\n" + ",\n".join(filter(None, [text[1:-1].strip("\n").rstrip(), *added])) + "\n]"
    else:
        raise CatalogError(f"{path}: only a plain JSON list can be added to; put them in [ ]")
    if len(text.encode()) >= MAX_FILE_BYTES:
        raise CatalogError(f"{path}: it would be larger than {MAX_FILE_BYTES // 2**20} MiB")
    return text + "\n"
