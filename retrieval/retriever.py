"""All configured sources at once, under one deadline. One that fails raises nothing."""

import asyncio
from collections.abc import Callable, Container, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from datetime import datetime

import httpx

from retrieval.cache import SourceCache, SourceRequest, capped
from retrieval.config import RetrievalConfig
from retrieval.documents import Document, Findings, SourceStore
from retrieval.errors import Nothing, RetrievalError, Unreachable
from retrieval.extraction.worker import Extractor
from retrieval.fetching.http import WIKIMEDIA_PER_MINUTE, Http
from retrieval.fetching.names import Resolver, system_resolver
from retrieval.fetching.pace import Purpose
from retrieval.fetching.pages import Downloader
from retrieval.sources import words
from retrieval.sources.source import Searcher, Source
from retrieval.sources.web import Brave, Reference, SearXNG, Tavily
from retrieval.sources.wikidata import Wikidata
from retrieval.sources.wikipedia import Wikipedia
from subjects.subject import Subject

PAGE_SOURCES = (Reference, Wikipedia, Wikidata)
ENGINES = (SearXNG, Brave, Tavily)
SOURCES = (*PAGE_SOURCES, *ENGINES)
CHECK_SECONDS = 10.0


@dataclass(frozen=True)
class SourceCheck:
    source: str
    ok: bool
    detail: str  # one line: what the source gave, or what to fix


