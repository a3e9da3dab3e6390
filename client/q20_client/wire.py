"""A request as the referee takes it, and the error that an answer stands for."""

import re
from contextlib import suppress
from typing import Any

import httpx

from q20_client.errors import Misconfigured, Q20Error, Refused, Unavailable
from q20_client.retries import retry_after

DAY_SECONDS = 86_400  # a spent budget comes back at midnight
TIMEOUT = httpx.Timeout(300, connect=10).as_dict()  # a ruling may take several slow model calls
HEADERS = {"User-Agent": "q20-client", "Accept-Encoding": "gzip"}


def new_request(
    method: str, url: str, key: str | None, body: Any, query: dict[str, Any]
) -> httpx.Request:
    """`body` is bytes, or a value to send as JSON. A query value of None is left out."""
    if key and not re.fullmatch(r"[!-~]+", key):
        raise Misconfigured("the key holds a space or an odd character")
    raw = isinstance(body, bytes)
    given = httpx.QueryParams({name: value for name, value in query.items() if value is not None})
    # Not as `params`, with which the URL is parsed twice.
    return httpx.Request(
        method,
        f"{url}{'&' if '?' in url else '?'}{given}" if given else url,
        headers=HEADERS | {"Authorization": f"Bearer {key}"} if key else HEADERS,
        content=body if raw else None,
        json=None if raw else body,
        extensions={"timeout": TIMEOUT},
    )


def error_for(response: httpx.Response, url: str) -> Q20Error:
    code, detail = None, ""
    with suppress(LookupError, TypeError, ValueError):
        problem = response.json()
        code, detail = str(problem["code"]), str(problem.get("detail", ""))
    if response.status_code in (408, 429) or response.is_server_error:
        wait = retry_after(response.headers, longest=DAY_SECONDS)
        if code == "too_many_sessions":  # it names the first expiry, but any round's end makes room
            wait = None
        said = f"{code}: {detail}" if code else "from a proxy"
        message = f"{url} answered {response.status_code}, {said}"
        return Unavailable(message, code, detail, wait)
    if response.has_redirect_location:  # not followed: a key goes only where it was sent
        return Misconfigured(f"{url} redirects to {response.headers['location']}")
    if code:
        return Refused(f"the referee refused ({code}): {detail}", code, detail)
    return not_a_referee(response, url)


def not_a_referee(response: httpx.Response, url: str) -> Misconfigured:
    got = f"{response.status_code} for {response.url.path}"
    return Misconfigured(f"{url} doesn't answer like a q20 referee ({got})")
