"""A catalog file's bytes as text."""

import codecs
import re
from contextlib import suppress

from subjects.errors import CatalogError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

# What Western Excel writes for "CSV", "CSV (Macintosh)" and "CSV (MS-DOS)". General charset
# detectors guess wildly at a few accented names, and a misread name is a round nobody can win.
_CODE_PAGES = ("cp1252", "mac_roman", "cp850")
_GARBLED = re.compile(
    r"""
      [^\x00-\x7fÀ-ÖØ-öø-ÿŒœŠšŽž\xa0‘’“”„–—…«»°£€®™©·•¿¡§½¼¾×²³ºª]  # not seen in Western prose
    | [a-z][À-ÖØ-ÞŒŠŽ]                                             # a capital inside a word
    | [^\W\d][‘“”„«»°£€®™©•¿¡§½¼¾²³ºª][^\W\d]                      # a sign inside a word
    | [a-z]„ | £[^\W\d]
    | [À-ÿ]{4}                                                     # another alphabet
    | [ÂÃ][\xa0-\xbf] | â€                                         # UTF-8 mixed in
    """,
    re.VERBOSE,
)


def decode(data: bytes) -> str:
    """The text, with Unix line ends and no byte order mark."""
    if data.startswith(_WORKBOOKS):
        raise CatalogError("this is a workbook or an archive; save the sheet as CSV UTF-8")
    text = _decode(data).lstrip("\ufeff").rstrip("\x1a")
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise CatalogError(f"line {line}: contains NUL (U+0000); save the file as UTF-8 text")
    return text


def _announced(data: bytes) -> str | None:
    """The encoding that the first bytes announce, if they do."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if data[1:4:2] == b"\0\0":
        return "utf-16-le"
    return "utf-16-be" if data[0:4:2] == b"\0\0" else None


def _decode(data: bytes) -> str:
    announced = _announced(data)
    try:
        return data.decode(announced or "utf-8")
    except UnicodeDecodeError as error:
        if not announced and (text := _western(data)):
            return text
        line = data.count(b"\n", 0, error.start) + 1
        raise CatalogError(
            f"line {line}: the encoding is unknown or mixed; "
            "save the file as UTF-8 (in Excel, CSV UTF-8)"
        ) from error


def _western(data: bytes) -> str | None:
    from_a_mac = b"\r" in data and b"\n" not in data
    for page in ("mac_roman", *_CODE_PAGES) if from_a_mac else _CODE_PAGES:
        with suppress(UnicodeDecodeError):
            if not _GARBLED.search(text := data.decode(page)):
                return text
    return None
