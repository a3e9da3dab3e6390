"""The one chat client. Nothing above it knows httpx. It makes one attempt: callers retry."""

import asyncio
import json
import re
import time
from dataclasses import replace
from typing import Self

import httpx

from app.llm.completion import (
    Completion,
    billed,
    estimate,
    parse_json,
    read_completion,
    reported_cost,
)
from app.llm.endpoint import Endpoint
from app.llm.errors import BadRequest, Misconfigured, Outage
from app.llm.failures import embedded_error, failure, misfit
from app.llm.request import USUAL_MAX_TOKENS, Messages, Schema, request_body
from q20_common.http import ConnectionSettingsError, new_client
from q20_common.urls import web_url

MAX_BODY_BYTES = 4 * 1024 * 1024
TIMEOUT = httpx.Timeout(None, connect=5)


class ChatClient:
    """At most `concurrency` calls are in flight; the rest wait their turn."""

    def __init__(self, endpoint: Endpoint, concurrency: int = 64) -> None:
        self.endpoint = endpoint
        self._slots = asyncio.Semaphore(concurrency)
        # Pools of one connection each: httpcore rescans its whole pool for every request.
        self._idle: list[httpx.AsyncClient] = []
        self._as_openai = False
        self._dearest: float | None = None

    async def complete(
        self,
        messages: Messages,
        schema: Schema | None = None,
        *,
        name: str = "reply",
        max_tokens: int | None = None,
    ) -> Completion:
        """Asks for a reply, in `schema` (called `name`) if there is one. Raises `ChatError`.

        The endpoint's timeout bounds the call as a whole, from when it gets its slot.
        """
        endpoint = replace(self.endpoint, max_tokens=max_tokens or self.endpoint.max_tokens)
        async with self._slots:
            started = time.monotonic()
            try:
                completion = await self._call(endpoint, messages, schema, name)
            except BadRequest as error:
                # A proxy's address doesn't say that OpenAI is behind it, but this complaint does.
                if error.parameter != "max_tokens" or "max_completion_tokens" not in error.detail:
                    raise
                self._as_openai = True
                completion = await self._call(endpoint, messages, schema, name)
        if completion.cost_usd is not None:
            self._dearest = max(completion.cost_usd, self._dearest or 0)
        return replace(completion, duration_ms=round((time.monotonic() - started) * 1000))

    async def aclose(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def _call(
        self, endpoint: Endpoint, messages: Messages, schema: Schema | None, name: str
    ) -> Completion:
        who, url, headers = endpoint.label, _url(endpoint), _headers(endpoint)
        request = request_body(endpoint, messages, schema, name, as_openai=self._as_openai)
        prompt_chars = sum(len(message["content"]) for message in messages)
        try:
            async with asyncio.timeout(endpoint.timeout_seconds):
                response, content = await self._post(url, headers, json.dumps(request).encode())
        except TimeoutError as error:
            late = f"{who} gave no reply in {endpoint.timeout_seconds:g} s"
            bill = self._unseen(endpoint, prompt_chars)
            raise Outage(f"{late}: if it is slow, raise the timeout", bill=bill) from error
        raw = content.decode(errors="surrogateescape").removeprefix("\ufeff")
        if len(content) > MAX_BODY_BYTES and response.is_success and raw.lstrip().startswith("{"):
            return replace(self._unseen(endpoint, prompt_chars), finish_reason="length")
        body = parse_json(raw)
        if (text := misfit(response.status_code, body)) is not None:
            return billed(Completion(text, "stop"), body, endpoint, prompt_chars)
        if not response.is_success or embedded_error(body):
            failed = failure(endpoint, response.status_code, response.headers, body, raw)
            failed.bill = Completion("", cost_usd=reported_cost(body))
            raise failed
        if (reply := read_completion(body, bool(schema))) is None:
            raise Outage(f"{who} sent no chat completion: if this lasts, check the base URL")
        if (reply := billed(reply, body, endpoint, prompt_chars)).blank:
            raise Outage(f"{who} sent no text, and counted no output", bill=reply)
        return reply

    def _unseen(self, endpoint: Endpoint, prompt_chars: int) -> Completion:
        """The bill for a reply that we didn't get: at worst, the model wrote up to its cap."""
        tokens = estimate(prompt_chars), endpoint.max_tokens or USUAL_MAX_TOKENS
        priced = endpoint.price(*tokens)
        cost = self._dearest if priced is None else priced
        return Completion("", prompt_tokens=tokens[0], completion_tokens=tokens[1], cost_usd=cost)

    async def _post(
        self, url: httpx.URL, headers: httpx.Headers, request: bytes
    ) -> tuple[httpx.Response, bytearray]:
        who, content = self.endpoint.label, bytearray()
        try:
            http = self._idle.pop() if self._idle else new_client(httpx.AsyncClient, str(url))
        except ConnectionSettingsError as error:
            raise Misconfigured(f"{who}: {error}") from error
        try:
            sending = http.stream("POST", url, headers=headers, content=request, timeout=TIMEOUT)
            async with sending as response:
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > MAX_BODY_BYTES:
                        break
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            cure = "check the base URL, and that the server is running"
            raise Outage(f"can't connect to {who} ({str(error) or 'timed out'}): {cure}") from error
        except (httpx.InvalidURL, ValueError, ExceptionGroup) as error:
            raise Misconfigured(f"the base URL of {who}, or a proxy's, is not usable") from error
        except (httpx.HTTPError, OSError) as error:
            # Not chained: a protocol error quotes the bytes that it couldn't read.
            raise Outage(f"the connection to {who} broke ({type(error).__name__})") from None
        finally:
            self._idle.append(http)
        return response, content


def _url(endpoint: Endpoint) -> httpx.URL:
    """A query, such as Azure's `?api-version=`, stays after the path."""
    if (base := web_url(endpoint.base_url)) is None:
        cure = "give one like https://api.openai.com/v1"
        raise Misconfigured(f"the base URL of {endpoint.label} is not usable: {cure}")
    path, mark, query = base.raw_path.partition(b"?")
    return base.copy_with(raw_path=path.rstrip(b"/") + b"/chat/completions" + mark + query)


def _headers(endpoint: Endpoint) -> httpx.Headers:
    # Uncompressed, so that the cap on a body's size is a cap on memory.
    headers = httpx.Headers({"Content-Type": "application/json", "Accept-Encoding": "identity"})
    if endpoint.api_key:
        if not re.fullmatch(r"[!-~]+", endpoint.api_key):
            raise Misconfigured(f"the API key for {endpoint.label} holds a space or odd character")
        headers["Authorization"] = f"Bearer {endpoint.api_key}"
    headers.update({name: value.strip() for name, value in endpoint.headers.items()})
    return headers
