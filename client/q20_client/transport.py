"""Connections, and what makes the async classes serve as their own blocking twins.

Everything above it is written once, as coroutines. Over `BlockingTransport` they never suspend, so
`finish` runs them with no event loop and no thread, which is safe in a notebook.

A connection is used only by the process that opened it: two that shared one would read each
other's replies. So a copy, whether by fork or by pickle, opens its own.
"""

import asyncio
import os
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import httpx

from q20_client.errors import Misconfigured
from q20_client.wire import error_for, unreachable
from q20_common.http import ConnectionSettingsError, Http, new_client

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

DOWNLOAD_SECONDS = 30  # of silence


class Transport:
    """Lends each request an httpx client that holds one connection.

    httpcore rescans its whole pool whenever a request starts or ends, so one large pool costs
    quadratic CPU. A stack of pools of one doesn't.
    """

    def __init__(self, url: str) -> None:
        self._url = url
        self._owner: object = None
        self._idle: list[Any] = []

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self._url,)

    async def send(self, request: httpx.Request) -> httpx.Response:
        idle = self._own_clients()
        http: httpx.AsyncClient = idle.pop() if idle else connect(httpx.AsyncClient, self._url)
        try:
            return await http.send(request)
        finally:
            idle.append(http)

    async def close(self) -> None:
        idle = self._own_clients()
        while idle:
            await idle.pop().aclose()

    def _own_clients(self) -> list[Any]:
        """Those of another process or loop are dropped unclosed, as it may still use them."""
        if self._owner != (caller := self._caller()):
            self._idle = []
            self._owner = caller
        return self._idle

    def _caller(self) -> object:
        return os.getpid(), asyncio.get_running_loop()  # a connection dies with its loop


class BlockingTransport(Transport):
    """The same stack, shared by threads."""

    async def send(self, request: httpx.Request) -> httpx.Response:
        idle = self._own_clients()
        try:
            http: httpx.Client = idle.pop()
        except IndexError:  # not tested for first, as another thread could take the last
            http = connect(httpx.Client, self._url)
        try:
            return http.send(request)
        finally:
            idle.append(http)

    async def close(self) -> None:
        idle = self._own_clients()
        while idle:
            idle.pop().close()

    def _caller(self) -> object:
        return os.getpid()


def finish(work: Coroutine[Any, Any, Result]) -> Result:
    """Runs a coroutine that never suspends."""
    try:
        work.send(None)
    except StopIteration as done:
        result: Result = done.value
        return result
    raise RuntimeError("a blocking call waited for an event loop")


def blocking(
    method: Callable[Concatenate[Any, Arguments], Coroutine[Any, Any, Result]],
) -> Callable[Concatenate[Any, Arguments], Result]:
    """A method that runs the one of that name on `self._twin`, to its end."""

    @wraps(method)
    def call(self: Any, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return finish(method(self._twin, *args, **kwargs))

    return call


def download(url: httpx.URL, limit: int) -> bytes:
    """Stops reading once past `limit` bytes. No key is sent, so redirects are safe to follow."""
    body = bytearray()
    try:
        with (
            connect(httpx.Client, str(url)) as http,
            http.stream("GET", url, timeout=DOWNLOAD_SECONDS, follow_redirects=True) as response,
        ):
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > limit:
                    break
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise unreachable(error, str(url)) from error
    if response.is_error:
        raise error_for(httpx.Response(response.status_code, content=bytes(body)), str(url))
    return bytes(body)


def connect(kind: type[Http], url: str) -> Http:
    try:
        return new_client(kind, url)
    except ConnectionSettingsError as error:
        raise Misconfigured(str(error)) from error
