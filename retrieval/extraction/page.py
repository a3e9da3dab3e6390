"""A page's bytes -> its title and text, whatever its format and charset."""

import re
from html import unescape

from ftfy import fix_encoding

from retrieval.extraction.html import read_html
from retrieval.extraction.lines import tidy
from retrieval.extraction.plain import read_plain
from subjects.encoding import UNICODE, WINDOWS, encoding_of

MAX_TEXT_CHARS = 300_000
MAX_TITLE_CHARS = 200
SNIFF_LENGTH = 4096

# What the web is written in.
_ENCODINGS = (
    *(*UNICODE, *WINDOWS, "cp874", "cp1255", "cp1256", "cp1257", "cp1258"),
    *("iso8859-2", "iso8859-15", "koi8-r", "euc-jp", "gb18030", "big5"),
)
_MARKUP = re.compile(r"\s*<(?:!doctype|!--|\?xml|(?:html|head|body|div|p|h1|article)[\s>])", re.I)
_TAG = re.compile(r"<[a-z][^<>]*>", re.I)
_ENTITY = re.compile(r"&\w{2,8};")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def extract(body: bytes, content_type: str, section: str = "") -> tuple[str, str]:
    """With the anchor of a section, only that section; and no text if the page has none such."""
    source = body.decode(encoding_of(body, _ENCODINGS), "replace")
    if len(_CONTROL.findall(source[:SNIFF_LENGTH])) > max(len(source[:SNIFF_LENGTH]) // 20, 8):
        return "", ""  # a binary file that was served as text
    # Some pages were garbled before they were published, and then had their letters escaped.
    source = _ENTITY.sub(lambda name: name[0] if (c := unescape(name[0])).isascii() else c, source)
    source = _CONTROL.sub("", "\n".join(map(fix_encoding, source.split("\n"))))
    is_html = _MARKUP.match(source) or ("html" in content_type.lower() and _TAG.search(source))
    if section and not is_html:
        return "", ""
    title, lines = read_html(source, section) if is_html else read_plain(source)
    text = "\n".join(line for line in map(tidy, lines) if any(map(str.isalnum, line)))
    if len(text) > MAX_TEXT_CHARS:
        text = text[:MAX_TEXT_CHARS].rsplit("\n", 1)[0]
    return tidy(title)[:MAX_TITLE_CHARS], text
