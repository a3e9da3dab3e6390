"""A request as the referee takes it, and the error that an answer stands for."""

import json
import re
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlencode

import httpx

from q20_client.errors import Misconfigured, Q20Error, Refused, Unavailable
from q20_client.retries import retry_after

DAY_SECONDS = 86_400  # a spent budget comes back at midnight
CONNECT_SECONDS, REPLY_SECONDS = 10, 300  # a ruling may take several slow model calls
TIMEOUT = httpx.Timeout(REPLY_SECONDS, connect=CONNECT_SECONDS).as_dict()
HEADERS = {"User-Agent": "q20-client", "Accept-Encoding": "gzip"}


def new_request(
    method: str, url: str, path: str, key: str, body: Any, query: dict[str, Any]
) -> httpx.Request:
    """`body` is bytes, or a value to send as JSON. A query value of None is left out."""
    if key and not re.fullmatch(r"[!-~]+", key):
        raise Misconfigured("the key holds a space or an odd character")
    headers = HEADERS | {"Authorization": f"Bearer {key}"} if key else dict(HEADERS)
    if body is not None and not isinstance(body, bytes):
        body = json.dumps(body, ensure_ascii=False, allow_nan=False).encode()
        headers["Content-Type"] = "application/json"
    if given := urlencode({k: v for k, v in query.items() if v is not None}, doseq=True):
        path += f"{'&' if '?' in path else '?'}{given}"
    url += quote(path, safe="/?&=%+")
    timeout = {"timeout": TIMEOUT}
    return httpx.Request(method, url, headers=headers, content=body, extensions=timeout)


def error_for(response: httpx.Response, url: str) -> Q20Error:
    code, detail = None, ""
    with suppress(LookupError, TypeError, ValueError):
        problem = response.json()
        code, detail = str(problem["code"]), str(problem.get("detail", ""))
    if response.status_code in (408, 429) or response.is_server_error:
        wait = retry_after(response.headers, longest=DAY_SECONDS)
        if code == "too_many_sessions":  # ignore its wait: any round that ends makes room
            wait = None
        said = f"{code}: {detail}" if code else "from a proxy"
        message = f"{url} answered {response.status_code}, {said}"
        return Unavailable(message, code, detail, wait)
    if response.has_redirect_location:  # not followed: a key goes only where it was sent
        return Misconfigured(f"{url} redirects to {response.headers['location']}")
    if code:
        return Refused(f"the referee refused ({code}): {detail}", code, detail)
    return not_a_referee(response, url)


def unreachable(error: Exception, url: str) -> Unavailable:
    """Only the kind of error is named: its text may quote a header."""
    kind = type(error.__cause__ or error).__name__
    return Unavailable(f"can't reach the referee at {url} ({kind})")


def not_a_referee(response: httpx.Response, url: str) -> Misconfigured:
    return Misconfigured(f"{url} doesn't answer like a q20 referee ({response.status_code})")
