"""The `Research` of an oracle: all configured sources at once, under one deadline."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import lru_cache

import httpx

from retrieval.config import RetrievalConfig
from retrieval.documents import Document, Findings, Shelf
from retrieval.extraction.worker import Extractor
from retrieval.fetching.http import Http
from retrieval.fetching.names import Resolver, system_resolver
from retrieval.library import Library, Want
from retrieval.sources.reference import Reader, Reference
from retrieval.sources.source import Source
from subjects.subject import Subject

MAX_SUBJECTS_HELD = 1024


class Retriever:
    def __init__(
        self,
        config: RetrievalConfig,
        shelf: Shelf,
        clock: Callable[[], datetime],
        *,
        resolver: Resolver = system_resolver,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        self._config = config
        self._http = Http(config, clock, resolver, transport)
        self._extractor = Extractor()
        self._library = Library(shelf, clock, config.snapshot_max_age)
        self._sources: list[Source] = []
        if "reference" in config.sources:
            self._sources.append(Reference(Reader(self._http, self._extractor), lambda url: False))
        self._plan = lru_cache(MAX_SUBJECTS_HELD)(self._make_plan)

    async def gather(self, subject: Subject) -> Findings:
        shipped, wants = self._plan(subject)
        fetched = await self._collect(wants, self._deadline())
        return Findings(shipped + fetched.documents, fetched.unreachable)

    async def search(self, subject: Subject, question: str) -> Findings:
        return Findings(())

    async def aclose(self) -> None:
        await self._library.aclose()
        await self._http.aclose()
        await self._extractor.aclose()

    def _make_plan(self, subject: Subject) -> tuple[tuple[Document, ...], list[Want]]:
        """What comes with the subject, and what has to be fetched."""
        shipped = [Document("q20:description", "description", subject.name, subject.description)]
        if "dossier" in self._config.sources and subject.dossier:
            shipped.append(
                Document("q20:dossier", "dossier", subject.name, "\n".join(subject.dossier))
            )
        wants = [source.own_page(subject) for source in self._sources]
        return tuple(shipped), [want for want in wants if want]

    def _deadline(self) -> float:
        return asyncio.get_running_loop().time() + self._config.deadline_seconds

    async def _collect(self, wants: Sequence[Want], deadline: float) -> Findings:
        holdings = [self._library.request(want) for want in wants]
        for holding in holdings:
            await self._library.wait(holding, deadline)
        return Findings(
            tuple(document for holding in holdings for document in holding.documents or ()),
            tuple(holding.want.source for holding in holdings if holding.unreachable),
        )
