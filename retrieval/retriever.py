"""The `Research` of an oracle: all configured sources at once, under one deadline."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache, partial

import httpx

from retrieval.cache import SourceCache, SourceRequest, capped
from retrieval.config import RetrievalConfig
from retrieval.documents import Document, Findings, SourceStore
from retrieval.errors import RetrievalError
from retrieval.extraction.worker import Extractor
from retrieval.fetching.http import WIKIMEDIA_PER_MINUTE, Http
from retrieval.fetching.names import Resolver, system_resolver
from retrieval.sources import words
from retrieval.sources.configured import configured_sources
from retrieval.sources.source import Source
from subjects.subject import Subject

MAX_SUBJECTS_HELD = 1024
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
        self._new_http = partial(Http, config, clock, resolver, transport)
        self._http = self._new_http()
        self._extractor = Extractor()
        self._cache = SourceCache(store, clock, config.snapshot_max_age)
        self._sources = configured_sources(config, self._http, self._extractor)
        self._plan = lru_cache(MAX_SUBJECTS_HELD)(self._make_plan)

    async def gather(self, subject: Subject) -> Findings:
        shipped, requests = self._plan(subject)
        fetched = await self._collect(requests, self._deadline())
        return Findings(shipped + fetched.documents, fetched.unreachable)

    async def search(self, subject: Subject, question: str) -> Findings:
        keywords, deadline = words.keywords(question), self._deadline()
        sources = self._sources if keywords else []
        found = await asyncio.gather(
            *(self._search(s, subject, keywords, deadline) for s in sources)
        )
        documents = {each.snapshot: each for findings in found for each in findings.documents}
        unreachable = (name for findings in found for name in findings.unreachable)
        return Findings(tuple(documents.values()), tuple(unreachable))

    async def check(self, subject: Subject) -> list[SourceCheck]:
        """Tries each source on a subject that all of them should know, past every cache."""
        http = self._new_http()
        try:
            sources = configured_sources(self._config, http, self._extractor)
            checks = await asyncio.gather(*(_check(source, subject) for source in sources))
        finally:
            await http.aclose()
        if not self._config.contact:
            checks = [_with_contact_advice(check) for check in checks]
        if "dossier" in self._config.sources:
            checks.insert(0, SourceCheck("dossier", True, f"has {len(subject.dossier)} sentences"))
        return checks

    async def aclose(self) -> None:
        await self._cache.aclose()
        await self._http.aclose()
        await self._extractor.aclose()

    def _make_plan(self, subject: Subject) -> tuple[tuple[Document, ...], list[SourceRequest]]:
        """What comes with the subject, and what has to be fetched."""
        shipped = [Document("q20:description", "description", subject.name, subject.description)]
        if "dossier" in self._config.sources and subject.dossier:
            shipped.append(
                Document("q20:dossier", "dossier", subject.name, "\n".join(subject.dossier))
            )
        requests = [source.own_page(subject) for source in self._sources]
        return tuple(shipped), [request for request in requests if request]

    def _deadline(self) -> float:
        return asyncio.get_running_loop().time() + self._config.deadline_seconds

    async def _search(
        self, source: Source, subject: Subject, keywords: Sequence[str], deadline: float
    ) -> Findings:
        request = source.hits(subject, keywords)
        hits = await self._collect([request] if request else [], deadline)
        requests = [source.page(subject, hit) for hit in hits.documents]
        pages = await self._collect(requests, deadline)
        # Some hits are always dead. The source has failed only if they all are.
        all_failed = pages.unreachable and len(pages.unreachable) == len(hits.documents)
        return Findings(pages.documents, (source.name,) if all_failed else hits.unreachable)

    async def _collect(self, requests: Sequence[SourceRequest], deadline: float) -> Findings:
        entries = [self._cache.request(request) for request in requests]
        for entry in entries:
            await self._cache.wait(entry, deadline)
        return Findings(
            tuple(document for entry in entries for document in entry.documents or ()),
            tuple(entry.request.source for entry in entries if entry.unreachable),
        )


async def _check(source: Source, subject: Subject) -> SourceCheck:
    request = source.own_page(subject) or source.hits(subject, ())
    if request is None:
        return SourceCheck(source.name, True, "has no page of its own to fetch for this subject")
    try:
        documents = await capped(request.fetch(), CHECK_SECONDS)
    except RetrievalError as error:
        return SourceCheck(source.name, False, str(error))
    if not documents:
        return SourceCheck(source.name, False, "found no pages; check its engines or the account")
    if request.is_search:
        return SourceCheck(source.name, True, f"found {len(documents)} pages")
    return SourceCheck(source.name, True, f"gave {len(documents[0].text):,} characters")


def _with_contact_advice(check: SourceCheck) -> SourceCheck:
    if check.ok and check.source in ("wikipedia", "wikidata"):
        advice = f"set Q20_CONTACT to send Wikimedia over {WIKIMEDIA_PER_MINUTE} requests a minute"
        return replace(check, detail=f"{check.detail}; {advice}")
    return check
