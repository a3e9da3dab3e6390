"""All configured sources at once, under one deadline. One that fails raises nothing."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

import httpx

from retrieval.cache import SourceCache, capped
from retrieval.config import RetrievalConfig
from retrieval.documents import Document, Findings, SourceStore
from retrieval.errors import RetrievalError
from retrieval.extraction.worker import Extractor
from retrieval.fetching.http import WIKIMEDIA_PER_MINUTE, Http
from retrieval.fetching.names import Resolver, system_resolver
from retrieval.fetching.pages import Downloader
from retrieval.sources import words
from retrieval.sources.source import Searcher, Source
from retrieval.sources.web import Brave, Reference, SearXNG, Tavily
from retrieval.sources.wikidata import Wikidata
from retrieval.sources.wikipedia import Wikipedia
from subjects.subject import Subject

SOURCES = (Reference, Wikipedia, Wikidata, SearXNG, Brave, Tavily)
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
        shared = self._http, Downloader(self._http), self._extractor
        self._sources = [kind(*shared) for kind in SOURCES if kind.name in config.sources]
        self._searchers = [each for each in self._sources if isinstance(each, Searcher)]
        self.can_search = bool(self._searchers)

    def shipped(self, subject: Subject) -> tuple[Document, ...]:
        """What comes with the subject: its description, and its dossier."""
        description = Document("q20:description", "description", subject.name, subject.description)
        if "dossier" not in self._config.sources or not subject.dossier:
            return (description,)
        return description, Document(
            "q20:dossier", "dossier", subject.name, "\n".join(subject.dossier)
        )

    async def own_pages(self, subject: Subject) -> Findings:
        """From the live web, or as practice last fetched them."""
        requests = filter(None, (source.own_page(subject) for source in self._sources))
        return await self._cache.collect(list(requests), self._deadline())

    async def search(self, subject: Subject, question: str) -> Findings:
        """Other pages that may bear on the question."""
        keywords, deadline = words.keywords(question), self._deadline()
        searches = (self._search(each, subject, keywords, deadline) for each in self._searchers)
        found = await asyncio.gather(*searches) if keywords else []
        documents = {each.snapshot: each for findings in found for each in findings.documents}
        unreachable = (name for findings in found for name in findings.unreachable)
        return Findings(tuple(documents.values()), tuple(unreachable))

    async def check(self, subject: Subject) -> list[SourceCheck]:
        """Tries each source on a subject that all of them should know, past the cache."""
        checks = await asyncio.gather(*(self._check(source, subject) for source in self._sources))
        if "dossier" in self._config.sources:
            checks.insert(0, SourceCheck("dossier", True, f"has {len(subject.dossier)} sentences"))
        return checks

    async def aclose(self) -> None:
        await self._cache.aclose()
        await self._http.aclose()
        await self._extractor.aclose()

    def _deadline(self) -> float:
        return asyncio.get_running_loop().time() + self._config.deadline_seconds

    async def _search(
        self, source: Searcher, subject: Subject, keywords: Sequence[str], deadline: float
    ) -> Findings:
        hits = await self._cache.collect([source.hits(subject, keywords)], deadline)
        requests = [source.page(subject, hit.url) for hit in hits.documents]
        pages = await self._cache.collect(requests, deadline)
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
