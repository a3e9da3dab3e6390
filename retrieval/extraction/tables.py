"""HTML tables and infoboxes -> lines, each of which can be read without the rows above it."""

from collections.abc import Iterator
from itertools import groupby, takewhile, zip_longest

from html_table_takeout.parser import parse_html
from lxml import etree
from lxml.html import HtmlElement

from retrieval.extraction.lines import fact, tidy

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
MAX_GRID_CHARS = 2_000_000  # of one table, with each merged cell counted wherever it reaches

_BREAKS = ("br", "p", "div", "li", "dt", "dd", "tr", "td", "th", *HEADINGS)
_INFOBOX = etree.XPath(
    "//*[self::table or self::aside or self::div or self::dl][contains(@class, 'infobox')]"
)


def pieces(cell: HtmlElement) -> list[str]:
    """An element's text, split where a browser would start a new line."""
    text = []
    for event, element in etree.iterwalk(cell, events=("start", "end")):
        if element.tag in _BREAKS:
            text.append("\n")
        if event == "start":
            text.append(element.text or "")
        elif element is not cell:
            text.append(element.tail or "")
    return list(filter(None, map(tidy, "".join(text).splitlines())))


def take_infoboxes(tree: HtmlElement) -> Iterator[str]:
    for box in _INFOBOX(tree):
        rows = list(_infobox_rows(box))
        yield from rows
        if rows or box.tag == "table":
            box.clear(keep_tail=True)


def flatten(table: HtmlElement) -> None:
    """Turns each row into a paragraph."""
    rows = list(table.iter("tr"))
    if all(len(row) < 2 for row in rows) or table.xpath(".//h1 | .//h2 | .//td[p[3]]"):
        return  # a table for layout
    lines = [*map(_text, table.iter("caption")), *_table_rows(_grid(rows))]
    table.clear(keep_tail=True)
    table.tag = "div"
    for line in filter(None, lines):
        etree.SubElement(table, "p").text = line


def _grid(rows: list[HtmlElement]) -> list[list[HtmlElement]]:
    """The rows' cells, with a merged one in every place that it covers."""
    cells: list[HtmlElement] = []
    outline, size = ["<table>"], 0
    for _, group in groupby(rows, HtmlElement.getparent):
        outline.append("<tbody>")
        for row in group:
            outline.append("<tr>")
            for cell in row:
                across, down = _span(cell, "colspan") or 1, _span(cell, "rowspan") or len(rows)
                size += across * min(down, len(rows)) * (len(cell.text_content()) + 1)
                outline.append(f"<td colspan={across} rowspan={down}>{len(cells)}</td>")
                cells.append(cell)
    tables = parse_html("".join(outline) + "</table>") if size <= MAX_GRID_CHARS else []
    return [[cells[int(cell.inner_text())] for cell in row.cells] for t in tables for row in t.rows]


def _span(cell: HtmlElement, name: str) -> int:
    return int("".join(takewhile(str.isdecimal, cell.get(name, "").strip()[:4])) or 1)


def _table_rows(grid: list[list[HtmlElement]]) -> Iterator[str]:
    columns: list[str] = []
    for is_header, rows in groupby(grid, _is_header):
        if is_header:  # "League" above "Games" is one heading
            stacks = (dict.fromkeys(stack) for stack in zip_longest(*rows))
            columns = [" ".join(_text(c) for c in stack if c is not None) for stack in stacks]
        else:
            yield from (_table_row(cells, columns) for cells in rows)


def _is_header(cells: list[HtmlElement]) -> bool:
    return len(set(cells)) > 1 and all(cell.tag == "th" or not _text(cell) for cell in cells)


def _table_row(cells: list[HtmlElement], columns: list[str]) -> str:
    texts = [_text(cell) for cell in dict.fromkeys(cells)]
    if len(texts) > 1 and len(cells) == len(columns):
        spans = groupby(zip(cells, columns, strict=True), lambda place: place[0])
        labels = (", ".join(dict.fromkeys(column for _, column in span)) for _, span in spans)
        pairs = zip(labels, texts, strict=False)
        return "; ".join(fact(label, [text]) or text for label, text in pairs if text)
    return (len(texts) == 2 and fact(texts[0], texts[1:])) or " | ".join(filter(None, texts))


def _text(cell: HtmlElement) -> str:
    return ", ".join(piece.rstrip(",") for piece in pieces(cell))


def _infobox_rows(box: HtmlElement) -> Iterator[str]:
    header = ""
    for row in _grid(box.xpath(".//tr[not(.//tr)] | .//*[*[contains(@class, 'pi-data-label')]]")):
        cells = list(dict.fromkeys(row))
        if len(cells) >= 2:
            label = " ".join(pieces(cells[0]))
            if label.startswith("•"):  # a part of the row above: "Area", then "• Metro"
                label = f"{header}, {label.lstrip('• ')}".lstrip(", ")
            else:
                header = label
            yield fact(label, [piece for cell in cells[1:] for piece in pieces(cell)])
        elif cells and cells[0].tag == "th":
            is_title = "infobox-above" in cells[0].get("class", "")
            header = "" if is_title else " ".join(pieces(cells[0]))
        elif cells and "infobox-full-data" in cells[0].get("class", ""):
            text = "; ".join(pieces(cells[0]))
            yield fact(*_labelled(text, header))
    for term in box.xpath(".//dt[not(ancestor::tr)]"):
        values = takewhile(lambda sibling: sibling.tag == "dd", term.itersiblings())
        yield fact(term.text_content(), [piece for value in values for piece in pieces(value)])


def _labelled(text: str, header: str) -> tuple[str, list[str]]:
    label, colon, value = text.partition(": ")
    return (label, [value]) if colon else (header, [text])
