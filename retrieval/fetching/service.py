"""A JSON API that the operator named, and its limits."""

import json
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import httpx

from retrieval.errors import Unreachable
from retrieval.fetching.http import Http, Reply
from retrieval.fetching.pace import Pace


@dataclass
class Service:
    http: Http
    pace: Pace
    cures: Mapping[int, str]  # what the operator can do about a status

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
        async with self.pace.turn(self.http.purpose):
            reply = await self.http.request(address, trusted=True, headers=headers, json=body)
            return self._read(reply)

    def _read(self, reply: Reply) -> dict[str, Any]:
        status = f"answered HTTP {reply.status}"
        if reply.status in (429, 503, *self.cures):
            cure = self.cures.get(reply.status, "it is busy, or we are over its limit")
            raise self.pace.pause(f"{status}; {cure}", _wait_asked(reply.headers))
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
            raise self.pace.pause("is busy, and asked us to wait", reply.headers)
        return document


def _wait_asked(headers: httpx.Headers) -> Mapping[str, str]:
    """Brave sends no Retry-After, but each window's limit, what is left, and when it resets."""
    limits, left, resets = (
        headers.get_list(f"X-RateLimit-{name}", split_commas=True)
        for name in ("Limit", "Remaining", "Reset")
    )
    # A limit of 0 is no limit, though nothing is ever left of it.
    spent = [r for limit, n, r in zip_longest(limits, left, resets) if r and n == "0" != limit]
    return {"retry-after": spent[-1]} if spent and "Retry-After" not in headers else headers