class Retriever:
    def __init__(
        self,
        config: RetrievalConfig,
        store: SourceStore,
        clock: Callable[[], datetime],
        *,
        resolver: Resolver = system_resolver,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        self._config = config
        self._http = Http(config, clock, resolver, transport)
        self._extractor = Extractor()
        self._cache = SourceCache(store, clock, config.snapshot_max_age)
        self._sources = self._make_sources("own_page")
        self._searchers = [s for s in self._make_sources("search") if isinstance(s, Searcher)]
        self._gatherers = self._make_sources("gathering")
        self.uses_dossiers = "dossier" in config.sources
        # The sources that have a page of a subject's own, and those that a board's round searches.
        self.page_sources: list[str] = sorted(
            kind.name for kind in PAGE_SOURCES if kind.name in config.sources
        )
        self.engines: list[str] = sorted(
            kind.name for kind in ENGINES if kind.name in config.sources
        )
        self.can_search = bool(self._searchers)

    def shipped(self, subject: Subject) -> tuple[Document, ...]:
        """What comes with the subject: its description, and its dossier."""
        description = Document("q20:description", "description", subject.name, subject.description)
        if not self.uses_dossiers or not subject.dossier:
            return (description,)
        return description, Document(
            "q20:dossier", "dossier", subject.name, "\n".join(subject.dossier)
        )

    async def own_pages(self, subject: Subject) -> Findings:
        """For practice: from the live web, or as they were last fetched.

        With a dossier to answer from, a turn waits neither for a host that has been slow nor in
        our own queue for Wikimedia.
        """
        requests, unawaited = _own_requests(self._sources, subject), set()
        if self.uses_dossiers and subject.dossier:
            unawaited = {each.host for each in requests if self._cache.is_slow(each.host)}
            if self._http.wikimedia.is_busy:
                unawaited |= {Wikipedia.name, Wikidata.name}
        return await self._cache.collect(requests, self._deadline(), unawaited)

    async def gather(self, subject: Subject) -> tuple[Findings, dict[str, str]]:
        """For a board: the subject's own pages, and why any source failed. It waits its turn.

        It neither reads nor fills practice's cache, which would show who is on a sealed board.
        """
        documents: list[Document] = []
        missing, failures = {}, {}
        for request in _own_requests(self._gatherers, subject):
            try:
                documents += await capped(request.fetch(), None)
            except Nothing as nothing:
                missing[request.source] = nothing.finding
            except Unreachable as failure:
                failures[request.source] = str(failure)
        return Findings(tuple(documents), tuple(failures), missing), failures

    async def search(self, subject: Subject, question: str, skip: Container[str] = ()) -> Findings:
        """For practice: other pages that may bear on the question."""
        searchers = [each for each in self._searchers if each.name not in skip]
        return await self._search_all(searchers, self._cache, subject, question)

    async def search_afresh(self, subject: Subject, question: str) -> Findings:
        """For a board's round: it finds nothing cached, and leaves nothing, not even a robots.txt.

        Wikipedia isn't searched. Its pace is too slow to give every round the same.
        """
        sources = self._make_sources("search")
        engines = [s for s in sources if isinstance(s, Searcher) and s.name in self.engines]
        cache = SourceCache(SourceStore(), self._http.clock, self._config.snapshot_max_age)
        async with aclosing(cache):
            return await self._search_all(engines, cache, subject, question)

    async def check(self, subject: Subject) -> list[SourceCheck]:
        """Tries each source on a subject that all of them should know, past the cache."""
        checks = await asyncio.gather(*(self._check(source, subject) for source in self._sources))
        if self.uses_dossiers:
            checks.insert(0, SourceCheck("dossier", True, f"has {len(subject.dossier)} sentences"))
        return checks

    async def aclose(self) -> None:
        await self._cache.aclose()
        await self._http.aclose()
        await self._extractor.aclose()

    def _deadline(self) -> float:
        return asyncio.get_running_loop().time() + self._config.deadline_seconds

    def _make_sources(self, purpose: Purpose) -> list[Source]:
        http = self._http.serving(purpose)
        shared = http, Downloader(http), self._extractor
        return [kind(*shared) for kind in SOURCES if kind.name in self._config.sources]

    async def _search_all(
        self, searchers: Sequence[Searcher], cache: SourceCache, subject: Subject, question: str
    ) -> Findings:
        keywords, deadline = words.keywords(question), self._deadline()
        searches = (self._search(each, cache, subject, keywords, deadline) for each in searchers)
        found = await asyncio.gather(*searches) if keywords else []
        documents = {each.snapshot: each for findings in found for each in findings.documents}
        unreachable = (name for findings in found for name in findings.unreachable)
        return Findings(tuple(documents.values()), tuple(unreachable))

    async def _search(
        self,
        source: Searcher,
        cache: SourceCache,
        subject: Subject,
        keywords: Sequence[str],
        deadline: float,
    ) -> Findings:
        hits = await cache.collect([source.hits(subject, keywords)], deadline)
        requests = [source.page(subject, hit.url) for hit in hits.documents]
        pages = await cache.collect(requests, deadline)
        # Some hits are always dead. The source has failed only if they all are.
        all_failed = pages.unreachable and len(pages.unreachable) == len(hits.documents)
        return Findings(pages.documents, (source.name,) if all_failed else hits.unreachable)

    async def _check(self, source: Source, subject: Subject) -> SourceCheck:
        name, request = source.name, source.own_page(subject)
        if request is None and isinstance(source, Searcher):
            request = source.hits(subject, ())
        if request is None:
            return SourceCheck(name, True, "has no page of its own to fetch for this subject")
        try:
            found = await capped(request.fetch(), CHECK_SECONDS)
        except RetrievalError as error:
            return SourceCheck(name, False, str(error))
        if not found:
            return SourceCheck(name, False, "found no pages; check its engines or the account")
        if request.is_search:
            return SourceCheck(name, True, f"found {len(found)} pages")
        said = f"gave {len(found[0].text):,} characters"
        if name in ("wikipedia", "wikidata") and not self._config.contact:
            said += f"; set Q20_CONTACT to send it over {WIKIMEDIA_PER_MINUTE} requests a minute"
        return SourceCheck(name, True, said)


def _own_requests(sources: Sequence[Source], subject: Subject) -> list[SourceRequest]:
    return [request for source in sources if (request := source.own_page(subject))]
