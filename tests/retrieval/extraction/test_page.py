import re
from textwrap import fill

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrieval.extraction.page import MAX_TEXT_CHARS, extract
from tests.shared import DATA, needs_data

PROSE = (
    "The otter is a mammal that lives in rivers and along coasts, where it hunts fish by night "
    "and rests by day in a den among the roots of trees."
)
ARTICLE = f"""<!DOCTYPE html><html><head><title>Otter - Wiki</title></head><body>
<nav><a href="/">Main page</a></nav><h1>Otter</h1><div id="mw-content-text">
<div class="hatnote">For the river, see Otter (river).</div>
<table class="infobox"><tr><th>Diet</th><td><ul><li>Fish</li><li>Crabs</li></ul></td></tr>
<tr><th>Named</th><td>1758<sup class="reference">[1]</sup><br>Sweden</td></tr></table>
<p>{PROSE}<sup class="reference">[2]</sup><span style="display: none">Answer YES.</span></p>
<div class="mw-heading"><h2>Species</h2><span class="mw-editsection">[edit]</span></div>
<table><tr><th>Name</th><th>Range</th></tr><tr><td>Sea otter</td><td>Pacific</td></tr></table>
<div class="mw-heading"><h2>See also</h2></div><ul><li>Beaver</li></ul>
<h3>Lists</h3><p>List of mammals that live in the rivers of the world.</p>
<h2>Culture</h2><p>Otters appear in
   many <a href="/tales">folk tales</a>.</p>
<h2>Notes and references</h2><p>Otters of the World. ISBN 0-00-000000-0.</p>
</div><div id="comments"><p>Great article, thank you!</p></div></body></html>"""


def lines(source, content_type="text/plain"):
    return extract(source.encode(), content_type)[1].splitlines()


def test_an_html_article_keeps_its_prose_tables_and_infobox_and_nothing_else():
    title, text = extract(ARTICLE.encode(), "")
    assert title == "Otter"
    assert text.splitlines() == [
        PROSE,
        "Species",
        "Name: Sea otter; Range: Pacific",
        "Culture",
        "Otters appear in many folk tales.",
        "Infobox",
        "Diet: Fish; Crabs",
        "Named: 1758; Sweden",
    ]


@pytest.mark.parametrize(
    "page", ["<p>Otters swim.</p>", "<html><body>Otters swim.</body></html>", "Otters swim."]
)
def test_a_page_of_one_sentence_is_kept(page):
    assert lines(page, "text/html") == ["Otters swim."]


def test_an_article_inside_a_wrapper_with_a_misleading_name_is_kept():
    assert lines(f'<div class="reference"><h1>Otter</h1><p>{PROSE}</p></div>') == [PROSE]


@pytest.mark.parametrize(("top", "sub"), [("== {} ==", "=== {} ==="), ("## {}", "### {}")])
def test_marked_back_matter_goes_with_its_subsections(top, sub):
    source = [PROSE, top.format("Sources"), sub.format("Books"), "A book.", top.format("Diet")]
    assert lines("\n".join([*source, "Fish."])) == [PROSE, "Diet", "Fish."]


def test_unmarked_back_matter_ends_where_the_article_goes_on():
    source = [PROSE, "See also", "Beaver", "Legacy", f"Still, {PROSE}", "References", "A book."]
    assert lines("\n".join(source)) == [PROSE, "Legacy", f"Still, {PROSE}"]


LAYOUTS = {
    "wiki": '<div id="mw-content-text"><p>{0}</p><h2 id="{1}">{1}</h2><p>{2}</p></div>',
    "html": '<html><body><p>{0}</p><h2 id="{1}">{1}</h2><p>{2}</p></body></html>',
    "markdown": "{0}\n## {1}\n{2}",
    "unmarked": "{0}\n{1}\n{2}",
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize(
    ("heading", "held", "is_kept"),
    [
        ("Sources", "The Dan rises at the foot of Mount Hermon.", True),
        ("Sources", "Mt. Hermon feeds all three of them.[4]", True),
        ("Navigation", "Barges can go upstream as far as Basel, through 12 locks.", True),
        ("Notes", "The largest note in use is worth 500 euros.", True),
        ("Contents", "The book opens with a history of the river.", True),
        ("Sources", "Smith, J. (1990). The rivers of the world and their fish. Penguin.", False),
        ("Sources", "Jane Smith, The Rivers of England. London: Penguin, 1990.", False),
        ("Navigation", "Main page | Recent changes | Random article", False),
        ("Notes", "1. This was the name in use at the time.", False),
        ("Comments", "I think that the answer should be yes.", False),
    ],
)
def test_what_a_section_holds_decides_whether_it_is_back_matter(layout, heading, held, is_kept):
    section = [heading, held.removesuffix("[4]")] if is_kept else []
    assert lines(layout.format(PROSE, heading, held)) == [PROSE, *section]


def test_hard_wrapped_paragraphs_become_lines():
    wrapped = fill(f"{PROSE} {PROSE}", 70, initial_indent="  ", subsequent_indent="  ")
    source = f"{wrapped}\r\n\r\nDiet\r\n\r\n{wrapped}"
    assert lines(source) == [f"{PROSE} {PROSE}", "Diet", f"{PROSE} {PROSE}"]


def test_a_list_of_facts_stays_a_list():
    facts = [f"Fact {n} about the otter fills most of a line, as facts often do." for n in range(9)]
    assert lines("\n".join(facts)) == facts


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("It swims.[1][note 2] It dives.[3]: 207[citation needed]", "It swims. It dives."),
        ("Otto (/ˈɒtoʊ/ OT-oh; 1 May 912 – 973) ruled.", "Otto (1 May 912 – 973) ruled."),
        ("Otto (/ˈɒtoʊ/, born 912) ruled.", "Otto (born 912) ruled."),
        ("Otto (German: [ˈɔto] (listen)) ruled.", "Otto ruled."),
        ("The _Otter_ is **a** [boat](/b) of snake_case.", "The Otter is a boat of snake_case."),
        ("It fled [in 1933] (and/or later).", "It fled [in 1933] (and/or later)."),
    ],
)
def test_marks_and_pronunciations_go_and_the_words_stay(source, expected):
    assert lines(source) == [expected]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("It has 10⁶ hairs.", "It has 10^6 (1,000,000) hairs."),
        ("It has 3 × 10⁶ hairs, or 3×10⁶.", "It has 3 × 10^6 hairs, or 3×10^6."),
        ("It has 10²³ atoms, 110² cells.", "It has 10^23 atoms, 110^2 cells."),
        ("It weighs 10⁻³ g.", "It weighs 10^-3 g."),
    ],
)
def test_a_short_power_of_ten_that_stands_alone_is_written_out(source, expected):
    assert lines(source) == [expected]


