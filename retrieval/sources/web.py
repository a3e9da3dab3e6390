"""Web search: an engine names pages, and we fetch and extract them ourselves."""

from collections.abc import Callable, Sequence

from retrieval.cache import SourceRequest
from retrieval.documents import Document
from retrieval.errors import Nothing, Refused
from retrieval.fetching.pages import page_url
from retrieval.sources import words
from retrieval.sources.engines import Engine
from retrieval.sources.reference import Reader, host_of
from retrieval.sources.source import MAX_HITS, MAX_RESULT_PAGES, Source
from subjects.subject import Subject

MAX_URL_CHARS = 2000

_NOT_PAGES = (".pdf", ".jpg", ".jpeg", ".png", ".gif", ".mp3", ".mp4", ".zip", ".doc", ".docx")


class WebSearch(Source):
    def __init__(
        self, name: str, engine: Engine, reader: Reader, is_own: Callable[[Subject, str], bool]
    ) -> None:
        self.name = name
        self._engine = engine
        self._reader = reader
        self._is_own = is_own  # is this URL among the subject's own pages, which were read?

    def hits(self, subject: Subject, keywords: Sequence[str]) -> SourceRequest:
        query = words.query(subject.name, keywords)
        key = f"{self.name} search {subject.key} {query}"
        return SourceRequest(
            self.name, key, self.name, lambda: self._search(subject, query), is_search=True
        )

    def page(self, subject: Subject, hit: Document) -> SourceRequest:
        key = f"web {subject.key} {hit.url}"
        return SourceRequest(self.name, key, host_of(hit.url), lambda: self._read(subject, hit.url))

    async def _search(self, subject: Subject, query: str) -> tuple[Document, ...]:
        urls: dict[str, None] = {}
        for page in range(MAX_RESULT_PAGES):
            found, more = await self._engine.search(query, page)
            pages = filter(None, map(_page_url, found))
            urls |= dict.fromkeys(url for url in pages if not self._is_own(subject, url))
            if len(urls) >= MAX_HITS or not more:
                break
        return tuple(Document(url, "web", "", "") for url in list(urls)[:MAX_HITS])

    async def _read(self, subject: Subject, url: str) -> tuple[Document, ...]:
        try:
            return await self._reader.read(subject, url, "web")
        except Refused as error:
            raise Nothing("named a page that the fetch guard refuses") from error


def _page_url(hit: object) -> str | None:
    url = page_url(hit) if isinstance(hit, str) and len(hit) <= MAX_URL_CHARS else None
    return None if url is None or url.path.lower().endswith(_NOT_PAGES) else str(url)
