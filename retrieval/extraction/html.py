"""HTML articles. Trafilatura finds the main text; tables and wiki furniture are handled first."""

import re
from collections.abc import Iterator
from itertools import takewhile

import trafilatura
from lxml import etree
from lxml.html import HtmlElement, HTMLParser, document_fromstring

from retrieval.extraction.lines import FACTS_HEADING, fact, is_back_matter, tidy

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BREAKS = ("br", "p", "div", "li", "dt", "dd", "tr", "td", "th", *_HEADINGS)
_NOISE_TAGS = {"script", "style", "noscript", "template", "nav", "footer", "figcaption", "svg"}
_NOISE_NAMES = {  # classes and ids
    *("reference", "references", "reflist", "refbegin", "mw-references-wrap", "footnotes"),
    *("navbox", "vertical-navbox", "navbar", "toc", "catlinks", "printfooter", "sistersitebox"),
    *("hatnote", "dablink", "rellink", "shortdescription", "metadata", "noprint", "ambox"),
    *("mw-editsection", "editsection", "mw-jump-link", "jump-to-nav", "siteSub", "contentSub"),
    *(
        "thumb",
        "gallery",
        "infobox-caption",
        "geo-nondefault",
        "geo-multi-punct",
        "mwe-math-element",
    ),
    *("comments", "comment-list", "commentlist"),
}
_INFOBOX = etree.XPath(
    "//*[self::table or self::aside or self::div or self::dl][contains(@class, 'infobox')]"
)
_WIKI_CONTENT = etree.XPath("//*[@id='mw-content-text' or @id='bodyContent']")
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_SPACE = re.compile(r"\s+")


def read_html(source: str) -> tuple[str, list[str]]:
    try:
        tree = document_fromstring(
            source.encode(), HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
        )
    except etree.ParserError:
        return "", []
    title = tidy(tree.xpath("string(//h1)")) or tidy(tree.xpath("string(//title)"))
    _drop_noise(tree)
    facts = list(dict.fromkeys(filter(None, _take_infoboxes(tree))))
    _drop_back_matter(tree)
    for table in tree.xpath("//table[not(.//table)]"):
        _flatten(table)
    lines = [line.removeprefix("- ") for line in _main_text(tree).splitlines()]
    if lines and tidy(lines[0]) == title:
        del lines[0]
    return title, [*lines, FACTS_HEADING, *facts] if facts else lines


def _drop_noise(tree: HtmlElement) -> None:
    # Whatever a site calls the wrappers around its article, they stay.
    wrappers = set(tree.xpath("//h1/ancestor::* | //main/ancestor-or-self::*"))
    for element in tree.xpath("//body//*"):
        names = {*element.get("class", "").split(), element.get("id")}
        if element not in wrappers and (
            element.tag in _NOISE_TAGS
            or names & _NOISE_NAMES
            or (element.tag == "table" and "sidebar" in names)
            or element.get("role") == "navigation"
            or element.get("hidden") not in (None, "until-found")
            or _HIDDEN.search(element.get("style", ""))
        ):
            element.drop_tree()
    # Line breaks in the source mean nothing, but trafilatura would keep them.
    for element in tree.iter():
        if element.text and element.tag != "pre":
            element.text = _SPACE.sub(" ", element.text)
        if element.tail:
            element.tail = _SPACE.sub(" ", element.tail)


def _drop_back_matter(tree: HtmlElement) -> None:
    for heading in list(tree.iter(*_HEADINGS[1:])):
        if not is_back_matter(heading.text_content()):
            continue
        start, parent = heading, heading.getparent()
        if parent is None:
            continue  # it went with the section above it
        if parent.tag == "div" and parent.text_content().strip() == heading.text_content().strip():
            start = parent
        closers = _HEADINGS[: _HEADINGS.index(heading.tag) + 1]
        section = [start]
        for sibling in start.itersiblings():
            if next(sibling.iter(*closers), None) is not None:
                break
            section.append(sibling)
        if "contents" in heading.text_content().lower():  # the lead may follow with no heading
            section[1:] = takewhile(lambda element: element.tag in ("ul", "ol"), section[1:])
        for element in section:
            if element.getparent() is not None:
                element.getparent().remove(element)


