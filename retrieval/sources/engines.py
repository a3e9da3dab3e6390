"""Web search services. Each turns a query and a page number into URLs, and nothing more."""

from collections.abc import Callable, Mapping
from typing import Protocol

from retrieval.config import RetrievalConfig
from retrieval.errors import Unreachable
from retrieval.fetching.http import Http
from retrieval.fetching.pace import Pace
from retrieval.fetching.service import Service

RESULTS_PER_PAGE = 10
SEARXNG_PER_MINUTE = 120
BRAVE_PER_MINUTE = 600
TAVILY_PER_MINUTE = 100


class Engine(Protocol):
    async def search(self, query: str, page: int) -> tuple[list[str], bool]:
        """The URLs on a page of results, counted from 0, and whether there may be more."""


class SearXNG:
    def __init__(self, http: Http, config: RetrievalConfig) -> None:
        cures = {
            403: "list json under search.formats in its settings.yml",
            429: "its limiter refuses programs: set server.limiter to false in its settings.yml, "
            "or add this machine to pass_ip in its limiter.toml",
        }
        self._service = Service(http, Pace(http.clock, SEARXNG_PER_MINUTE), cures)
        self._url = (config.searxng_url or "").rstrip("/").removesuffix("/search") + "/search"

    async def search(self, query: str, page: int) -> tuple[list[str], bool]:
        reply = await self._service.call(
            self._url,
            {
                "q": query,
                "format": "json",
                "language": "en",
                "categories": "general",
                "pageno": page + 1,
            },
        )
        if not reply["results"] and reply.get("unresponsive_engines"):
            raise Unreachable("got no answer from its own engines; see its log")
        return [hit.get("url") for hit in reply["results"]], bool(reply["results"])


class Brave:
    def __init__(self, http: Http, config: RetrievalConfig) -> None:
        cures = dict.fromkeys((401, 403, 422), "check Q20_BRAVE_API_KEY")
        cures[402] = "add credit to the account"
        self._service = Service(http, Pace(http.clock, BRAVE_PER_MINUTE), cures)
        self._config = config

    async def search(self, query: str, page: int) -> tuple[list[str], bool]:
        reply = await self._service.call(
            self._config.brave_url,
            {"q": query, "count": RESULTS_PER_PAGE, "offset": page, "text_decorations": "false"},
            headers={"X-Subscription-Token": self._config.brave_api_key or ""},
        )
        if "error" in reply:
            raise Unreachable("answered with an error; check the account")
        urls = [hit.get("url") for hit in (reply.get("web") or {}).get("results", [])]
        return urls, bool(reply.get("query", {}).get("more_results_available"))


class Tavily:
    def __init__(self, http: Http, config: RetrievalConfig) -> None:
        cures = dict.fromkeys((432, 433), "raise the account's usage limit")
        cures[401] = "check Q20_TAVILY_API_KEY"
        self._service = Service(http, Pace(http.clock, TAVILY_PER_MINUTE), cures)
        self._config = config

    async def search(self, query: str, page: int) -> tuple[list[str], bool]:
        reply = await self._service.call(
            self._config.tavily_url,
            body={"query": query, "max_results": RESULTS_PER_PAGE, "search_depth": "basic"},
            headers={"Authorization": f"Bearer {self._config.tavily_api_key}"},
        )
        return [hit.get("url") for hit in reply["results"]], False


ENGINES: Mapping[str, Callable[[Http, RetrievalConfig], Engine]] = {
    "searxng": SearXNG,
    "brave": Brave,
    "tavily": Tavily,
}
