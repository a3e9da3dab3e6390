"""Keeps other sites' pages away from a referee on the visitor's own machine.

A page can reach it in two ways. It can call 127.0.0.1, and its browser then names the page's site
in `Origin`. Or it can point its own host name at 127.0.0.1, and that name then stands in `Host`.
"""

from collections.abc import Sequence
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api.problems import problem
from app.services.errors import Forbidden
from q20_common.urls import THIS_MACHINE, host, web_url

# Nobody can register a name under these.
PRIVATE_DOMAINS = (".localhost", ".local", ".internal", ".home.arpa")
CURE = "To serve it, name your proxy in Q20_TRUSTED_PROXIES, or set Q20_PUBLIC=on."


class LocalOnly:
    """Wraps every door. What a trusted proxy forwards is public, and passes."""

    def __init__(self, app: ASGIApp, trusted_proxies: Sequence[str]) -> None:
        self._app = app
        self._proxies = [ip_network(each) for each in trusted_proxies]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(scope)
        if refusal is None:
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})  # before it is accepted, this answers 403
        else:
            response = problem(refusal)
            response.headers["Connection"] = "close"  # its body is never read
            await response(scope, receive, send)

    def _refusal(self, scope: Scope) -> Forbidden | None:
        headers = Headers(scope=scope)
        called, origin = headers.get("host", THIS_MACHINE), headers.get("origin")
        if _could_be_anyones(called):
            # A page under such a name can forge a proxy's headers, but must call our own port.
            is_direct = called.endswith(f":{scope['server'][1]}")
            if is_direct or not self._is_from_proxy(scope):
                return Forbidden("foreign_host", f"This host name is not a local one. {CURE}")
        elif origin is not None and not _is_own(origin, called):
            # The proxy's address may be the visitor's too. A browser adds no such header unasked,
            # and the request by which it would ask is refused here.
            is_forwarded = "x-forwarded-for" in headers and self._is_from_proxy(scope)
            if not is_forwarded:
                return Forbidden("foreign_origin", f"This call is from another site. {CURE}")
        return None

    def _is_from_proxy(self, scope: Scope) -> bool:
        peer = _address(scope["client"][0]) if scope.get("client") else None
        return peer is not None and any(peer in network for network in self._proxies)


@lru_cache(maxsize=64)
def _could_be_anyones(called: str) -> bool:
    """Is it a name in the public DNS, and not an address or a name such as "localhost"?"""
    if (url := web_url(f"http://{called}")) is None:
        return True
    is_private = "." not in url.host or url.host.endswith(PRIVATE_DOMAINS)
    return not (is_private or _address(url.host))


def _is_own(origin: str, called: str) -> bool:
    """The referee's own site, or another that is served from this machine."""
    if (url := web_url(origin)) is None:
        return False
    is_here = host(origin) == THIS_MACHINE or url.host.endswith(".localhost")
    return is_here or origin.partition("://")[2] == called


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(text)
    except ValueError:
        return None
