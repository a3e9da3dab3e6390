import asyncio
import logging
from dataclasses import replace
from typing import get_args

import httpx
import pytest

from retrieval import cache
from retrieval.config import SourceName
from retrieval.fetching.names import STALLED_AFTER_SECONDS
from retrieval.retriever import SOURCES
from tests.retrieval.fakes import (
    PAGE,
    TEXT,
    FakeWikimedia,
    eventually,
    hang,
    otter,
    promptly,
    text,
    texts,
)

pytestmark = pytest.mark.anyio

PLACE = "pages.example/otter"


async def test_the_description_comes_first_then_the_dossier_then_pages(internet):
    internet.routes[PLACE] = text()
    subject = replace(otter(), dossier=("It swims.", "It has fur."))
    async with internet.retriever("reference", "dossier") as retriever:
        findings = await retriever.own_pages(subject)
    documents = retriever.shipped(subject) + findings.documents
    assert [(each.kind, each.url, each.text) for each in documents] == [
        ("description", "q20:description", subject.description),
        ("dossier", "q20:dossier", "It swims.\nIt has fur."),
        ("reference", PAGE, TEXT),
    ]
    assert findings.unreachable == ()


def test_every_source_that_the_setting_takes_exists():
    assert set(get_args(SourceName)) == {"dossier", *(source.name for source in SOURCES)}


async def test_a_source_that_is_off_is_not_used(internet):
    async with internet.retriever("reference") as retriever:
        subject = replace(otter(None), dossier=("It swims.",))
        documents = retriever.shipped(subject) + (await retriever.own_pages(subject)).documents
        assert (await retriever.search(otter(), "Does it swim?")).documents == ()
    assert [document.kind for document in documents] == ["description"]
    assert internet.requests == []


async def test_a_thousand_callers_share_one_fetch_and_the_same_documents(internet):
    internet.routes[PLACE] = text()
    async with internet.retriever() as retriever:
        results = await asyncio.gather(*(retriever.own_pages(otter()) for _ in range(1000)))
        results.append(await retriever.own_pages(otter()))
    assert len(internet.asked(PLACE)) == 1
    assert len({tuple(map(id, findings.documents)) for findings in results}) == 1
    assert texts(results[0]) == [TEXT]


async def test_a_restart_reads_the_store_and_not_the_network(internet):
    internet.routes[PLACE] = text()
    for _ in range(2):
        async with internet.retriever() as retriever:
            assert texts(await retriever.own_pages(otter())) == [TEXT]
    assert len(internet.asked(PLACE)) == 1


async def test_a_new_extraction_does_not_use_what_the_old_one_stored(internet, monkeypatch):
    for version, said in enumerate(["An otter is 109 hairs.", "An otter is 10^9 hairs."]):
        monkeypatch.setattr(cache, "EXTRACTION_VERSION", version)
        internet.routes[PLACE] = text(said)
        async with internet.retriever() as retriever:
            assert texts(await retriever.own_pages(otter())) == [said]


@pytest.mark.parametrize("hangs", [False, True])
async def test_a_broken_store_fails_no_question(internet, hangs):
    class BrokenShelf:
        async def get(self, *_):
            if hangs:
                await hang()
            raise RuntimeError("the database is restarting")

        put = get

    internet.store, internet.routes[PLACE] = BrokenShelf(), text()
    async with internet.retriever() as retriever:
        assert texts(await promptly(retriever.own_pages(otter()))) == [TEXT]


async def test_a_caller_that_leaves_does_not_cancel_the_fetch_for_others(internet):
    internet.routes[PLACE] = text()
    async with internet.retriever() as retriever:
        leaver = asyncio.create_task(retriever.own_pages(otter()))
        await asyncio.sleep(0)
        leaver.cancel()
        assert texts(await retriever.own_pages(otter())) == [TEXT]


async def test_a_page_that_misses_the_deadline_serves_later_questions(internet):
    release = asyncio.Event()

    async def slow(request):
        await release.wait()
        return text()

    internet.routes[PLACE] = slow
    async with internet.retriever(deadline_seconds=0.05) as retriever:
        first = await retriever.own_pages(otter())
        release.set()
        later = await eventually(lambda: retriever.own_pages(otter()), texts)
    assert (texts(first), first.unreachable) == ([], ("reference",))
    assert (texts(later), later.unreachable) == ([TEXT], ())
    assert len(internet.asked(PLACE)) == 1


