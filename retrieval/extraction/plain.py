"""Plain text articles: hard-wrapped or not, with Markdown, wiki or no markup."""

import ast
import re
from collections.abc import Iterator
from itertools import groupby, pairwise, takewhile

from retrieval.extraction.lines import FACTS_HEADING, MAX_HEADING_CHARS, fact, is_back_matter, tidy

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
_FORMULA = re.compile(r"\{\\(?:display|text)style")
_NOISE = re.compile(
    r"\[\^?\d{1,3}\](?::|\s|$)|[\^↑] |Category:|#\w+$|Enlarge$|Jump to\b|Information box$"
    r"|(?:Main articles?|See also|Further information):|From Wikipedia, the free"
    r"|.{0,60}\bRelated subjects:"
)
_CITATION = re.compile(r"ISBN|doi:|https?://|Retrieved |Archived |\bpp?\. \d|\(\d{4}\)\. ")
_FOOTER = re.compile(r'Retrieved from " ?http')
_SENTENCE_END = tuple('.!?"”:')


def read_plain(source: str) -> tuple[str, list[str]]:
    """The title, if the text opens with one, and the lines."""
    raw = [line.rstrip() for line in source.splitlines()]
    records = [_record(line) for line in raw]
    prose = [line for line, record in zip(raw, records, strict=True) if not record]
    lines = [line for line in _unwrapped(prose) if not _NOISE.match(line)]
    lines = [_without_markup(line) for line in _without_back_matter(_without_formulas(lines))]
    if lines and lines[0].rstrip(",").isdigit():  # a dump's page id
        del lines[0]
    title = lines.pop(0).rstrip(",") if len(lines) > 1 and _may_be_title(lines[0]) else ""
    lead = _lead(lines)
    facts = [*lines[:lead], *(line for record in records for line in record)]
    lines = [line for line, _ in groupby(lines[lead:])]  # a caption often comes twice
    return title, [*lines, FACTS_HEADING, *facts] if facts else lines


def _lead(lines: list[str]) -> int:
    """Where the prose starts, if the cells of an infobox stand before it."""
    for number, line in enumerate(lines[:MAX_INFOBOX_LINES]):
        if _is_prose(line):
            cells = sum(not _ends_a_sentence(before) for before in lines[:number])
            return number if cells > max(2, number // 2) else 0
    return 0


def _may_be_title(line: str) -> bool:
    return _is_short(line) and ": " not in line


def _is_short(line: str) -> bool:
    return len(line) <= MAX_HEADING_CHARS and not line.endswith(_SENTENCE_END)


def _ends_a_sentence(line: str) -> bool:
    return tidy(line).endswith(_SENTENCE_END)  # a footnote mark may follow the full stop


def _is_prose(line: str) -> bool:
    long = len(line) >= MIN_PARAGRAPH_CHARS and _ends_a_sentence(line)
    return long and not (_ITEM.match(line) or _CITATION.search(line))


def _record(line: str) -> list[str]:
    """Dumps keep an infobox as one line of JSON or Python."""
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


def _without_formulas(lines: list[str]) -> list[str]:
    """A formula comes as a line for each symbol, and then its TeX."""
    kept: list[str] = []
    for line in lines:
        if _FORMULA.match(line):
            while kept and len(kept[-1]) <= 3:
                kept.pop()
        elif len(line) > 1:
            kept.append(line)
    return kept


def _without_back_matter(lines: list[str]) -> Iterator[str]:
    lines = list(takewhile(lambda line: not _FOOTER.match(line), lines))
    marked = any(map(_HEADING.fullmatch, lines))
    return _marked_sections(lines) if marked else _unmarked_sections(lines)


def _marked_sections(lines: list[str]) -> Iterator[str]:
    dropped_level = 0
    for line in lines:
        if heading := _HEADING.fullmatch(line):
            level, line = len(heading[1].strip()), heading[2].strip("=# ")
            if not dropped_level or level <= dropped_level:
                dropped_level = level if is_back_matter(line) else 0
        if not dropped_level:
            yield line


def _unmarked_sections(lines: list[str]) -> Iterator[str]:
    """With no levels to go by, back matter ends at the next heading that has prose under it."""
    dropping, read, length = False, 0, sum(map(len, lines))
    for line, following in pairwise([*lines, ""]):
        read += len(line)
        if _is_short(line.rstrip(":")) and is_back_matter(line):
            dropping = read > length // 3  # earlier, it is in a table of contents
            continue
        if _is_short(line) and not _ITEM.match(line) and _is_prose(following):
            dropping = False
        if not dropping:
            yield line


def _without_markup(line: str) -> str:
    if line.startswith("|"):
        line = " | ".join(filter(None, map(str.strip, line.split("|"))))
    if item := _ITEM.match(line):
        line = line[item.end() :]
    line = _LINK.sub(lambda link: "" if link[1] else link[2], line)
    return _EMPHASIS.sub(r"\2", line)
