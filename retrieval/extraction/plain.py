"""Plain text articles: hard-wrapped or not, with Markdown, wiki or no markup."""

import ast
import re
from collections.abc import Iterator
from itertools import dropwhile, takewhile

from retrieval.extraction.lines import (
    FACTS_HEADING,
    MAX_HEADING_CHARS,
    fact,
    is_back_matter,
    is_prose,
    may_open_back_matter,
)

WRAP_WIDTHS = range(55, 121)
MIN_PARAGRAPH_CHARS = 120
MAX_INFOBOX_LINES = 60
MAX_RECORD_CHARS = 20_000

_HEADING = re.compile(r"(={2,6}|#{1,6} )(.+)")
_ITEM = re.compile(r"(?:[-*+•]\s+)+")
_NUMBERED = re.compile(r"\d{1,3}[.)] ")
_RULE = re.compile(r"[-+=|:_*~ ]{3,}")
_LINK = re.compile(r"(!?)\[([^\[\]]{0,200})\]\([^()\s]{1,500}\)")
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|_{1,2})(?=\S)([^*_]{1,200})\1(?![\w*])")
# A footnote, a pointer to another article, or a formula's TeX.
_NOT_TEXT = re.compile(
    r"\[\^?\d{1,3}\](?::|\s|$)|(?:Main articles?|See also):|\{\\(?:display|text)style"
)
_PAGE_MARK = re.compile(r"\d+,|#\w+")
_FOOTER = re.compile(r'Retrieved from " ?http')  # MediaWiki ends each page with it
_SENTENCE_END = tuple('.!?"”:')


def read_plain(source: str) -> tuple[str, list[str]]:
    """The title, if the text opens with one, and the lines."""
    raw = [line.rstrip() for line in source.splitlines()]
    facts = [row for line in raw for row in _record(line)]
    paragraphs = _unwrapped([line for line in raw if not _record(line)])
    article = takewhile(lambda line: not _FOOTER.match(line), paragraphs)
    lines = [line for line in article if not _NOT_TEXT.match(line)]
    lines = [_without_markup(line) for line in _without_back_matter(lines)]
    # A page number or a tag may stand above the title.
    lines = list(dropwhile(_PAGE_MARK.fullmatch, lines))
    is_titled = len(lines) > 1 and _is_short(lines[0]) and ": " not in lines[0]
    title = lines.pop(0).rstrip(",") if is_titled else ""
    cells = _infobox_cells(lines)
    lines, facts = lines[cells:], lines[:cells] + facts
    return title, [*lines, FACTS_HEADING, *facts] if facts else lines


def _infobox_cells(lines: list[str]) -> int:
    """How many lines of an infobox stand before the prose, where they would pass for headings."""
    top = lines[:MAX_INFOBOX_LINES]
    above = list(takewhile(lambda line: not _is_paragraph(line), top))
    cells = sum(not is_prose(line) for line in above)
    return len(above) if len(above) < len(top) and cells > max(2, len(above) // 2) else 0


def _is_short(line: str) -> bool:
    return len(line) <= MAX_HEADING_CHARS and not line.endswith(_SENTENCE_END)


def _record(line: str) -> list[str]:
    """The rows of an infobox that was saved as one line of JSON or Python."""
    if not (line.startswith("{") and line.endswith("}") and len(line) <= MAX_RECORD_CHARS):
        return []
    try:
        rows = ast.literal_eval(line).items()
    except (AttributeError, MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
        return []
    return [fact(str(label), str(value).splitlines()) for label, value in rows]


def _wrap_width(lines: list[str]) -> int | None:
    """The column at which the text is wrapped, if many lines stop just short of one."""
    lines = [line for line in lines if line]
    lengths = sorted(map(len, lines))
    width = lengths[len(lengths) * 9 // 10] if lengths else 0
    cut = [line for line in lines if width - 15 <= len(line) <= width and line[-1] not in ".!?|+"]
    return width if width in WRAP_WIDTHS and len(cut) >= max(2, len(lines) // 3) else None


def _unwrapped(lines: list[str]) -> Iterator[str]:
    width = _wrap_width(lines)
    paragraph: list[str] = []
    previous = ""
    for line in lines:
        if _RULE.fullmatch(line):
            line = ""
        if paragraph and not (width and _continues(previous, line, width)):
            yield " ".join(paragraph)
            paragraph = []
        if line:
            paragraph.append(line.strip())
        previous = line
    if paragraph:
        yield " ".join(paragraph)


def _continues(previous: str, line: str, width: int) -> bool:
    line = line.strip()
    starts = (_ITEM, _NUMBERED, _HEADING, _FOOTER)
    if not line or line[0] == "|" or any(start.match(line) for start in starts):
        return False
    would_not_fit = len(previous) + 1 + len(line.split()[0]) >= width - 2
    return would_not_fit or previous.endswith(",") or line[0].islower()


def _without_back_matter(lines: list[str]) -> Iterator[str]:
    is_marked = any(map(_HEADING.fullmatch, lines))
    return _marked_sections(lines) if is_marked else _unmarked_sections(lines)


def _marked_sections(lines: list[str]) -> Iterator[str]:
    end_of_back_matter = 0
    for number, line in enumerate(lines):
        if number < end_of_back_matter:
            continue
        if heading := _HEADING.fullmatch(line):
            line = heading[2].strip("=# ")
            if may_open_back_matter(line):
                section = _marked_section(lines, number)
                if is_back_matter(line, section):
                    end_of_back_matter = number + 1 + len(section)
                    continue
        yield line


def _marked_section(lines: list[str], start: int) -> list[str]:
    """The lines under the heading at `start`, with its subsections."""
    level = _level(lines[start])
    return list(takewhile(lambda line: not 0 < _level(line) <= level, lines[start + 1 :]))


def _level(line: str) -> int:
    heading = _HEADING.fullmatch(line)
    return len(heading[1].strip()) if heading else 0


def _unmarked_sections(lines: list[str]) -> Iterator[str]:
    """With no levels to go by, back matter ends at the next heading that has prose under it."""
    dropping, read, length = False, 0, sum(map(len, lines))
    for number, line in enumerate(lines):
        read += len(line)
        following = lines[number + 1 : number + 2]
        if may_open_back_matter(line) and is_back_matter(line, following):
            dropping = read > length // 3  # earlier, it is in a table of contents
            continue
        is_heading = _is_short(line) and not _ITEM.match(line)
        if is_heading and any(map(_is_paragraph, following)):
            dropping = False
        if not dropping:
            yield line


def _is_paragraph(line: str) -> bool:
    return len(line) >= MIN_PARAGRAPH_CHARS and not _ITEM.match(line) and is_prose(line)


def _without_markup(line: str) -> str:
    if line.startswith("|"):
        line = " | ".join(filter(None, map(str.strip, line.split("|"))))
    if item := _ITEM.match(line):
        line = line[item.end() :]
    line = _LINK.sub(lambda link: "" if link[1] else link[2], line)
    return _EMPHASIS.sub(r"\2", line)