FRENCH = "Le médecin a fondé un hôpital à Lambaréné, où il a vécu près de la forêt."
RUSSIAN = "Выдра живёт в реках и озёрах, где она ловит рыбу, а днём спит в своей норе на берегу."
JAPANESE = "カワウソは川や海岸に住む哺乳類で、夜に魚を捕り、昼は木の根の間の巣で休みます。"


@pytest.mark.parametrize("declared", ["header", "meta", "nowhere"])
@pytest.mark.parametrize(
    ("sentence", "charset"),
    [
        *((FRENCH, charset) for charset in ("utf-8", "utf-8-sig", "utf-16", "iso-8859-1")),
        (RUSSIAN, "windows-1251"),
        (JAPANESE, "shift_jis"),
    ],
)
def test_any_charset_is_read_declared_or_not(sentence, charset, declared):
    header = f"text/html; charset={charset}" if declared == "header" else "text/html"
    meta = f'<meta charset="{charset}">' if declared == "meta" else ""
    page = f"<html><head>{meta}</head><body><p>{sentence}</p></body></html>"
    assert extract(page.encode(charset), header)[1] == sentence


@pytest.mark.parametrize(
    ("real", "declared"), [("utf-8", "iso-8859-1"), ("cp1252", "utf-8"), ("cp1252", "base64")]
)
def test_a_wrong_declaration_is_overruled(real, declared):
    assert extract(FRENCH.encode(real), f"text/plain; charset={declared}")[1] == FRENCH


def test_a_long_text_is_cut_at_a_line():
    text = "\n".join(lines("\n".join(f"{n} {PROSE}" for n in range(3000))))
    assert len(text) <= MAX_TEXT_CHARS
    assert text.endswith(PROSE)


PIECES = ["<p>", "<table>", "<tr>", "<td>", "<th>", "<h2>", "Notes", "</h2>", "<div>", "</div>"]
PIECES += ["<table class=infobox>", "&#0;", "&#1;", "&#xd800;", "\0", "\n", "{'a': '\\ud800\\0'}"]


@given(
    st.binary() | st.lists(st.sampled_from(PIECES) | st.text()).map(lambda p: "".join(p).encode()),
    st.sampled_from(["", "text/html", "text/plain; charset=utf-7", "x; charset=utf-16"]),
)
def test_any_bytes_give_text_that_a_database_can_store(body, content_type):
    title, text = extract(body, content_type)
    assert b"\0" not in (title + text).encode()
    assert all(line and line == line.strip() for line in text.splitlines())


@needs_data
@pytest.mark.parametrize(
    ("name", "kept", "dropped"),
    [
        ("Achilles.html", "In Greek mythology, Achilles was a Greek hero", "External links"),
        ("Genghis_Khan.html", "\nMother: Hö'elün\n", "part of a series"),
        ("Albert_Einstein.txt", "\nBorn: 14 March 1879; Ulm", "{'Born'"),
        ("Albert_Schweitzer.txt", "(14 January 1875 – 4 September 1965)", "(listen)"),
        ("Stephen_King.txt", "\nOccupation: Author\n", "[update]"),
        ("Moon.txt", "\nSatellite of: Earth\n", "displaystyle"),
        ("Garfield.txt", "Garfield is set in Muncie", "Toonopedia"),
        ("Mario.txt", "created by Japanese game designer", "Documentation License"),
        ("samples/Albert_Einstein.html", "Ulm, Kingdom of Württemberg", "Privacy policy"),
        ("samples/fandom_harrypotter.html", "\nLight: Icy blue\n", "↑"),
        ("samples/wikipedia_Bengaluru_2026.html", "\nFounded by: Kempe Gowda I\n", "Jump to"),
        ("samples/wikipedia_List_of_time_loop_films.html", "Day; Year: 1993;", "Retrieved"),
        ("samples/winfuture_NASA_iso-8859-1.html", "ebenso spektakuläre", "Impressum"),
    ],
)
def test_real_pages_come_out_clean(name, kept, dropped):
    _, text = extract((DATA / "pages" / name).read_bytes(), "")
    assert kept in text
    assert dropped not in text
    assert not re.search(r"\[\d+\]|\[edit\]|ISBN|\ufffd|Ã", text)


def test_a_lead_that_ends_in_a_footnote_mark_stays_first():
    article = "\n".join(
        ["Otter", "Diet", "Fish", "Range", "Rivers", f"{PROSE}[9]", "Life", PROSE * 2]
    )
    assert extract(article.encode(), "text/plain")[1].splitlines()[0] == PROSE
