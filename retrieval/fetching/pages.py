"""Downloads of other people's pages: guarded, and as robots.txt allows, at every redirect."""

import asyncio
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache

import httpx
from protego import Protego

from q20_common.urls import web_url
from retrieval.errors import Nothing, Refused, Unreachable
from retrieval.fetching.http import MAX_BYTES, PRODUCT, Http, Reply
from retrieval.fetching.pace import Pace

MAX_REDIRECTS = 5
MAX_ROBOTS_BYTES = 512 * 2**10
MAX_SITES = 256
PAGES_PER_MINUTE = 600  # of one site
ROBOTS_MAX_AGE = timedelta(hours=24)

_WIKIMEDIA = (".wikipedia.org", ".wikidata.org", ".wikimedia.org", ".wiktionary.org")
_REDIRECTS = (301, 302, 303, 307, 308)
_READABLE = ("", "text/html", "application/xhtml+xml", "text/plain", "text/markdown")
_UNLABELLED = "application/octet-stream"


@dataclass
class _Site:
    robots_url: str
    pace: Pace
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    rules: Protego = field(default_factory=Protego)
    expires_at: datetime | None = None


class Downloader:
    def __init__(self, http: Http) -> None:
        self._http = http
        self._site = lru_cache(MAX_SITES)(self._new_site)

    async def download(self, url: str) -> Reply:
        reply = await self._follow(url, MAX_BYTES, obey_robots=True)
        if reply.status in (404, 410):
            raise Nothing(f"has no such page (HTTP {reply.status}); check the URL")
        if not 200 <= reply.status < 300:
            raise Unreachable(f"answered HTTP {reply.status}")
        media_type = reply.headers.get("Content-Type", "").partition(";")[0].strip().lower()
        if media_type not in (*_READABLE, _UNLABELLED) or reply.body.startswith(b"%PDF"):
            raise Nothing("is neither HTML nor plain text; use another page")
        if reply.truncated:
            raise Nothing(f"is larger than {MAX_BYTES // 2**20} MiB; use another page")
        return reply

    async def _follow(self, address: str, max_bytes: int, *, obey_robots: bool) -> Reply:
        url = None
        for _ in range(MAX_REDIRECTS + 1):
            if (url := web_url(address, base=url)) is None:
                raise Refused("has an address that is not a valid http or https URL")
            url = url.copy_with(fragment=None)
            site = self._site(url.copy_with(raw_path=b"/robots.txt", userinfo=b""))
            if obey_robots and not await self._allows(site, url):
                raise Nothing("is closed to us by its robots.txt; use another page")
            async with site.pace.turn(self._http.purpose):
                reply = await self._http.request(url, max_bytes=max_bytes)
                if reply.status == 429 or (reply.status == 503 and "Retry-After" in reply.headers):
                    raise site.pace.pause(f"asked us to wait (HTTP {reply.status})", reply.headers)
            if reply.status not in _REDIRECTS or "Location" not in reply.headers:
                return reply
            address = reply.headers["Location"]
        raise Unreachable(f"redirects more than {MAX_REDIRECTS} times")

    def _new_site(self, robots_url: httpx.URL) -> _Site:
        shares = f".{robots_url.host}".endswith(_WIKIMEDIA)
        pace = self._http.wikimedia if shares else Pace(self._http.clock, PAGES_PER_MINUTE)
        return _Site(str(robots_url), pace)

    async def _allows(self, site: _Site, url: httpx.URL) -> bool:
        async with site.lock:
            if site.expires_at is None or site.expires_at <= self._http.clock():
                site.rules = await self._read_robots(site.robots_url)
                site.expires_at = self._http.clock() + ROBOTS_MAX_AGE
        return await asyncio.to_thread(site.rules.can_fetch, str(url), PRODUCT)

    async def _read_robots(self, address: str) -> Protego:
        """By RFC 9309, a 4xx allows everything, and a failure allows nothing."""
        reply = await self._follow(address, MAX_ROBOTS_BYTES, obey_robots=False)
        if reply.status >= 500:
            raise Unreachable(f"answered HTTP {reply.status} for robots.txt, which bars its pages")
        rules = reply.body.decode("utf-8-sig", "replace") if reply.status < 300 else ""
        return await asyncio.to_thread(Protego.parse, rules)
