"""URLs, as people type them."""

from contextlib import suppress
from ipaddress import ip_address

import httpx

THIS_MACHINE = "localhost"


def web_url(typed: str, base: httpx.URL | None = None) -> httpx.URL | None:
    """None unless it is http or https, with a host and a port that could be dialled."""
    with suppress(httpx.InvalidURL, ValueError):
        url = base.join(typed.strip()) if base else httpx.URL(typed.strip())
        named = url.host and "%" not in url.host  # httpx escapes what is illegal
        if url.scheme in ("http", "https") and named and (url.port is None or 0 < url.port < 2**16):
            return url
    return None


def checked_url(typed: str) -> str:
    """For a validator."""
    if not web_url(typed):
        raise ValueError("give a URL that starts with http:// or https://")
    return typed.strip()


def host(url: str) -> str:
    """One name for all the ways to say "this machine". No name is looked up."""
    name = httpx.URL(url).host
    try:
        address = ip_address(name)
    except ValueError:
        return name
    return THIS_MACHINE if address.is_loopback or address.is_unspecified else name