def _take_infoboxes(tree: HtmlElement) -> Iterator[str]:
    for box in _INFOBOX(tree):
        rows = list(_infobox_rows(box))
        yield from rows
        if rows or box.tag == "table":
            box.clear(keep_tail=True)


def _infobox_rows(box: HtmlElement) -> Iterator[str]:
    header = ""
    for row in box.xpath(".//tr[not(.//tr)] | .//*[*[contains(@class, 'pi-data-label')]]"):
        cells = list(row)
        if len(cells) >= 2:
            label = " ".join(_pieces(cells[0]))
            if label.startswith("•"):  # a part of the row above: "Area", then "• Metro"
                label = f"{header}, {label.lstrip('• ')}".lstrip(", ")
            else:
                header = label
            yield fact(label, [piece for cell in cells[1:] for piece in _pieces(cell)])
        elif cells and cells[0].tag == "th":
            is_title = "infobox-above" in cells[0].get("class", "")
            header = "" if is_title else " ".join(_pieces(cells[0]))
        elif cells and "infobox-full-data" in cells[0].get("class", ""):
            text = "; ".join(_pieces(cells[0]))
            yield fact(*_labelled(text, header))
    for term in box.xpath(".//dt[not(ancestor::tr)]"):
        values = takewhile(lambda sibling: sibling.tag == "dd", term.itersiblings())
        yield fact(term.text_content(), [piece for value in values for piece in _pieces(value)])


def _labelled(text: str, header: str) -> tuple[str, list[str]]:
    label, colon, value = text.partition(": ")
    return (label, [value]) if colon else (header, [text])


def _pieces(cell: HtmlElement) -> list[str]:
    """A cell's text, split where a browser would start a new line."""
    text = []
    for event, element in etree.iterwalk(cell, events=("start", "end")):
        if element.tag in _BREAKS:
            text.append("\n")
        if event == "start":
            text.append(element.text or "")
        elif element is not cell:
            text.append(element.tail or "")
    return list(filter(None, map(tidy, "".join(text).splitlines())))


def _flatten(table: HtmlElement) -> None:
    """Turns each row into a paragraph that can be read without the rows above it."""
    rows = [row.xpath("th | td") for row in table.iter("tr")]
    if all(len(cells) < 2 for cells in rows) or table.xpath(".//h1 | .//h2 | .//td[p[3]]"):
        return  # a table for layout
    columns: list[str] = []
    lines = []
    for cells in rows:
        texts = [", ".join(piece.rstrip(",") for piece in _pieces(cell)) for cell in cells]
        if len(cells) > 1 and all(cell.tag == "th" for cell in cells):
            columns = texts
        elif len(cells) == len(columns):
            pairs = zip(columns, texts, strict=True)
            lines.append("; ".join(fact(column, [text]) or text for column, text in pairs if text))
        elif len(cells) == 2:
            lines.append(fact(texts[0], texts[1:]))
        else:
            lines.append(" | ".join(filter(None, texts)))
    table.clear(keep_tail=True)
    table.tag = "div"
    for line in filter(None, lines):
        etree.SubElement(table, "p").text = line


def _main_text(tree: HtmlElement) -> str:
    if content := _WIKI_CONTENT(tree):
        # A wiki marks its article, and its prose has so many links that it can pass for a menu.
        article = content[-1]
        etree.strip_tags(article, "a", "span")
        article.tag, article.tail = "article", None
        article.attrib.clear()
        tree = document_fromstring("<html><body></body></html>")
        tree.body.append(article)
    body = tree.find("body")
    everything = [] if body is None else _pieces(body)
    found = trafilatura.extract(tree, include_comments=False, favor_recall=True)
    # It gives up on a page of a sentence or two.
    return found or "\n".join(everything)
