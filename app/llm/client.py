"""The one chat client. Nothing above it knows httpx."""

import asyncio
import json
import random
import re
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import count
from typing import Self

import httpx

from app.llm.completion import Completion, parse_json, read_completion, reported_cost
from app.llm.endpoint import Endpoint
from app.llm.errors import BadRequest, ChatError, Misconfigured, Outage
from app.llm.failures import embedded_error, failure
from app.llm.request import Messages, Schema, request_body

MAX_BODY_BYTES = 4 * 1024 * 1024
CONNECT_SECONDS = 5.0


@dataclass(frozen=True)
class Retries:
    """How long to bear with an outage. The default suits a caller whom someone is waiting for."""

    attempts: int = 3
    within_seconds: float = 4.0  # no retry starts later than this after the first attempt
    first_wait: float = 0.25  # doubled each time, unless the server names a wait
    longest_wait: float = 30.0

    def wait(self, outage: Outage, attempt: int, elapsed: float) -> float | None:
        """Seconds until the next attempt; None to give up."""
        backoff = min(self.first_wait * 2.0 ** min(attempt - 1, 32), self.longest_wait)
        wait = max(outage.retry_after or 0, backoff * random.uniform(0.5, 1))
        return wait if attempt < self.attempts and elapsed + wait <= self.within_seconds else None


BRIEFLY = Retries()


class ChatClient:
    """At most `concurrency` calls are in flight; the rest wait their turn."""

    def __init__(
        self, endpoint: Endpoint, concurrency: int = 64, retries: Retries = BRIEFLY
    ) -> None:
        self.endpoint = endpoint
        self._retries = retries
        self._slots = asyncio.Semaphore(concurrency)
        self._all: list[httpx.AsyncClient] = []
        self._idle: list[httpx.AsyncClient] = []
        self._as_openai = False

    async def complete(
        self, messages: Messages, schema: Schema | None = None, *, name: str = "reply"
    ) -> Completion:
        """Asks for a reply, in `schema` (called `name`) if there is one. Raises `ChatError`.

        The endpoint's timeout bounds each attempt as a whole, from when it gets its slot.
        """
        started, billed = None, 0.0
        for attempt in count(1):
            try:
                async with self._slots:
                    started = started or time.monotonic()
                    completion = await self._negotiate(messages, schema, name)
                break
            except ChatError as error:
                billed += error.cost_usd or 0
                error.cost_usd = billed or None
                if not isinstance(error, Outage):
                    raise
                wait = self._retries.wait(error, attempt, time.monotonic() - (started or 0))
                if wait is None:
                    raise
            await asyncio.sleep(wait)
        return replace(
            completion,
            cost_usd=billed + (completion.cost_usd or 0) if billed else completion.cost_usd,
            duration_ms=round((time.monotonic() - (started or 0)) * 1000),
        )

    async def aclose(self) -> None:
        connections, self._all, self._idle = self._all, [], []
        for connection in connections:
            await connection.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def _negotiate(self, messages: Messages, schema: Schema | None, name: str) -> Completion:
        """A proxy's address doesn't say that OpenAI is behind it, but its first complaint does."""
        try:
            return await self._call(messages, schema, name)
        except BadRequest as error:
            if error.parameter != "max_tokens" or "max_completion_tokens" not in error.detail:
                raise
        self._as_openai = True
        return await self._call(messages, schema, name)

    async def _call(self, messages: Messages, schema: Schema | None, name: str) -> Completion:
        endpoint = self.endpoint
        with _translated(endpoint):
            request = request_body(endpoint, messages, schema, name, as_openai=self._as_openai)
            async with asyncio.timeout(endpoint.timeout_seconds):
                response, content = await self._post(json.dumps(request).encode())
        raw = content.decode(errors="surrogateescape").removeprefix("\ufeff")
        if len(content) > MAX_BODY_BYTES and response.is_success and raw.lstrip().startswith("{"):
            return Completion("", "length")
        body = parse_json(raw)
        if not response.is_success or embedded_error(body):
            error = failure(endpoint, response.status_code, response.headers, body, raw)
            error.cost_usd = reported_cost(body)
            raise error
        prompt_chars = sum(len(message["content"]) for message in messages)
        if completion := read_completion(body, endpoint, prompt_chars):
            return completion
        raise Outage(f"{endpoint.label} sent no chat completion: if this lasts, check the base URL")

    async def _post(self, request: bytes) -> tuple[httpx.Response, bytearray]:
        url = f"{self.endpoint.base_url.rstrip('/')}/chat/completions"
        content = bytearray()
        with self._connection() as http:
            async with http.stream("POST", url, content=request) as response:
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > MAX_BODY_BYTES:
                        break
        return response, content

    @contextmanager
    def _connection(self) -> Iterator[httpx.AsyncClient]:
        """Lends an httpx client that holds one connection.

        httpcore rescans its whole pool whenever a request starts or ends, so one pool of 1,000
        costs quadratic CPU. A stack of pools of one doesn't, and reuses the warmest first.
        """
        if not self._idle:
            self._all.append(_new_http(self.endpoint))
            self._idle.append(self._all[-1])
        http = self._idle.pop()
        try:
            yield http
        finally:
            if not http.is_closed:
                self._idle.append(http)


def _new_http(endpoint: Endpoint) -> httpx.AsyncClient:
    # Uncompressed, so that the cap on a body's size is a cap on memory.
    headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
    if endpoint.api_key:
        if not re.fullmatch(r"[!-~]+", endpoint.api_key):
            raise Misconfigured(f"the API key for {endpoint.label} holds a space or odd character")
        headers["Authorization"] = f"Bearer {endpoint.api_key}"
    timeout = httpx.Timeout(None, connect=CONNECT_SECONDS)
    try:
        return httpx.AsyncClient(headers=headers, timeout=timeout, verify=_tls())
    except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
        cure = "check HTTPS_PROXY, HTTP_PROXY, ALL_PROXY, NO_PROXY and SSL_CERT_FILE"
        raise Misconfigured(f"can't set up a connection to {endpoint.label}: {cure}") from error


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


@contextmanager
def _translated(endpoint: Endpoint) -> Iterator[None]:
    who = endpoint.label
    try:
        yield
    except TimeoutError as error:
        limit = f"{endpoint.timeout_seconds:g} s"
        raise Outage(f"{who} gave no reply in {limit}: if it is slow, raise the timeout") from error
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        cure = "check the base URL, and that the server is running"
        raise Outage(f"can't connect to {who} ({str(error) or 'timed out'}): {cure}") from error
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, ValueError, ExceptionGroup) as error:
        cure = "give one like https://api.openai.com/v1"
        raise Misconfigured(f"the base URL of {who} is not usable: {cure}") from error
    except (httpx.HTTPError, OSError) as error:
        # Not chained: a protocol error quotes the bytes that it couldn't read.
        raise Outage(f"the connection to {who} broke ({type(error).__name__})") from None
