"""Pages at a URL, which we fetch and extract ourselves: a reference, or a web search's hits."""

import asyncio
import re
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

from q20_common.urls import web_url
from retrieval.cache import SourceRequest
from retrieval.documents import Document, Kind
from retrieval.errors import Nothing, Refused, Unreachable
from retrieval.extraction.worker import Extracted
from retrieval.fetching.pace import Pace
from retrieval.fetching.service import Service
from retrieval.sources.source import Searcher, Source
from retrieval.sources.wikimedia import section_in
from retrieval.sources.words import is_about, is_named
from subjects.subject import Subject

MAX_URL_CHARS = 2000
RESULTS_PER_PAGE = 10

_NOT_PAGES = (".pdf", ".jpg", ".jpeg", ".png", ".gif", ".mp3", ".mp4", ".zip", ".doc", ".docx")
# A wiki follows its own redirects with no HTTP redirect, and leaves this for its script.
_WIKI_REDIRECT = re.compile(rb'"wgInternalRedirectTargetUrl": ?"([^"]*)"')


class _PageSource(Source):
    def _page_at(self, subject: Subject, url: str, kind: Kind) -> SourceRequest:
        host = address.netloc.decode() if (address := web_url(url)) else ""
        read = partial(self._read, subject, url, kind)
        return SourceRequest(self.name, f"{kind} {subject.key} {url}", host, read)

    def _article_at(self, url: str | None) -> str | None:
        """The title, if the source `wikipedia` brings this URL's text."""
        return self._wikimedia.title_in(url) if "wikipedia" in self._config.sources else None

    async def _read(self, subject: Subject, url: str, kind: Kind) -> tuple[Document, ...]:
        self._extractor.start()
        try:
            reply = await self._downloader.download(url)
        except Refused as error:
            if kind == "reference":  # the operator's choice, so theirs to mend
                raise
            raise Nothing("named a page that the fetch guard refuses") from error
        page = await self._extract(subject, url, reply.body, reply.headers.get("Content-Type", ""))
        if not page.text:
            raise Nothing("has no readable text; use another page")
        if not await asyncio.to_thread(is_about, subject, *page):
            raise Nothing(
                "sent a page that doesn't name the subject, such as a bot wall; use another page, "
                "or add the name that it uses as an alias"
            )
        return (Document(url, kind, page.title or url, page.text, self._http.clock()),)

    async def _extract(self, subject: Subject, url: str, body: bytes, type_: str) -> Extracted:
        """Of a page on something wider, such as a list, only the section that the URL leads to."""
        page = await self._extractor.extract(body, type_)
        redirect = _WIKI_REDIRECT.search(body)
        section_by_redirect = section_in(redirect[1].decode(errors="replace")) if redirect else ""
        section_by_url = "" if is_named(subject, page.title) else section_in(url)
        if not (section := section_by_url or section_by_redirect):
            return page
        part = await self._extractor.extract(body, type_, section)
        # An anchor of the operator's may mark no section at all, as "#top" does.
        return part if part.text or section_by_redirect else page


class Reference(_PageSource):
    name = "reference"

    def own_page(self, subject: Subject) -> SourceRequest | None:
        if not subject.reference_url or self._article_at(subject.reference_url):
            return None
        return self._page_at(subject, subject.reference_url, "reference")


class _Engine(_PageSource, Searcher):
    per_minute: int
    cures: Mapping[int, str]

    def page(self, subject: Subject, hit: str) -> SourceRequest:
        return self._page_at(subject, hit, "web")

    @cached_property
    def _service(self) -> Service:
        pace = self._http.paces.setdefault(self.name, Pace(self._http.clock, self.per_minute))
        return Service(self._http, pace, self.cures)

    def _urls(self, subject: Subject, hits: list[dict[str, Any]]) -> list[str]:
        """Of the hits that may be pages, and are not the subject's own, which were read."""
        named = (hit.get("url") for hit in hits)
        parsed = (web_url(at) for at in named if isinstance(at, str) and len(at) <= MAX_URL_CHARS)
        pages = (url for url in parsed if url and not url.path.lower().endswith(_NOT_PAGES))
        urls = [str(url.copy_with(fragment=None)) for url in pages]
        if title := self._article_at(subject.reference_url):
            return [url for url in urls if self._article_at(url) != title]
        own = subject.reference_url if "reference" in self._config.sources else None
        return [url for url in urls if url != own]


class SearXNG(_Engine):
    name = "searxng"
    per_minute = 120
    cures: Mapping[int, str] = {
        403: "list json under search.formats in its settings.yml",
        429: "its limiter refuses programs: set server.limiter to false in its settings.yml, "
        "or add this machine to pass_ip in its limiter.toml",
    }

    async def _results(self, subject: Subject, query: str, page: int) -> tuple[list[str], bool]:
        url = (self._config.searxng_url or "").rstrip("/").removesuffix("/search") + "/search"
        usual = {"format": "json", "language": "en", "categories": "general"}
        reply = await self._service.call(url, {"q": query, "pageno": page + 1, **usual})
        if not reply["results"] and reply.get("unresponsive_engines"):
            raise Unreachable("got no answer from its own engines; see its log")
        return self._urls(subject, reply["results"]), bool(reply["results"])


class Brave(_Engine):
    name = "brave"
    per_minute = 600
    cures = dict.fromkeys((401, 403, 422), "check Q20_BRAVE_API_KEY") | {402: "add credit to it"}

    async def _results(self, subject: Subject, query: str, page: int) -> tuple[list[str], bool]:
        reply = await self._service.call(
            self._config.brave_url,
            {"q": query, "count": RESULTS_PER_PAGE, "offset": page, "text_decorations": "false"},
            headers={"X-Subscription-Token": self._config.brave_api_key or ""},
        )
        if "error" in reply:
            raise Unreachable("answered with an error; check the account")
        urls = self._urls(subject, (reply.get("web") or {}).get("results", []))
        return urls, bool(reply.get("query", {}).get("more_results_available"))


class Tavily(_Engine):
    name = "tavily"
    per_minute = 100
    cures = {401: "check Q20_TAVILY_API_KEY"} | dict.fromkeys((432, 433), "raise its usage limit")

    async def _results(self, subject: Subject, query: str, page: int) -> tuple[list[str], bool]:
        reply = await self._service.call(
            self._config.tavily_url,
            body={"query": query, "max_results": RESULTS_PER_PAGE, "search_depth": "basic"},
            headers={"Authorization": f"Bearer {self._config.tavily_api_key}"},
        )
        return self._urls(subject, reply["results"]), False
