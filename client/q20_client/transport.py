"""Connections, and what makes the async classes serve as their own blocking twins.

Everything above it is written once, as coroutines. Over `BlockingTransport` they never suspend, so
`blocking` runs them with no event loop and no thread: safe in a notebook, and across a fork.
"""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar
from urllib.request import getproxies

import httpx

from q20_client.direct import DirectConnection
from q20_client.errors import Misconfigured
from q20_client.wire import Request, error_for, unreachable
from q20_common.http import ConnectionSettingsError, Http, new_client
from q20_common.urls import THIS_MACHINE, host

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
        self._idle: list[httpx.AsyncClient | DirectConnection] = []

    async def send(self, request: Request) -> httpx.Response:
        http = self._idle.pop() if self._idle else self._connect()
        try:
            if isinstance(http, DirectConnection):
                return await http.send(request)
            return await http.send(request.for_httpx(self._url))
        finally:
            self._idle.append(http)

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    def _connect(self) -> httpx.AsyncClient | DirectConnection:
        proxied = host(self._url) != THIS_MACHINE and getproxies().keys() & {"http", "all"}
        if self._url.startswith("http://") and not proxied:
            return DirectConnection(self._url)
        return connect(httpx.AsyncClient, self._url)


class BlockingTransport(Transport):
    _http: httpx.Client | None = None

    async def send(self, request: Request) -> httpx.Response:
        self._http = self._http or connect(httpx.Client, self._url)
        return self._http.send(request.for_httpx(self._url))

    async def close(self) -> None:
        http, self._http = self._http, None
        if http:
            http.close()


def blocking(
    method: Callable[Concatenate[Any, Arguments], Coroutine[Any, Any, Result]],
) -> Callable[Concatenate[Any, Arguments], Result]:
    """A method that runs the one of that name on `self._twin`, to its end."""

    @wraps(method)
    def call(self: Any, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            method(self._twin, *args, **kwargs).send(None)
        except StopIteration as done:
            result: Result = done.value
            return result
        raise RuntimeError(f"{method.__name__} waited for an event loop")

    return call


def download(url: httpx.URL, limit: int) -> bytes:
    """A file from anyone, so it is cut once past `limit`. With no key, redirects are followed."""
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
