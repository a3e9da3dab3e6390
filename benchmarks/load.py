"""What the benchmarks share: a referee on loopback, and a client light enough to load it."""

import asyncio
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import psutil

from app.game.contract import Ask, Guess, serialise
from tests.processes import Server, environment


class Connection:
    """One kept-alive HTTP connection. httpx would use more CPU than the server under test."""

    def __init__(self, port: int, key: str = "") -> None:
        self._port = port
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None
        self.key = key

    async def send(self, method: str, path: str, body: str = "") -> bytes:
        self._streams = self._streams or await asyncio.open_connection("127.0.0.1", self._port)
        reader, writer = self._streams
        content = body.encode()
        writer.write(
            f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {self.key}\r\n"
            f"Content-Length: {len(content)}\r\n\r\n".encode()
            + content
        )
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        reply = await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
        if not head.startswith(b"http/1.1 2"):
            raise RuntimeError(f"{method} {path}: {reply[:300]!r}")
        return reply

    async def post(self, path: str, body: object = None) -> Any:
        return json.loads(await self.send("POST", path, json.dumps(body) if body else ""))

    async def register(self, name: str) -> None:
        self.key = (await self.post("/v1/agents", {"name": name}))["api_key"]

    async def practise(self, subject: str = "Mario") -> str:
        return str((await self.post("/v1/sessions", {"subject": subject}))["id"])

    async def act(self, session_id: str, turn: int, action: Ask | Guess) -> Any:
        path = f"/v1/sessions/{session_id}/actions?turn={turn}"
        return json.loads(await self.send("POST", path, serialise(action)))

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()


@contextmanager
def stand_in_model(delay: float = 0, cost: float = 0) -> Iterator[dict[str, str]]:
    """A fake chat server in its own process. Yields the settings that point at it."""
    command = [sys.executable, "-m", "tests.fake_chat", "--delay", str(delay), "--cost", str(cost)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield {"Q20_LLM_BASE_URL": process.stdout.readline().strip(), "Q20_LLM_MODEL": "fake"}
        finally:
            process.kill()


class Referee:
    """`q20 serve` on a new database, with dossiers only and no rate limits unless set."""

    def __init__(self, **settings: str) -> None:
        self._settings = settings
        self._stack = ExitStack()

    def __enter__(self) -> "Referee":
        folder = self._stack.enter_context(tempfile.TemporaryDirectory())
        started = time.perf_counter()
        server = self._stack.enter_context(Server(environment(folder, **self._settings)))
        self.port: int = server.ready().http.base_url.port
        self.start_seconds = time.perf_counter() - started
        self._process = psutil.Process(server.process.pid)
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def megabytes(self) -> float:
        """Resident now, with its worker processes."""
        family = [self._process, *self._process.children(recursive=True)]
        return float(sum(each.memory_info().rss for each in family)) / 1e6
