"""A subject that has only a section of a wider article must not get its neighbours' facts."""

import httpx
import pytest

from retrieval.config import RetrievalConfig
from retrieval.drafting import DraftError, draft_subjects
from subjects.subject import Subject
from tests.retrieval.fakes import claim, texts

pytestmark = pytest.mark.anyio

WIKI = "https://en.wikipedia.org/wiki/"
LIST = "List of toys"
OWN = "Woody is a cowboy doll.\nVoice\nHe is voiced by Tom Hanks."
HEADINGS = [
    '<h2 id="Woody">Woody</h2>',
    '<h2 data-mw-anchor="Woody">Woody</h2>',
    '<div class="mw-heading"><h2><span id="Woody"></span>The sheriff</h2></div>',
]


def toys(heading=HEADINGS[0]):
    return (
        "<p>These are the toys.</p><h2>Rex</h2><p>He has a long tail.</p>"
        f"{heading}<p>Woody is a cowboy doll.</p><h3>Voice</h3><p>He is voiced by Tom Hanks.</p>"
        "<h2>Buzz</h2><p>He is a space ranger.</p>"
    )


def woody(url):
    return Subject("Woody", "fictional_character", "A cowboy doll.", (), url)


@pytest.fixture(
    params=[
        ("Woody_(toy)", {"tofragment": "Woody"}),
        ("Woody_(toy)", {}),
        ("List_of_toys#Woody", {}),
    ],
    ids=["redirect to a section", "redirect to a list", "link to a section"],
)
def url(request, wiki):
    path, fragment = request.param
    wiki.redirects["Woody (toy)"] = {"to": LIST, **fragment}
    wiki.article(LIST, toys())
    return WIKI + path


async def read(internet, subject, *sources):
    async with internet.retriever(*sources, contact="op@example.org") as retriever:
        findings = await retriever.own_pages(subject)
    assert findings.unreachable == ()
    return texts(findings)


@pytest.mark.parametrize("heading", HEADINGS)
async def test_only_the_subjects_section_is_its_article(internet, wiki, url, heading):
    wiki.article(LIST, toys(heading))
    assert await read(internet, woody(url), "wikipedia") == [OWN]


async def test_a_section_that_is_gone_gives_nothing(internet, wiki, url):
    wiki.article(LIST, toys("<h2>Others</h2>"))
    assert await read(internet, woody(url), "wikipedia") == []


@pytest.mark.parametrize("path", ["Woody#Voice", "Sheriff_Woody#:~:text=doll"])
async def test_a_link_into_the_subjects_own_article_gives_all_of_it(internet, wiki, path):
    wiki.article("Woody", "<p>Woody is a cowboy doll.</p><h2>Voice</h2><p>Tom Hanks.</p>")
    wiki.redirects["Sheriff Woody"] = {"to": "Woody"}
    [text] = await read(internet, woody(WIKI + path), "wikipedia")
    assert text == "Woody is a cowboy doll.\nVoice\nTom Hanks."


@pytest.mark.parametrize("sources", [("wikidata",), ("wikipedia", "wikidata")])
async def test_the_claims_are_the_subjects_own_and_not_the_lists(internet, wiki, url, sources):
    wiki.entity("Q1", "toys", LIST, "Wikimedia list article", ["Woody"], P31=[claim("Q3")])
    wiki.entity("Q2", "Woody", None, "cowboy doll", P31=[claim("Q4")])
    wiki.entity("Q3", "list")
    wiki.entity("Q4", "doll")
    claims = (await read(internet, woody(url), *sources))[-1]
    assert "Woody is a doll." in claims
    assert "list" not in claims


async def test_no_entry_is_drafted_from_the_list(internet, url):
    seams = {"resolver": internet.resolve, "transport": internet}
    [draft] = [each async for each in draft_subjects([url], RetrievalConfig(), **seams)]
    assert isinstance(draft, DraftError)
    assert "only a section of 'List of toys' on 'Woody'" in draft.cause


@pytest.mark.parametrize(
    ("path", "script"),
    [("Toys#Woody", ""), ("Woody", '{"wgInternalRedirectTargetUrl":"/wiki/Toys#Woody"}')],
)
async def test_another_wikis_page_is_cut_to_the_section_too(internet, path, script):
    page = f"<html><head><script>{script}</script></head><body><h1>Toys</h1>{toys()}</body></html>"
    internet.routes[f"fans.example/{path.partition('#')[0]}"] = httpx.Response(200, html=page)
    assert await read(internet, woody(f"https://fans.example/{path}"), "reference") == [OWN]
