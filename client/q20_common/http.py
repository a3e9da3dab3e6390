"""Setting up httpx, and reading how long a server asks to be left alone."""

import ssl
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import TypeVar

import httpx

from q20_common.urls import THIS_MACHINE, host

Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)


class ConnectionSettingsError(Exception):
    """The environment names a proxy or a certificate that can't be used."""


def new_client(kind: type[Http], url: str) -> Http:
    try:
        # A proxy has no way to this machine, and must not be handed its keys.
        return kind(verify=_tls(), trust_env=host(url) != THIS_MACHINE)
    except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
        cure = "check HTTPS_PROXY, HTTP_PROXY, ALL_PROXY, NO_PROXY and SSL_CERT_FILE"
        raise ConnectionSettingsError(f"can't set up a connection: {cure}") from error


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def retry_after(
    headers: Mapping[str, str], now: datetime | None = None, longest: float = 3600
) -> float | None:
    """The seconds that a server asks for: as a number, as a date, or in OpenAI's milliseconds."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if (seconds := float(headers[name]) * unit) >= 0:
                return min(seconds, longest)
    with suppress(KeyError, ValueError, OverflowError):
        date = parsedate_to_datetime(headers["retry-after"])
        wait = date.replace(tzinfo=date.tzinfo or UTC) - (now or datetime.now(UTC))
        return min(max(wait.total_seconds(), 0), longest)
    return None
