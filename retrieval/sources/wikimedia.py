"""The MediaWiki API, as Wikipedia and Wikidata share it, and the limits that span both."""

import re
from collections.abc import Sequence
from typing import Any

import httpx

from q20_client.urls import web_url
from retrieval.config import RetrievalConfig
from retrieval.errors import Unreachable
from retrieval.fetching.http import Http
from retrieval.fetching.service import Service
from retrieval.licences import article_path

MAX_INTROS = 20
MAX_ENTITIES = 50

Json = dict[str, Any]

_ENGLISH_HOSTS = (b"en.wikipedia.org", b"en.m.wikipedia.org")
_BUSY = ("maxlag", "ratelimited", "cirrussearch-too-busy-error")
_NOT_IN_TITLES = re.compile(r"[|#<>\[\]{}\x00-\x1f]")


class Wikimedia:
    def __init__(self, http: Http, config: RetrievalConfig) -> None:
        cures = {403: "set Q20_CONTACT to your site's URL or your email address"}
        self._service = Service(http, http.wikimedia, cures)
        self.wikipedia_url = config.wikipedia_url
        self.wikidata_url = config.wikidata_url

    def title_in(self, url: str | None) -> str | None:
        """The title, if the URL is that of an article's current revision on our Wikipedia."""
        page, ours = web_url(url or ""), (*_ENGLISH_HOSTS, httpx.URL(self.wikipedia_url).netloc)
        if page is None or page.netloc not in ours:
            return None
        if not page.path.startswith("/wiki/") or "oldid" in page.params:
            return None
        title = page.path.removeprefix("/wiki/").replace("_", " ").strip()
        return title[0].upper() + title[1:] if is_title(title) else None

    def article_url(self, page: Json) -> str:
        return str(page.get("fullurl") or _beside(self.wikipedia_url, article_path(page["title"])))

    def permalink(self, api_url: str, record: Json) -> str | None:
        """The address of the very revision that a page or an entity was read from."""
        if "lastrevid" not in record:
            return None
        return _beside(api_url, f"index.php?oldid={record['lastrevid']}")

    async def query(self, **params: str | int) -> Json:
        return await self._call(self.wikipedia_url, action="query", **params)

    async def pages(self, titles: Sequence[str], **params: str | int) -> list[Json]:
        """The pages that exist, with their text, after redirects."""
        reply = await self.query(
            titles="|".join(titles),
            prop="extracts|info|pageprops",
            redirects=1,
            inprop="url",
            **params,
        )
        pages = reply["query"].get("pages", [])
        # A redirect to a section leads to an article on something else, such as a list.
        sections = {r["to"] for r in reply["query"].get("redirects", []) if "tofragment" in r}
        return [
            page | {"via_section": page["title"] in sections and page["title"] not in titles}
            for page in (pages.values() if isinstance(pages, dict) else pages)
            if "missing" not in page and "invalid" not in page
        ]

    async def search(self, query: str, limit: int, **more: str | int) -> tuple[list[str], Json]:
        """Titles, and the parameters that ask for the next ones, if there are more."""
        reply = await self.query(list="search", srsearch=query, srlimit=limit, **more)
        titles = [hit["title"] for hit in reply.get("query", {}).get("search", [])]
        return titles, reply.get("continue", {})

    async def entities(self, **params: str | int) -> list[Json]:
        reply = await self._call(
            self.wikidata_url, action="wbgetentities", languages="en|mul", **params
        )
        return [
            entity | {"asked_as": key}
            for key, entity in reply["entities"].items()
            if "missing" not in entity
        ]

    async def entity(self, **params: str | int) -> Json | None:
        props = "info|labels|aliases|descriptions|claims|sitelinks"
        found = await self.entities(props=props, sitefilter="enwiki", **params)
        return found[0] if found else None

    async def labels(self, ids: Sequence[str]) -> dict[str, str]:
        labels = {}
        for start in range(0, len(ids), MAX_ENTITIES):
            batch = "|".join(ids[start : start + MAX_ENTITIES])
            for entity in await self.entities(ids=batch, props="labels"):
                labels[entity["asked_as"]] = label(entity)
        return labels

    async def search_entities(self, name: str, limit: int) -> list[Json]:
        reply = await self._call(
            self.wikidata_url,
            action="wbsearchentities",
            search=name,
            language="en",
            type="item",
            limit=limit,
        )
        return list(reply["search"])

    async def _call(self, url: str, **params: str | int) -> Json:
        reply = await self._service.call(url, {"format": "json", "formatversion": 2, **params})
        if "error" in reply:
            code = str(reply["error"].get("code"))
            if code in _BUSY:
                raise self._service.pace.pause(f"is busy ({code})")
            raise Unreachable(f"answered with the error {code[:40]!r}")
        return reply


def is_title(text: str) -> bool:
    """In a request, a bar would make two titles of one."""
    return 0 < len(text) <= 255 and not _NOT_IN_TITLES.search(text)


def is_disambiguation(page: Json) -> bool:
    return "disambiguation" in page.get("pageprops", {})


def label(entity: Json) -> str:
    labels = entity.get("labels") or {}
    return str((labels.get("en") or labels.get("mul") or {}).get("value", ""))


def aliases(entity: Json) -> list[str]:
    by_language = entity.get("aliases") or {}
    return [alias["value"] for code in ("en", "mul") for alias in by_language.get(code, [])]


def description(entity: Json) -> str:
    return str((entity.get("descriptions") or {}).get("en", {}).get("value", ""))


def _beside(api_url: str, path: str) -> str:
    return str(httpx.URL(api_url).copy_with(userinfo=b"").join(path))