async def test_a_hanging_page_is_waited_for_once(internet):
    internet.routes[PLACE] = hang
    async with internet.retriever(deadline_seconds=0.05) as retriever:
        await retriever.own_pages(otter())
        again = asyncio.create_task(retriever.own_pages(otter()))
        await asyncio.sleep(0)
        assert again.done()
    assert again.result().unreachable == ("reference",)


async def test_a_host_that_timed_out_is_not_waited_for_with_each_subject(internet):
    async def time_out(request):
        await asyncio.sleep(cache.GRACE_SECONDS * 1.2)
        raise httpx.ReadTimeout("")

    internet.routes |= {PLACE: time_out, "pages.example/beaver": hang}
    async with internet.retriever() as retriever:
        await retriever.own_pages(otter())
        other = asyncio.wait_for(retriever.own_pages(otter("https://pages.example/beaver")), 15)
        assert (await other).unreachable == ("reference",)


async def test_a_hanging_resolver_is_not_waited_for_with_each_host(internet):
    internet.addresses = {"pages.example": hang, "other.example": hang}
    async with internet.retriever() as retriever:
        first = asyncio.create_task(retriever.own_pages(otter()))
        await asyncio.sleep(STALLED_AFTER_SECONDS * 1.2)
        other = asyncio.wait_for(retriever.own_pages(otter("https://other.example/")), 15)
        assert (await other).unreachable == ("reference",)
        first.cancel()


async def test_a_failure_is_retried_later_and_never_kept_as_empty(internet):
    internet.routes[PLACE] = httpx.Response(500)
    async with internet.retriever() as retriever:
        for _ in range(3):
            assert (await retriever.own_pages(otter())).unreachable == ("reference",)
        assert len(internet.asked(PLACE)) == 1
        internet.routes[PLACE] = text()
        internet.advance(seconds=11)
        assert (await eventually(lambda: retriever.own_pages(otter()), texts)).unreachable == ()


@pytest.mark.parametrize(
    "reply",
    [
        httpx.Response(404),
        httpx.Response(410),
        httpx.Response(200, html="<html><body></body></html>"),
        httpx.Response(200, content=b"%PDF-1.7", headers={"Content-Type": "application/pdf"}),
    ],
)
async def test_a_source_with_nothing_is_not_unreachable(internet, reply):
    internet.routes[PLACE] = reply
    async with internet.retriever() as retriever:
        findings = await retriever.own_pages(otter())
        assert (texts(findings), findings.unreachable) == ([], ())
        internet.routes[PLACE] = text()
        internet.advance(hours=1)
        await eventually(lambda: retriever.own_pages(otter()), texts)


async def test_a_stale_snapshot_is_served_until_its_refresh_succeeds(internet):
    internet.routes[PLACE] = text()
    async with internet.retriever() as retriever:
        await retriever.own_pages(otter())
    internet.advance(days=31)
    internet.routes[PLACE] = httpx.Response(500)
    async with internet.retriever() as retriever:
        failed = await eventually(lambda: retriever.own_pages(otter()), lambda f: f.unreachable)
        assert texts(failed) == [TEXT]
        internet.advance(minutes=1)
        internet.routes[PLACE] = text("Otters hold hands.")
        assert texts(await retriever.own_pages(otter())) == [TEXT]
        fresh = await eventually(lambda: retriever.own_pages(otter()), lambda f: not f.unreachable)
    assert texts(fresh) == ["Otters hold hands."]


async def test_memory_is_bounded(internet):
    async with internet.retriever() as retriever:
        for number in [*range(cache.MAX_ENTRIES + 1), 0]:
            internet.advance(seconds=0.2)
            await retriever.own_pages(otter(f"{PAGE}/{number}"))
    assert len(internet.asked(f"{PLACE}/0")) == 2


