import asyncio
import json

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrieval.sources import words
from tests.retrieval.fakes import PAGE, eventually, hang, otter, text, texts
from tests.shared import DATA, needs_data

pytestmark = pytest.mark.anyio

SETTINGS = {"searxng_url": "http://searx.example", "brave_api_key": "b", "tavily_api_key": "t"}
HOSTS = {"searxng": "searx.example", "brave": "api.search.brave.com", "tavily": "api.tavily.com"}
QUESTION = "Does it have a den?"

each_engine = pytest.mark.parametrize("engine", HOSTS)


def results(*urls, more=False):
    """A reply that all three engines could have sent."""
    hits = [{"url": url, "content": "A snippet.", "description": "A snippet."} for url in urls]
    web = {"web": {"results": hits}} if hits else {}
    return httpx.Response(
        200, json={"results": hits, "query": {"more_results_available": more}, **web}
    )


async def search(internet, engine):
    async with internet.retriever("reference", engine, **SETTINGS) as retriever:
        return await retriever.search(otter(), QUESTION)


@each_engine
async def test_hits_are_fetched_by_us_and_no_snippet_or_key_travels(internet, engine):
    internet.addresses["searx.example"] = ["10.0.0.1"]  # the operator's own, so trusted
    internet.routes |= {
        HOSTS[engine]: results(
            PAGE, None, "javascript:1", "http://10.0.0.1/", "https://a.example/"
        ),
        "a.example/": text("Otters sleep in dens."),
    }
    findings = await search(internet, engine)
    assert [(each.kind, each.url, each.text) for each in findings.documents] == [
        ("web", "https://a.example/", "Otters sleep in dens.")
    ]
    assert findings.unreachable == ()
    assert {request.headers["Host"] for request in internet.requests} == {
        HOSTS[engine],
        "a.example",
    }
    for request in internet.asked("a.example"):
        assert not {"authorization", "x-subscription-token"} & set(request.headers)


async def test_each_engine_is_asked_in_its_own_way(internet):
    internet.routes = dict.fromkeys(HOSTS.values(), results())
    async with internet.retriever(*HOSTS, **SETTINGS) as retriever:
        findings = await retriever.search(otter(), "!!g :de Is it <3 site:dens.example?")
    assert (findings.documents, findings.unreachable) == ((), ())
    [searxng], [brave], [tavily] = map(internet.asked, HOSTS.values())
    query = "otter g de 3 site dens example"
    assert (searxng.url.path, searxng.url.params["q"]) == ("/search", query)
    assert (brave.headers["X-Subscription-Token"], brave.url.params["q"]) == ("b", query)
    assert (tavily.method, tavily.headers["Authorization"]) == ("POST", "Bearer t")
    assert json.loads(tavily.content)["query"] == query


@pytest.mark.parametrize(
    ("engine", "parameter", "pages"),
    [("searxng", "pageno", ["1", "2"]), ("brave", "offset", ["0", "1"]), ("tavily", "", [None])],
)
async def test_a_second_page_is_asked_for_when_the_first_has_too_few(
    internet, engine, parameter, pages
):
    internet.routes[HOSTS[engine]] = results("https://a.example/paper.pdf", more=True)
    await search(internet, engine)
    assert [request.url.params.get(parameter) for request in internet.requests] == pages


@pytest.mark.parametrize(
    ("engine", "reply", "advice"),
    [
        ("searxng", httpx.Response(403, text="Forbidden"), "search.formats"),
        ("searxng", httpx.Response(429, text="Too Many Requests"), "server.limiter"),
        ("searxng", httpx.Response(200, html="<p>Hello</p>"), "JSON"),
        (
            "searxng",
            httpx.Response(200, json={"results": [], "unresponsive_engines": [["a", "timeout"]]}),
            "engines",
        ),
        ("searxng", httpx.Response(200, json={"results": 7}), "check its URL"),
        ("brave", httpx.Response(422, json={"type": "ErrorResponse"}), "Q20_BRAVE_API_KEY"),
        ("tavily", httpx.Response(401, json={"detail": {}}), "Q20_TAVILY_API_KEY"),
        ("tavily", httpx.Response(432, json={"detail": {}}), "usage limit"),
    ],
)
async def test_a_failing_engine_is_unreachable_and_its_check_says_why(
    internet, engine, reply, advice
):
    internet.routes[HOSTS[engine]] = reply
    async with internet.retriever(engine, **SETTINGS) as retriever:
        assert (await retriever.search(otter(), QUESTION)).unreachable == (engine,)
        [check] = await retriever.check(otter())
    assert not check.ok
    assert advice in check.detail


@pytest.mark.parametrize(("limit", "left"), [("1, 2000", "0, 900"), ("50, 0", "0, 0")])
async def test_brave_is_left_alone_until_its_spent_window_resets(internet, limit, left):
    headers = {"Limit": limit, "Remaining": left, "Reset": "1, 1419704"}
    headers = {f"X-RateLimit-{name}": value for name, value in headers.items()}
    internet.routes[HOSTS["brave"]] = httpx.Response(429, headers=headers)
    async with internet.retriever("brave", **SETTINGS) as retriever:
        await retriever.search(otter(), "Does it swim?")
        await retriever.search(otter(), "Does it dive?")
        assert len(internet.requests) == 1
        internet.advance(seconds=1)
        await retriever.search(otter(), "Does it fly?")
    assert len(internet.requests) == 2


async def test_a_hanging_hit_does_not_cost_the_others(internet):
    internet.routes |= {
        HOSTS["tavily"]: results("https://slow.example/", "https://a.example/"),
        "slow.example": hang,
        "a.example/": text("Otters sleep in dens."),
    }
    async with internet.retriever("tavily", deadline_seconds=0.2, **SETTINGS) as retriever:
        findings = await eventually(lambda: retriever.search(otter(), QUESTION), texts)
    assert findings.unreachable == ()
    assert len(internet.asked(HOSTS["tavily"])) == len(internet.asked("a.example/")) == 1


async def test_a_hanging_engine_delays_one_question_and_recovers_unaided(internet):
    internet.routes |= {HOSTS["tavily"]: hang, "a.example/": text()}
    async with internet.retriever("tavily", deadline_seconds=0.2, **SETTINGS) as retriever:
        await retriever.search(otter(), "Does it swim?")
        other = asyncio.create_task(retriever.search(otter(), "Does it dive?"))
        for _ in range(10):
            await asyncio.sleep(0)
        assert other.result().unreachable == ("tavily",)
        assert len(internet.requests) == 1
        internet.routes[HOSTS["tavily"]] = results("https://a.example/")
        internet.advance(seconds=10)
        await eventually(lambda: retriever.search(otter(), QUESTION), texts)


@given(st.text(), st.text())
def test_a_query_is_plain_words_within_every_services_limits(name, question):
    query = words.query(name, words.keywords(question))
    assert len(query) < 300
    assert len(query.split()) <= 50
    assert all(word.isalnum() and word not in ("OR", "AND", "NOT") for word in query.split())


@needs_data
@each_engine
async def test_the_first_hits_of_a_recorded_reply_are_fetched(internet, engine):
    reply = json.loads((DATA / "replies" / f"{engine}_search.json").read_bytes())
    urls = [hit["url"] for hit in reply.get("web", reply)["results"]][:3]
    internet.routes[HOSTS[engine]] = httpx.Response(200, json=reply)
    for url in map(httpx.URL, urls):
        internet.routes[url.host + url.path] = text(f"An otter at {url}.")
    assert [document.url for document in (await search(internet, engine)).documents] == urls
