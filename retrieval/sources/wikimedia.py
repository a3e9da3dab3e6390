"""The MediaWiki API, as Wikipedia and Wikidata share it, and the limits that span both."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

import httpx

from q20_common.urls import web_url
from retrieval.errors import Unreachable
from retrieval.fetching.http import Http
from retrieval.fetching.service import Service
from retrieval.licences import article_path
from retrieval.sources import words
from subjects.subject import Subject

MAX_INTROS = 20
MAX_ENTITIES = 50
MAX_NAMESAKES = 15

Json = dict[str, Any]

_ENGLISH_HOSTS = (b"en.wikipedia.org", b"en.m.wikipedia.org")
_BUSY = ("maxlag", "ratelimited", "cirrussearch-too-busy-error")
_NOT_IN_TITLES = re.compile(r"[|#<>\[\]{}\x00-\x1f]")


class Wikimedia:
    def __init__(self, http: Http) -> None:
        cures = {403: "set Q20_CONTACT to your site's URL or your email address"}
        self._service = Service(http, http.wikimedia, cures)
        self._wikipedia, self._wikidata = http.config.wikipedia_url, http.config.wikidata_url

    def title_in(self, url: str | None) -> str | None:
        """The title, if the URL is that of an article's current revision on our Wikipedia."""
        page, ours = web_url(url or ""), (*_ENGLISH_HOSTS, httpx.URL(self._wikipedia).netloc)
        if page is None or page.netloc not in ours:
            return None
        if not page.path.startswith("/wiki/") or "oldid" in page.params:
            return None
        title = page.path.removeprefix("/wiki/").replace("_", " ").strip()
        return title[0].upper() + title[1:] if is_title(title) else None

    def article_url(self, page: Json) -> str:
        return str(page.get("fullurl") or _beside(self._wikipedia, article_path(page["title"])))

    async def pages(self, titles: Sequence[str], **params: str | int) -> list[Json]:
        """The pages that exist, with their text, after redirects.

        A redirect may lead into an article on something wider, such as a list. The page's `section`
        then names the part of it that was asked for, and is otherwise empty.
        """
        params |= {"prop": "extracts|info|pageprops", "redirects": 1, "inprop": "url"}
        reply = await self._call(self._wikipedia, "query", titles="|".join(titles), **params)
        pages = reply["query"].get("pages", [])
        sections = {
            redirect["to"]: section
            for redirect in reply["query"].get("redirects", [])
            if (section := _section_of(redirect)) and redirect["to"] not in titles
        }
        return [
            page | {"section": sections.get(page["title"], "")}
            for page in (pages.values() if isinstance(pages, dict) else pages)
            if "missing" not in page and "invalid" not in page
        ]

    async def search(self, query: str, limit: int, page: int = 0) -> tuple[list[str], bool]:
        """Titles, and whether there are more."""
        if not query:
            return [], False
        params: Json = {"srsearch": query, "srlimit": limit, "sroffset": page * limit}
        reply = await self._call(self._wikipedia, "query", list="search", **params)
        hits = reply.get("query", {}).get("search", [])
        return [hit["title"] for hit in hits], "continue" in reply

    async def find_article(self, subject: Subject) -> str | None:
        """The title of the one that bears a name of the subject's and fits its description."""
        found, _ = await self.search(words.query(subject.name), MAX_NAMESAKES)
        namesakes = [title for title in found if words.is_named(subject, title)]
        names = dict.fromkeys(filter(is_title, [subject.name, *namesakes, *subject.aliases]))
        if not names:
            return None
        pages = await self.pages(list(names)[:MAX_INTROS], exintro=1, explaintext=1, exlimit="max")
        articles = (page for page in pages if not (is_disambiguation(page) or page["section"]))
        return words.best_match(subject, {a["title"]: a.get("extract", "") for a in articles})

    async def find_entity(self, subject: Subject) -> Json:
        """The one that bears the subject's name and fits its description; or an empty one."""
        params: Json = {"language": "en", "type": "item", "limit": MAX_NAMESAKES}
        reply = await self._call(self._wikidata, "wbsearchentities", search=subject.name, **params)
        namesakes = {
            hit["id"]: hit.get("description", "")
            for hit in reply["search"]
            if words.is_named(subject, hit.get("match", {}).get("text") or hit.get("label", ""))
        }
        match = words.best_match(subject, namesakes)
        return await self.entity(ids=match) if match else {}

    async def entity(self, **params: str | int) -> Json:
        """Empty if there is none."""
        props = "info|labels|aliases|descriptions|claims|sitelinks"
        found = await self._entities(props=props, sitefilter="enwiki", **params)
        return next(iter(found.values()), {})

    async def labels(self, ids: Sequence[str]) -> dict[str, str]:
        found: dict[str, Json] = {}
        for at in range(0, len(ids), MAX_ENTITIES):
            found |= await self._entities(ids="|".join(ids[at : at + MAX_ENTITIES]), props="labels")
        return {item: label(entity) for item, entity in found.items()}

    async def _entities(self, **params: str | int) -> dict[str, Json]:
        reply = await self._call(self._wikidata, "wbgetentities", languages="en|mul", **params)
        return {item: each for item, each in reply["entities"].items() if "missing" not in each}

    async def _call(self, url: str, action: str, **params: str | int) -> Json:
        params |= {"action": action, "format": "json", "formatversion": 2}
        reply = await self._service.call(url, params)
        if "error" in reply:
            code = str(reply["error"].get("code"))
            if code in _BUSY:
                raise self._service.pace.pause(f"is busy ({code})")
            raise Unreachable(f"answered with the error {code[:40]!r}")
        return reply


def _section_of(redirect: Json) -> str:
    into_a_list = is_list(redirect["to"]) and not is_list(redirect["from"])
    entry = words.without_qualifier(redirect["from"]) if into_a_list else ""
    return str(redirect.get("tofragment", entry))


def section_in(url: str | None) -> str:
    """The anchor that a URL ends in. A browser's highlight or picture viewer is none."""
    anchor = unquote((url or "").partition("#")[2]).partition(":~:")[0]
    return "" if anchor.startswith("/") else anchor


def is_list(title: str) -> bool:
    return title.startswith(("List of ", "Lists of "))


def permalink(api_url: str, record: Json) -> str | None:
    """The address of the very revision that a page or an entity was read from."""
    revision = record.get("lastrevid")
    return _beside(api_url, f"index.php?oldid={revision}") if revision else None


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
