"""The two URLs that a user types: the referee's and the model's."""

from ipaddress import ip_address

import httpx

from app.guesser.errors import Stop

THIS_MACHINE = "localhost"


def referee_url(typed: str) -> str:
    """In one spelling, since saved keys are filed under it."""
    url = _parsed(typed, "--url", "http://127.0.0.1:8000")
    return str(url).rstrip("/").removesuffix("/v1")


def model_url(typed: str, referee: str) -> str:
    url = str(_parsed(typed, "--base-url", "https://api.openai.com/v1")).rstrip("/")
    url = url.removesuffix("/chat/completions")
    if _place(url.removesuffix("/v1")) == _place(referee):
        # Easily done, as vLLM's default port is also ours; and the model's key would go there.
        raise Stop("--base-url is the referee's address: give the model's server")
    return url


def host(url: str) -> str:
    """One name for all the ways to say "this machine". No name is looked up."""
    name = httpx.URL(url).host
    try:
        address = ip_address(name)
    except ValueError:
        return name
    return THIS_MACHINE if address.is_loopback or address.is_unspecified else name


def _place(url: str) -> tuple[str, int | None, str]:
    return host(url), httpx.URL(url).port, httpx.URL(url).path.rstrip("/")


def _parsed(typed: str, option: str, example: str) -> httpx.URL:
    try:
        url = httpx.URL(typed.strip())
        usable = url.scheme in ("http", "https") and 0 < (url.port or 1) < 2**16
        usable = usable and bool(url.host) and "%" not in url.host  # httpx escapes what is illegal
    except (httpx.InvalidURL, UnicodeError):
        usable = False
    if not usable:
        raise Stop(f"{option} is not a usable URL: give one like {example}")
    if url.userinfo or url.query or url.fragment:
        raise Stop(f"{option} can't hold a password, a ? or a #: keys go in the environment")
    return url