async def test_logs_never_show_the_subject(internet, caplog):
    def fail(request):
        raise httpx.ReadError(f"while reading {request.url}")

    caplog.set_level(logging.DEBUG)
    internet.routes |= {
        PLACE: fail,
        "en.wikipedia.org": httpx.Response(200, json={"query": {"search": "otter"}}),
        "www.wikidata.org": fail,
    }
    async with internet.retriever("reference", "wikipedia", "wikidata") as retriever:
        findings = await retriever.own_pages(otter())
        await retriever.search(otter(), "Does it swim?")
    assert findings.unreachable == ("reference", "wikipedia", "wikidata")
    assert all(name in caplog.text for name in findings.unreachable)
    assert not any(word in caplog.text.lower() for word in ("otter", "pages.example", "swim"))


async def test_a_failure_that_repeats_is_logged_once(internet, caplog):
    internet.addresses["pages.example"] = []
    async with internet.retriever() as retriever:
        for number in range(5):
            await retriever.own_pages(otter(f"{PAGE}/{number}"))
    assert caplog.text.count("does not resolve") == 1


async def test_a_check_passes_the_caches_and_names_each_cure(internet):
    internet.routes |= {
        PLACE: text(),
        "en.wikipedia.org": httpx.Response(403, text="Set a user agent"),
        "searx.example": httpx.Response(403, text="Forbidden"),
    }
    sources = ("dossier", "reference", "wikipedia", "searxng")
    async with internet.retriever(*sources, searxng_url="http://searx.example") as retriever:
        await retriever.own_pages(otter())
        checks = await retriever.check(otter())
    assert [(c.source, c.ok) for c in checks] == [(s, s in sources[:2]) for s in sources]
    assert "Q20_CONTACT" in checks[2].detail
    assert "search.formats" in checks[3].detail
    assert len(internet.asked(PLACE)) == 2


async def test_with_a_dossier_no_turn_waits_in_our_own_queue_for_wikimedia(internet):
    internet.routes["en.wikipedia.org"] = hang
    first, second = (
        replace(otter(f"https://en.wikipedia.org/wiki/{title}"), dossier=("It swims.",))
        for title in ("Otter", "Beaver")
    )
    async with internet.retriever("dossier", "wikipedia") as retriever:
        ahead = asyncio.create_task(retriever.own_pages(first))
        await eventually(lambda: asyncio.sleep(0, internet.requests), bool)
        assert (await promptly(retriever.own_pages(second))).unreachable == ("wikipedia",)
        ahead.cancel()


async def test_with_a_dossier_a_slow_host_is_waited_for_only_once(internet, monkeypatch):
    monkeypatch.setattr(cache, "GRACE_SECONDS", 600)
    internet.routes["pages.example"] = hang
    subjects = [replace(otter(f"{PAGE}/{number}"), dossier=("It swims.",)) for number in (1, 2)]
    async with internet.retriever("dossier", "reference", deadline_seconds=0.05) as retriever:
        await retriever.own_pages(subjects[0])
        monkeypatch.setattr(retriever, "_deadline", lambda: asyncio.get_running_loop().time() + 600)
        assert (await promptly(retriever.own_pages(subjects[1]))).unreachable == ("reference",)


async def test_searches_leave_room_for_subjects_own_pages(internet):
    FakeWikimedia(internet).article("Otter", TEXT)
    subject = otter("https://en.wikipedia.org/wiki/Otter")
    async with internet.retriever("wikipedia") as retriever:
        for number in range(20):
            await retriever.search(subject, f"Does it eat fish{number}?")
        assert texts(await retriever.own_pages(subject)) == [TEXT]


async def test_a_boards_search_leaves_nothing_for_another_to_find(internet):
    hits = {"results": [{"url": "https://pages.example/more"}]}
    internet.routes |= {
        "searx.example": httpx.Response(200, json=hits),
        "pages.example/more": text(),
    }
    async with internet.retriever(
        "wikipedia", "searxng", searxng_url="http://searx.example"
    ) as retriever:
        for _ in range(2):
            assert texts(await retriever.search_afresh(otter(), "Does it swim?")) == [TEXT]
    asked = [request.url.path for request in internet.requests]
    assert (asked.count("/more"), asked.count("/robots.txt")) == (2, 2)
    assert internet.asked("en.wikipedia.org") == []
