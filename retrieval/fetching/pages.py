"""Downloads of other people's pages: guarded, and as robots.txt allows, at every redirect."""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import httpx
from protego import Protego

from retrieval.errors import Nothing, Unreachable
from retrieval.fetching.guard import web_url
from retrieval.fetching.http import MAX_BYTES, PRODUCT, Http, Reply

MAX_REDIRECTS = 5
MAX_ROBOTS_BYTES = 512 * 2**10
MAX_ROBOTS_SITES = 256
ROBOTS_MAX_AGE = timedelta(hours=24)

_REDIRECTS = (301, 302, 303, 307, 308)
_READABLE = ("", "text/html", "application/xhtml+xml", "text/plain", "text/markdown")
_UNLABELLED = "application/octet-stream"


@dataclass
class _Robots:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    rules: Protego | None = None
    expires_at: datetime | None = None


class Downloader:
    def __init__(self, http: Http) -> None:
        self._http = http
        self._robots: OrderedDict[httpx.URL, _Robots] = OrderedDict()

    async def download(self, url: str) -> Reply:
        reply = await self._follow(web_url(url), MAX_BYTES, obey_robots=True)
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

    async def _follow(self, url: httpx.URL, max_bytes: int, *, obey_robots: bool) -> Reply:
        for _ in range(MAX_REDIRECTS + 1):
            host = url.netloc.decode()
            self._http.check_not_paused(host)
            if obey_robots and not await self._allows(url):
                raise Nothing("is closed to us by its robots.txt; use another page")
            reply = await self._http.request(url, max_bytes=max_bytes)
            retry_after = reply.headers.get("Retry-After")
            if reply.status == 429 or (reply.status == 503 and retry_after):
                raise self._http.pause(host, f"asked us to wait (HTTP {reply.status})", retry_after)
            if reply.status not in _REDIRECTS or "Location" not in reply.headers:
                return reply
            url = web_url(reply.headers["Location"], base=url)
        raise Unreachable(f"redirects more than {MAX_REDIRECTS} times")

    async def _allows(self, url: httpx.URL) -> bool:
        address = url.copy_with(raw_path=b"/robots.txt")
        robots = self._robots.setdefault(address, _Robots())
        self._robots.move_to_end(address)
        if len(self._robots) > MAX_ROBOTS_SITES:
            self._robots.popitem(last=False)
        async with robots.lock:
            if robots.expires_at is None or robots.expires_at <= self._http.clock():
                robots.rules = await self._read_robots(address)
                robots.expires_at = self._http.clock() + ROBOTS_MAX_AGE
        if robots.rules is None:
            return True
        return await asyncio.to_thread(robots.rules.can_fetch, str(url), PRODUCT)

    async def _read_robots(self, address: httpx.URL) -> Protego | None:
        """By RFC 9309, a 4xx allows everything, and a failure allows nothing."""
        reply = await self._follow(address, MAX_ROBOTS_BYTES, obey_robots=False)
        if reply.status >= 500:
            raise Unreachable(f"answered HTTP {reply.status} for robots.txt, which bars its pages")
        if reply.status >= 300:
            return None
        return await asyncio.to_thread(Protego.parse, reply.body.decode("utf-8-sig", "replace"))
