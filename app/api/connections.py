"""Limits on a request's line and headers, which uvicorn reads before any middleware sees them."""

import asyncio

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from app.api.edge import LINGER_SECONDS
from app.api.problems import problem
from app.services import limits
from app.services.errors import HeadersTooLarge, Refusal, TooSlow


class LimitedProtocol(HttpToolsProtocol):
    """`Edge` limits the body."""

    _held_bytes = 0  # since the parser last handed anything on; a body's trailers count too
    _is_in_body = False
    _is_refused = False
    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        while data and not (self._is_refused or self.transport.is_closing()):
            room = limits.MAX_HEADER_BYTES - self._held_bytes
            piece, data = data[:room], data[room:]
            self._held_bytes += len(piece)
            super().data_received(piece)
            if self._held_bytes == limits.MAX_HEADER_BYTES:
                detail = f"The URL and headers are over {limits.MAX_HEADER_BYTES} bytes."
                self._refuse(HeadersTooLarge("headers_too_large", detail))
        if self._held_bytes and not self._is_in_body:
            self._start_timer()

    def on_headers_complete(self) -> None:
        self._held_bytes, self._is_in_body = 0, True
        self._stop_timer()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._held_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._held_bytes, self._is_in_body = 0, False
        super().on_message_complete()

    def _start_timer(self) -> None:
        if self._timer is None:
            self._timer = self.loop.call_later(limits.HEADER_SECONDS, self._on_timeout)

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    def _on_timeout(self) -> None:
        self._timer = None
        if self.cycle and not self.cycle.response_complete:
            self._start_timer()  # the request before this one is still owed its answer
        elif self._held_bytes:
            detail = f"The headers must arrive within {limits.HEADER_SECONDS} s."
            self._refuse(TooSlow("headers_too_slow", detail))
        else:
            self.transport.close()

    def _refuse(self, refusal: Refusal) -> None:
        if self._is_refused or self.transport.is_closing():
            return
        self._is_refused = True
        response = problem(refusal)
        response.headers["Connection"] = "close"
        headers = b"".join(b"%s: %s\r\n" % header for header in response.raw_headers)
        self.transport.write(STATUS_LINE[refusal.status] + headers + b"\r\n" + response.body)
        # Closing on unread data resets the connection, and the sender would never see why.
        self.loop.call_later(LINGER_SECONDS, self.transport.close)
