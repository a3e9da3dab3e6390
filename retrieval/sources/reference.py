"""A page at a URL: the subject's reference, or a search's hit."""

import asyncio
from collections.abc import Callable

from q20_client.urls import web_url
from retrieval.cache import SourceRequest
from retrieval.documents import Document, Kind
from retrieval.errors import Nothing
from retrieval.extraction.worker import Extractor
from retrieval.fetching.http import Http
from retrieval.fetching.pages import Downloader
from retrieval.sources.source import Source
from retrieval.sources.words import is_about
from subjects.subject import Subject


class Reader:
    def __init__(self, http: Http, extractor: Extractor) -> None:
        self._clock = http.clock
        self._downloader = Downloader(http)
        self._extractor = extractor

    async def read(self, subject: Subject, url: str, kind: Kind) -> tuple[Document, ...]:
        self._extractor.start()
        reply = await self._downloader.download(url)
        page = await self._extractor.extract(reply.body, reply.headers.get("Content-Type", ""))
        if not page.text:
            raise Nothing("has no readable text; use another page")
        if not await asyncio.to_thread(is_about, subject, *page):
            raise Nothing(
                "sent a page that doesn't name the subject, such as a bot wall; use another page, "
                "or add the name that it uses as an alias"
            )
        return (Document(url, kind, page.title or url, page.text, self._clock()),)


def host_of(url: str) -> str:
    return address.netloc.decode() if (address := web_url(url)) else ""


class Reference(Source):
    name = "reference"

    def __init__(self, reader: Reader, is_covered: Callable[[str], bool]) -> None:
        self._reader = reader
        self._is_covered = is_covered  # does another source bring this URL's text?

    def own_page(self, subject: Subject) -> SourceRequest | None:
        url = subject.reference_url
        if not url or self._is_covered(url):
            return None
        key = f"reference {subject.key} {url}"
        return SourceRequest(
            self.name, key, host_of(url), lambda: self._reader.read(subject, url, "reference")
        )
