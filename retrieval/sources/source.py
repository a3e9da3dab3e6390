"""What a source does: it has a page on the subject, or can search, or both."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from retrieval.cache import SourceRequest
from retrieval.documents import Document
from retrieval.extraction.worker import Extractor
from retrieval.fetching.http import Http
from retrieval.fetching.pages import Downloader
from retrieval.sources import words
from retrieval.sources.wikimedia import Wikimedia
from subjects.subject import Subject

MAX_HITS = 3
MAX_RESULT_PAGES = 2


class Source:
    """Says what to fetch. The cache decides when, so only the requests do I/O."""

    name: ClassVar[str]

    def __init__(self, http: Http, downloader: Downloader, extractor: Extractor) -> None:
        self._http, self._config = http, http.config
        self._downloader = downloader
        self._extractor = extractor
        self._wikimedia = Wikimedia(http)

    def own_page(self, subject: Subject) -> SourceRequest | None:
        return None


class Searcher(Source):
    def hits(self, subject: Subject, keywords: Sequence[str]) -> SourceRequest:
        """A search. Its documents have no text, because a snippet is never evidence."""
        query = words.query(subject.name, keywords)
        key = f"{self.name} search {subject.key} {query}"
        search = partial(self._search, subject, query)
        return SourceRequest(self.name, key, self.name, search, is_search=True)

    def page(self, subject: Subject, hit: str) -> SourceRequest:
        """The text of one of this source's hits."""
        raise NotImplementedError

    async def _results(self, subject: Subject, query: str, page: int) -> tuple[list[str], bool]:
        """The useful hits on a page of results, counted from 0, and whether there may be more."""
        raise NotImplementedError

    async def _search(self, subject: Subject, query: str) -> tuple[Document, ...]:
        hits: dict[str, None] = {}
        for page in range(MAX_RESULT_PAGES):
            found, more = await self._results(subject, query, page)
            hits |= dict.fromkeys(found)
            if len(hits) >= MAX_HITS or not more:
                break
        return tuple(Document(hit, "web", "", "") for hit in hits)[:MAX_HITS]
