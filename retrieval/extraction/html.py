"""HTML articles. Trafilatura finds the main text; tables and wiki furniture are handled first."""

import re
from itertools import takewhile

import trafilatura
from lxml import etree
from lxml.html import HtmlElement, HTMLParser, document_fromstring

from retrieval.extraction.lines import FACTS_HEADING, is_back_matter, may_open_back_matter, tidy
from retrieval.extraction.tables import HEADINGS, flatten, pieces, take_infoboxes
from subjects.text import words

_NOISE_TAGS = {"script", "style", "noscript", "template", "nav", "footer", "figcaption", "svg"}
_STRUCK_TAGS = {"s", "del", "strike"}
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
_WIKI_CONTENT = etree.XPath("//*[@id='mw-content-text' or @id='bodyContent']")
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|line-through", re.I)
_NOTE_MARKS = etree.XPath(
    "//sup[.//a[starts-with(@href, '#')] or parent::a[starts-with(@href, '#')]]"
    " | //a[@role='doc-noteref']"
)
_NUMERATORS = etree.XPath("//sup[following-sibling::*[1][self::sub]]")
_RAISED = str.maketrans("0123456789-−–+", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁻⁺")
_SPACE = re.compile(r"\s+")


def read_html(source: str, section: str = "") -> tuple[str, list[str]]:
    """The title and lines of the page, or of one section. A section that it lacks has none."""
    try:
        tree = document_fromstring(
            source.encode(), HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
        )
    except etree.ParserError:
        return "", []
    title = tidy(tree.xpath("string(//h1)")) or tidy(tree.xpath("string(//title)"))
    _drop_noise(tree)
    if section:
        if (heading := _heading_named(tree, section)) is None:
            return "", []
        title, tree = tidy(heading.text_content()), _as_page(_section_under(heading)[1:])
    _mark_superscripts(tree)
    facts = list(dict.fromkeys(filter(None, take_infoboxes(tree))))
    _drop_back_matter(tree)
    for table in tree.xpath("//table[not(.//table)]"):
        flatten(table)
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
            or element.tag in _STRUCK_TAGS
            or names & _NOISE_NAMES
            or (element.tag == "table" and "sidebar" in names)
            or element.get("role") == "navigation"
            or element.get("hidden") not in (None, "until-found")
            or _HIDDEN.search(element.get("style", ""))
        ):
            if element.tag in ("td", "th"):  # emptied, so that the cells after it don't shift
                element[:], element.text = [], None
            else:
                element.drop_tree()
    # Line breaks in the source mean nothing, but trafilatura would keep them.
    for element in tree.iter():
        if element.text and element.tag != "pre":
            element.text = _SPACE.sub(" ", element.text)
        if element.tail:
            element.tail = _SPACE.sub(" ", element.tail)


def _mark_superscripts(tree: HtmlElement) -> None:
    """Without its markup, ten to the ninth would read as 109. `tidy` takes it from here."""
    for mark in _NOTE_MARKS(tree):
        mark.drop_tree()
    for numerator in _NUMERATORS(tree):
        if numerator.tail in ("/", "⁄"):
            numerator.tag, numerator.text = "span", f" {numerator.text or ''}"
    for raised in list(tree.iter("sup")):
        text = raised.text_content().strip()
        if not any(map(str.isalpha, text)) and not text.startswith("["):
            raised.clear(keep_tail=True)
            raised.text = text.translate(_RAISED)
    etree.strip_tags(tree, "sup", "sub")


def _heading_named(tree: HtmlElement, anchor: str) -> HtmlElement | None:
    """The first whose id or text is the anchor."""
    wanted = words(anchor)
    for heading in tree.iter(*HEADINGS[1:]):
        if wanted in map(words, [heading.text_content(), *heading.xpath(".//@id")]):
            return heading
    return None


def _section_under(heading: HtmlElement) -> list[HtmlElement]:
    """The heading, and what follows it until the next of its level or above."""
    start, parent = heading, heading.getparent()
    if parent.tag == "div" and parent.text_content().strip() == heading.text_content().strip():
        start = parent
    closers = HEADINGS[: HEADINGS.index(heading.tag) + 1]
    section = [start]
    for sibling in start.itersiblings():
        if next(sibling.iter(*closers), None) is not None:
            break
        section.append(sibling)
    return section


def _as_page(elements: list[HtmlElement]) -> HtmlElement:
    page = document_fromstring('<html><body><div id="mw-content-text"></div></body></html>')
    page.body[0].extend(elements)
    return page


def _drop_back_matter(tree: HtmlElement) -> None:
    for heading in list(tree.iter(*HEADINGS[1:])):
        name = heading.text_content()
        is_gone = tree not in heading.iterancestors()  # with the section above it
        if is_gone or not may_open_back_matter(name):
            continue
        section = _section_under(heading)
        # Footnotes are sentences too, but come in a numbered list.
        lines = [line for part in section[1:] if part.tag != "ol" for line in pieces(part)]
        if "contents" in name.lower() and section[1:] and section[1].tag in ("ul", "ol"):
            # A table of contents, which the lead may follow with no heading.
            section[1:] = takewhile(lambda element: element.tag in ("ul", "ol"), section[1:])
        elif not is_back_matter(name, lines):
            continue
        for element in section:
            element.getparent().remove(element)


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
    everything = [] if body is None else pieces(body)
    found = trafilatura.extract(tree, include_comments=False, favor_recall=True)
    # It gives up on a page of a sentence or two.
    return found or "\n".join(everything)
