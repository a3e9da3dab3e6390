"""A JSON API that the operator named, and its limits."""

import asyncio
import json
from base64 import b64encode
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import httpx

from retrieval.errors import Unreachable
from retrieval.fetching.http import MAX_REQUESTS_PER_HOST, Http, Reply


@dataclass
class Service:
    http: Http
    name: str
    per_minute: int
    cures: Mapping[int, str]  # statuses that asking again won't mend, and what will
    _sent: deque[datetime] = field(default_factory=deque)
    _gate: asyncio.Semaphore = field(
        default_factory=lambda: asyncio.Semaphore(MAX_REQUESTS_PER_HOST)
    )

    async def call(
        self,
        url: str,
        params: Mapping[str, str | int] | None = None,
        *,
        body: object = None,
        headers: Mapping[str, str] | None = None,
    ) -> dict[str, Any]:
        address = httpx.URL(url).copy_merge_params(params or {})
        headers = {"Accept": "application/json", **(headers or {})}
        if address.userinfo:
            login = f"{address.username}:{address.password}".encode()
            headers.setdefault("Authorization", f"Basic {b64encode(login).decode()}")
        async with self._gate:
            self.http.check_not_paused(self.name)
            self._count_request()
            reply = await self.http.request(address, trusted=True, headers=headers, json=body)
            return self._read(reply)

    def pause(self, reason: str, retry_after: str | None = None) -> Unreachable:
        return self.http.pause(self.name, reason, retry_after)

    def _count_request(self) -> None:
        now = self.http.clock()
        while self._sent and self._sent[0] <= now - timedelta(minutes=1):
            self._sent.popleft()
        if len(self._sent) >= self.per_minute:
            raise Unreachable(f"has had its {self.per_minute} requests for this minute")
        self._sent.append(now)

    def _read(self, reply: Reply) -> dict[str, Any]:
        status = f"answered HTTP {reply.status}"
        if reply.status in self.cures:
            raise self.pause(f"{status}; {self.cures[reply.status]}")
        if reply.status in (429, 503):
            raise self.pause(f"{status}: it is busy, or we are over its limit", _wait_asked(reply))
        if 300 <= reply.status < 400:
            raise Unreachable(f"{status}; set its URL to the address that it redirects to")
        if reply.status != 200:
            raise Unreachable(f"{status}; check its URL, and that it is up")
        try:
            document = json.loads(reply.body)
        except (RecursionError, ValueError):
            document = None
        if not isinstance(document, dict):
            raise Unreachable("did not answer in JSON; check its URL")
        if "error" in document and "Retry-After" in reply.headers:  # MediaWiki's way
            raise self.pause("is busy, and asked us to wait", _wait_asked(reply))
        return document


def _wait_asked(reply: Reply) -> str | None:
    # Brave sends no Retry-After, but what is left of each window and when that resets.
    left = reply.headers.get_list("X-RateLimit-Remaining", split_commas=True)
    resets = reply.headers.get_list("X-RateLimit-Reset", split_commas=True)
    spent = [reset for count, reset in zip(left, resets, strict=False) if count == "0"]
    asked: str | None = reply.headers.get("Retry-After")
    return asked or (spent[-1] if spent else None)
