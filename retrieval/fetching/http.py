"""One request, to an address that was resolved once, under caps on time and size."""

import asyncio
import ssl
import zlib
from collections.abc import AsyncIterable, Callable, Mapping
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from functools import cache

import httpx

from q20_common import VERSION
from retrieval.config import RetrievalConfig
from retrieval.errors import Unreachable
from retrieval.fetching import guard
from retrieval.fetching.names import Names, Resolver
from retrieval.fetching.pace import Pace, Purpose

PRODUCT = "q20-referee"

CONNECT_SECONDS = 3.0
REQUEST_SECONDS = 20.0
MAX_BYTES = 8 * 2**20
MAX_ADDRESSES = 3
MAX_CONNECTIONS = 64
WIKIMEDIA_PER_MINUTE = 10
WIKIMEDIA_PER_MINUTE_WITH_CONTACT = 200


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx.Headers
    body: bytes
    truncated: bool


class Http:
    """Speaks to httpx's transport, not its client: no cookies, proxies, redirects or logs."""

    def __init__(
        self,
        config: RetrievalConfig,
        clock: Callable[[], datetime],
        resolver: Resolver,
        transport: httpx.AsyncBaseTransport | None,
    ) -> None:
        self.config, self.clock = config, clock
        contact = config.contact or "a Twenty Questions referee"
        self._agent = f"{PRODUCT}/{VERSION} ({contact}) httpx/{httpx.__version__}"
        self._names = Names(resolver)
        # The pool knows connections by address, so one kept alive could serve a second host that
        # its certificate was never checked for.
        limits = httpx.Limits(max_connections=MAX_CONNECTIONS, max_keepalive_connections=0)
        self._transport = cache(lambda: transport or httpx.AsyncHTTPTransport(limits=limits))
        self.purpose: Purpose = "own_page"
        self.paces: dict[str, Pace] = {}  # of the search engines, by name
        # One limit spans all of Wikimedia's sites, their pages and their APIs.
        per_minute = WIKIMEDIA_PER_MINUTE_WITH_CONTACT if config.contact else WIKIMEDIA_PER_MINUTE
        self.wikimedia = Pace(clock, per_minute, at_once=1)

    def serving(self, purpose: Purpose) -> "Http":
        """The same connections and limits, for requests of another urgency."""
        other = copy(self)
        other.purpose = purpose
        return other

    async def request(
        self,
        url: httpx.URL,
        *,
        trusted: bool = False,
        headers: Mapping[str, str] | None = None,
        json: object = None,
        max_bytes: int = MAX_BYTES,
    ) -> Reply:
        """GETs the URL, or POSTs `json`. Only a `trusted` URL is spared the fetch guard."""
        headers = {"User-Agent": self._agent, "Accept-Encoding": "gzip", **(headers or {})}
        request = httpx.Request("GET" if json is None else "POST", url, headers=headers, json=json)
        try:
            async with asyncio.timeout(REQUEST_SECONDS):
                addresses = await self._names.addresses(url.raw_host.decode())
                if not trusted:
                    guard.check(url, addresses, self.config.fetch_allow)
                response = await self._dial(request, addresses[:MAX_ADDRESSES])
                try:
                    body, truncated = await _read(response, max_bytes)
                finally:
                    await response.aclose()
        except (TimeoutError, httpx.TimeoutException) as error:
            raise Unreachable("did not answer in time; check that it is up") from error
        except (httpx.HTTPError, OSError, zlib.error) as error:
            raise Unreachable(_explain(error)) from error
        return Reply(response.status_code, response.headers, body, truncated)

    async def aclose(self) -> None:
        self._names.close()
        if self._transport.cache_info().currsize:
            await self._transport().aclose()

    async def _dial(self, request: httpx.Request, addresses: list[guard.Address]) -> httpx.Response:
        # The Host header is already set. It and the TLS name keep the host, while we dial its IP.
        name = request.url.raw_host.decode()
        request.extensions = {"sni_hostname": name, "timeout": {"connect": CONNECT_SECONDS}}
        while True:
            request.url = request.url.copy_with(host=str(addresses.pop(0)))
            try:
                return await self._transport().handle_async_request(request)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                if not addresses:
                    raise


async def _read(response: httpx.Response, limit: int) -> tuple[bytes, bool]:
    """Unpacks here, a bounded piece at a time: httpx would inflate a whole chunk at once."""
    encoding = response.headers.get("Content-Encoding", "").lower()
    packed = encoding in ("gzip", "x-gzip", "deflate")
    if encoding in ("br", "zstd", "compress") or "," in encoding:
        raise Unreachable("used a compression that was not asked for")
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)  # either header, gzip's or zlib's
    body, received = bytearray(), 0
    assert isinstance(response.stream, AsyncIterable)
    async for chunk in response.stream:
        received += len(chunk)
        body += unpacker.decompress(chunk, limit + 1 - len(body)) if packed else chunk
        if max(len(body), received) > limit:
            return bytes(body[:limit]), True
    if packed and received and not unpacker.eof:
        raise Unreachable("broke off in the middle of its reply")
    return bytes(body), False


def _explain(error: BaseException) -> str:
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    if cause:
        return "has a TLS certificate that does not verify; for a private CA, set SSL_CERT_FILE"
    if isinstance(error, httpx.ConnectError):
        return "does not accept connections; check its URL and the network"
    return f"sent a broken reply ({type(error).__name__})"
