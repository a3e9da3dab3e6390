import asyncio
import json

import httpx
import pytest

from subjects.subject import Subject
from tests.retrieval.fakes import TEXT, eventually, otter, texts
from tests.shared import DATA, needs_data

pytestmark = pytest.mark.anyio

ARTICLE = "https://en.wikipedia.org/wiki/Eurasian_otter"
API = "en.wikipedia.org/w/api.php"


async def test_a_reference_to_wikipedia_is_read_once_through_the_api(internet, wiki):
    wiki.article("Eurasian otter", f"{TEXT}\n\n== Diet ==\nFish.\n\n== See also ==\nBeaver")
    async with internet.retriever("reference", "wikipedia", contact="op@example.org") as retriever:
        (article,) = (await retriever.own_pages(otter(ARTICLE))).documents
    assert (article.kind, article.title) == ("wikipedia", "Eurasian otter")
    assert article.text == f"{TEXT}\nDiet\nFish."
    assert article.url == "https://en.wikipedia.org/w/index.php?oldid=77"
    [request] = internet.requests
    assert "(op@example.org)" in request.headers["User-Agent"]


@pytest.mark.parametrize(
    ("description", "title"),
    [
        ("A British rock singer.", "Mercury (singer)"),
        ("The planet nearest to the Sun.", "Mercury (planet)"),
        ("A British jazz singer.", None),
        ("The office cat.", None),
    ],
)
async def test_a_namesakes_article_is_not_taken(internet, wiki, description, title):
    wiki.article("Mercury", "Mercury may be a planet or a British jazz singer.", disambiguation="")
    wiki.article("Mercury (planet)", "Mercury is the first planet, and the nearest to the Sun.")
    wiki.article("Mercury (singer)", "Mercury was a British singer in a rock band.")
    wiki.article("Mercury Prize", "The prize went to a British jazz singer and the office cat.")
    wiki.hits = list(wiki.articles)
    async with internet.retriever("wikipedia") as retriever:
        findings = await retriever.own_pages(Subject("Mercury", "thing", description))
    assert [each.title for each in findings.documents] == ([title] if title else [])
    assert findings.unreachable == ()


@pytest.mark.parametrize(("more", "expected"), [({}, 1), ({"tofragment": "Otter"}, 0)])
async def test_a_name_may_redirect_but_not_to_a_section(internet, wiki, more, expected):
    wiki.article("Lutrinae", "These river mammals eat fish.")
    wiki.redirects["Otter"] = {"to": "Lutrinae", **more}
    async with internet.retriever("wikipedia") as retriever:
        assert len(texts(await retriever.own_pages(otter(None)))) == expected


async def test_a_search_pages_on_to_other_articles(internet, wiki):
    wiki.hits = ["Eurasian otter", *(f"Otter ({n})" for n in range(4)), "Holt", "Gone"]
    wiki.article("Holt", "A holt is an otter's den.")
    async with internet.retriever("wikipedia") as retriever:
        findings = await retriever.search(otter(ARTICLE), 'Has it a den OR insource:/x/ -"y"?')
    assert (texts(findings), findings.unreachable) == (["A holt is an otter's den."], ())
    assert internet.requests[0].url.params["srsearch"] == "otter den insource x y"


@pytest.mark.parametrize(
    "reply",
    [
        httpx.Response(200, json={"error": {"code": "ratelimited"}}),
        httpx.Response(200, json={"error": {"code": "maxlag"}}, headers={"Retry-After": "5"}),
        httpx.Response(429, headers={"Retry-After": "20"}),
        httpx.Response(403, text="Please set a user agent."),
    ],
)
async def test_a_busy_wikimedia_is_left_alone_and_asked_again_later(internet, wiki, reply):
    wiki.article("Eurasian otter", TEXT)
    internet.routes[API] = reply
    async with internet.retriever("wikipedia", "wikidata") as retriever:
        assert "wikipedia" in (await retriever.own_pages(otter(ARTICLE))).unreachable
        asked = len(internet.requests)
        assert (await retriever.own_pages(otter(f"{ARTICLE}s"))).unreachable == (
            "wikipedia",
            "wikidata",
        )
        assert len(internet.requests) == asked
        internet.routes[API] = wiki
        internet.advance(seconds=30)
        assert texts(await eventually(lambda: retriever.own_pages(otter(ARTICLE)), texts)) == [TEXT]


@pytest.mark.parametrize(("contact", "allowed"), [(None, 10), ("op@example.org", 200)])
async def test_all_its_sites_together_keep_to_wikimedias_limits(internet, wiki, contact, allowed):
    flying, peaks = set(), []

    async def count(request):
        flying.add(request)
        await asyncio.sleep(0)
        peaks.append(len(flying))
        flying.remove(request)
        return wiki(request) if request.url.params else httpx.Response(404)

    internet.routes = dict.fromkeys([*internet.routes, "fr.wikipedia.org"], count)
    urls = ["https://fr.wikipedia.org/wiki/Loutre", *(f"{ARTICLE}{n}" for n in range(150))]
    async with internet.retriever("reference", "wikipedia", "wikidata", contact=contact) as ours:
        await asyncio.gather(*(ours.own_pages(otter(url)) for url in urls))
        assert (max(peaks), len(peaks)) == (1, allowed)
        assert internet.asked("fr.wikipedia.org")
        internet.advance(minutes=1)
        wiki.article("Eurasian otter", TEXT)
        assert texts(await eventually(lambda: ours.own_pages(otter(ARTICLE)), texts)) == [TEXT]


def recorded(name):
    return httpx.Response(200, json=json.loads((DATA / "replies" / name).read_bytes()))


@needs_data
async def test_recorded_search_and_extract_replies_are_read(internet):
    internet.routes[API] = lambda request: recorded(
        "mediawiki_search.json" if "list" in request.url.params else "mediawiki_extracts.json"
    )
    async with internet.retriever("wikipedia") as retriever:
        [article] = (await retriever.search(otter(), "Is it from America?")).documents
    assert article.url == "https://en.wikipedia.org/wiki/North_America"
    assert article.text.startswith("North America is a continent")
    assert "<" not in article.text
    assert "\nSee also" not in article.text


@needs_data
async def test_a_recorded_reply_with_no_query_is_an_empty_search(internet):
    internet.routes[API] = recorded("mediawiki_warning_no_query.json")
    async with internet.retriever("wikipedia") as retriever:
        findings = await retriever.search(otter(), "Is it from America?")
    assert (findings.documents, findings.unreachable) == ((), ())
