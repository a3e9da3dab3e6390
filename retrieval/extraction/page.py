"""A page's bytes -> its title and text, whatever its format and charset."""

import codecs
import re
from contextlib import suppress
from html import unescape
from html.entities import codepoint2name

import charset_normalizer

from retrieval.extraction.html import read_html
from retrieval.extraction.lines import tidy
from retrieval.extraction.plain import read_plain

MAX_TEXT_CHARS = 300_000
MAX_TITLE_CHARS = 200
SNIFF_LENGTH = 4096

_BOMS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CHARSET = re.compile(r"""(?:charset|encoding)\s*=\s*["']?([\w.:-]+)""", re.I)
_DECLARATION = re.compile(r"<(?:meta|\?xml)\b[^>]*", re.I)
_MARKUP = re.compile(r"\s*<(?:!doctype|!--|\?xml|(?:html|head|body|div|p|h1|article)[\s>])", re.I)
_TAG = re.compile(r"<[a-z][^<>]*>", re.I)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def extract(body: bytes, content_type: str) -> tuple[str, str]:
    source = decode(body, content_type)
    if len(_CONTROL.findall(source[:SNIFF_LENGTH])) > max(len(source[:SNIFF_LENGTH]) // 20, 8):
        return "", ""  # a binary file that was served as text
    source = _CONTROL.sub("", source)
    is_html = _MARKUP.match(source) or ("html" in content_type.lower() and _TAG.search(source))
    title, lines = read_html(source) if is_html else read_plain(source)
    text = "\n".join(line for line in map(tidy, lines) if any(map(str.isalnum, line)))
    if len(text) > MAX_TEXT_CHARS:
        text = text[:MAX_TEXT_CHARS].rsplit("\n", 1)[0]
    return tidy(title)[:MAX_TITLE_CHARS], text


def decode(body: bytes, content_type: str) -> str:
    for mark, encoding in _BOMS:
        if body.startswith(mark):
            return body.decode(encoding, "replace")
    # Servers often declare a default that is wrong, and other charsets hardly ever pass for UTF-8.
    utf8 = body.decode("utf-8", "ignore")
    broken = len(body) - len(utf8.encode())
    if broken < len(utf8) - len(utf8.encode("ascii", "ignore")):
        return utf8
    if broken:
        with suppress(UnicodeError):
            return _unescaped(body).decode()
    head = body[:SNIFF_LENGTH].decode("latin-1")
    for label in _CHARSET.findall(" ".join([content_type, *_DECLARATION.findall(head)])):
        try:
            # As in browsers, Latin-1 means its Windows superset.
            return body.decode("cp1252" if codecs.lookup(label).name == "iso8859-1" else label)
        except (LookupError, ValueError):
            continue
    if not broken and head.count("\0") <= len(head) // 4:
        return utf8
    guesses = charset_normalizer.from_bytes(body)
    best = guesses.best()
    # A few accents fit many code pages equally well, and the Western one is by far the likeliest.
    if best is None or any(
        "cp1252" in guess.could_be_from_charset and guess.chaos <= best.chaos for guess in guesses
    ):
        return body.decode("cp1252", "replace")
    return str(best)


def _unescaped(body: bytes) -> bytes:
    """Undoes a tool that took UTF-8 for Latin-1, and wrote the bytes that it could as entities."""
    first = "|".join(codepoint2name[code] for code in range(0xC2, 0xF5))
    later = "|".join(codepoint2name[code] for code in range(0xA0, 0xC0))
    character = re.compile(rf"&(?:{first});(?:&(?:{later});|[\x80-\xbf]){{1,3}}")
    return character.sub(lambda found: unescape(found[0]), body.decode("latin-1")).encode("latin-1")
