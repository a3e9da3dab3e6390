"""What happens to every request, whichever door it is for: an id, a bounded body, a log line."""

import asyncio
import logging
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass

from prometheus_client import Histogram
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.problems import problem
from app.logs import request_id
from app.services import limits
from app.services.admission import Admission
from app.services.errors import Invalid, NotFound, Refusal, TooLarge, TooSlow, refusal_for

LINGER_SECONDS = 1
METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")

log = logging.getLogger("q20.request")


@dataclass(frozen=True)
class Edge:
    app: ASGIApp
    requests: Histogram
    admission: Admission

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started, status = time.perf_counter(), 0
        request_id.set(own_id := secrets.token_hex(8))
        stamps = [(b"x-request-id", own_id.encode()), (b"x-content-type-options", b"nosniff")]

        async def stamped(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), *stamps]
            await send(message)

        try:
            await self._serve(scope, receive, stamped)
        except ClientDisconnect:
            return
        except (Exception, asyncio.CancelledError) as error:  # cancelled when draining runs out
            response = problem(refusal_for(error))
            if not status:
                await response(scope, receive, stamped)

        # The route's pattern, not its path: a path or a query could name a hidden subject.
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in METHODS else "other"
        seconds = time.perf_counter() - started
        self.requests.labels(method, route, status).observe(seconds)
        fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000)}
        log.info("request", extra={"fields": fields})

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            body = await self._read_body(scope, receive)
        except Refusal as refusal:
            await _cut_off(refusal, receive, send)
            return
        # No id or name holds NUL, and PostgreSQL refuses even to look for it.
        if "\0" in scope["path"]:
            raise NotFound("route")
        if b"%00" in scope["query_string"]:
            raise Invalid("The query holds a NUL.")
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self.app(scope, replay, send)

    async def _read_body(self, scope: Scope, receive: Receive) -> bytes:
        headers, body = Headers(scope=scope), bytearray()
        most, seconds = limits.MAX_BODY_BYTES, limits.BODY_SECONDS
        if scope["path"] == "/v1/boards" and self.admission.is_admin(headers.get("authorization")):
            most, seconds = limits.CATALOG_BODY_BYTES, limits.CATALOG_BODY_SECONDS
        declared = headers.get("content-length", "")
        size = int(declared) if declared.isdecimal() else 0
        try:
            async with asyncio.timeout(seconds):
                while max(size, len(body)) <= most:
                    message = await receive()
                    if message["type"] == "http.disconnect":
                        raise ClientDisconnect
                    body += message.get("body", b"")
                    if not message.get("more_body") and len(body) <= most:
                        return bytes(body)
        except TimeoutError:
            raise TooSlow("body_too_slow", f"The body must arrive within {seconds} s.") from None
        raise TooLarge("body_too_large", f"The body is over {most} bytes.")


async def _cut_off(refusal: Refusal, receive: Receive, send: Send) -> None:
    response = problem(refusal)
    headers = [*response.raw_headers, (b"connection", b"close")]
    await send({"type": "http.response.start", "status": refusal.status, "headers": headers})
    await send({"type": "http.response.body", "body": response.body, "more_body": True})
    # Closing on unread data resets the connection, and the sender would never see why.
    with suppress(TimeoutError):
        async with asyncio.timeout(LINGER_SECONDS):
            while (await receive()).get("more_body"):
                pass
    await send({"type": "http.response.body"})
