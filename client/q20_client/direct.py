"""Plain HTTP with no proxy, as a referee for training is reached.

httpx's async stack spends as much CPU on a turn as the referee does. This spends far less.
"""

import asyncio
import time

import h11
import httpx

from q20_client.wire import CONNECT_SECONDS, REPLY_SECONDS, Request

IDLE_SECONDS = 4  # a server may hang up after 5
CHUNK_BYTES = 2**16


class DirectConnection:
    def __init__(self, url: str) -> None:
        self._url = httpx.URL(url)
        self._writer: asyncio.StreamWriter | None = None
        self._loop: asyncio.AbstractEventLoop | None = None
        self._usable_until = 0.0

    async def send(self, request: Request) -> httpx.Response:
        stale, self._usable_until = time.monotonic() > self._usable_until, 0
        try:
            if stale or self._loop is not asyncio.get_running_loop() or self._reader.at_eof():
                await self.aclose()
                async with asyncio.timeout(CONNECT_SECONDS):
                    await self._open()
            async with asyncio.timeout(REPLY_SECONDS):
                return await self._exchange(request)
        except (OSError, h11.ProtocolError) as error:  # a timeout is an OSError
            raise httpx.TransportError("the connection failed") from error

    async def aclose(self) -> None:
        writer, self._writer, self._usable_until = self._writer, None, 0
        if writer and self._loop and not self._loop.is_closed():
            writer.close()

    async def _open(self) -> None:
        address = self._url.raw_host.decode(), self._url.port or 80
        self._reader, self._writer = await asyncio.open_connection(*address)
        self._loop, self._http = asyncio.get_running_loop(), h11.Connection(h11.CLIENT)

    async def _exchange(self, request: Request) -> httpx.Response:
        assert self._writer
        http, body = self._http, bytearray()
        target = self._url.raw_path.rstrip(b"/") + request.path.encode()
        framing = {"Host": self._url.netloc.decode(), "Content-Length": str(len(request.content))}
        fields = list((framing | request.headers).items())
        head = http.send(h11.Request(method=request.method, target=target, headers=fields))
        self._writer.write(head + http.send(h11.Data(request.content)))
        http.send(h11.EndOfMessage())
        while not isinstance(event := http.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                http.receive_data(await self._reader.read(CHUNK_BYTES))
            elif isinstance(event, h11.Response):
                status, headers = event.status_code, event.headers.raw_items()
            elif isinstance(event, h11.Data):
                body += event.data
            elif not isinstance(event, h11.InformationalResponse):
                raise ConnectionResetError
        if http.our_state is http.their_state is h11.DONE:
            http.start_next_cycle()
            self._usable_until = time.monotonic() + IDLE_SECONDS
        return httpx.Response(status, headers=headers, content=bytes(body))
