"""Bytes as text."""

import logging
from pathlib import Path

import chardet

from subjects.errors import CatalogError

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
WINDOWS = tuple(f"cp{page}" for page in (1250, 1251, 1252, 1253, 1254, 932, 949))
_OF_SPREADSHEETS = (*UNICODE, *WINDOWS, "gb18030", "mac-roman", "cp850")

log = logging.getLogger(__name__)


def encoding_of(data: bytes, candidates: tuple[str, ...]) -> str:
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=candidates)
    return (found["encoding"] or "utf-8").lower()


def read_file(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise CatalogError(f"can't read the file: {error.strerror}") from error
    if len(data) > limit:
        raise CatalogError(f"the file is larger than {limit // 2**20} MiB")
    return data


def decode(data: bytes, path: Path) -> str:
    """A file's text, with Unix line ends and no byte order mark."""
    encoding = encoding_of(data, _OF_SPREADSHEETS)
    try:
        text = data.decode(encoding).lstrip("\ufeff").rstrip("\x1a")
    except UnicodeDecodeError as error:
        raise CatalogError("this is not text in one encoding; save it as UTF-8") from error
    if encoding not in UNICODE:  # a few accents fit several code pages
        log.warning("%s: read as %s; if accents come out wrong, save it as UTF-8", path, encoding)
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
