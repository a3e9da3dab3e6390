"""Which of our errors a server's complaint stands for."""

import re
from collections.abc import Mapping
from typing import Any

from app.llm.completion import dig, text_at
from app.llm.endpoint import Endpoint
from app.llm.errors import (
    BadRequest,
    ChatError,
    ContextOverflow,
    Filtered,
    Misconfigured,
    Outage,
    OutOfCredit,
    PromptRejected,
)
from q20_common.http import retry_after
from q20_common.text import scrub

MAX_DETAIL_CHARS = 300
MAX_CLUE_CHARS = 20_000
MAX_WAIT_SECONDS = 3600
SHORTEST_KEY = 8

_NO_CREDIT = re.compile(
    r"insufficient_quota|credit.balance|(usage|spend)_limit_exceeded|billing_hard_limit"
    r"|reached your .{0,30}(usage|spend) limit"
)
_DAILY = re.compile(r"per.?day")
_MISFIT = re.compile(r"json_validate_failed|failed_generation|generated json does not match")
_NO_ROUTE = "can handle the requested parameters"
_SPAN = r"(\d{1,9}(?:\.\d+)?)(ms|[hms])"
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_BAD_KEY = re.compile(r"api.key.(not.valid|invalid)|(invalid|incorrect).api.key")
_OVERFLOW = re.compile(r"context.(length|size|window)|prompt is too long|input token count")
_FILTER = re.compile(r"moderation|flagged|content.(filter|policy|management)|invalid_prompt")
_PARAMETERS = {
    "response_format": "choose a model and server that support JSON schemas",
    "reasoning_effort": "unset the reasoning effort, or choose one that the model has",
    "temperature": "unset the temperature",
    "top_p": "unset top_p",
    "seed": "unset the seed",
    "max_tokens": "change the output cap",
    "max_completion_tokens": "change the output cap",
}


def embedded_error(body: Any) -> Any:
    """The error in a body, wherever its provider puts it. A 200 can hold one too."""
    found = dig(body, "error") or dig(body, 0, "error") or dig(body, "choices", 0, "error")
    if not found and dig(body, "choices", 0, "finish_reason") == "error":
        return "the provider failed part-way"
    return found


def misfit(status: int, body: Any) -> str | None:
    """What the model wrote, where a host reports its failure to fit the schema as our error."""
    error = embedded_error(body)
    said = f"{text_at(error, 'code')} {text_at(error, 'message')} {text_at(error)}".lower()
    return text_at(error, "failed_generation") if status == 400 and _MISFIT.search(said) else None


def failure(
    endpoint: Endpoint, status: int, headers: Mapping[str, str], body: Any, raw: str
) -> ChatError:
    """The first error that fits. Providers disagree on statuses, so their words count too."""
    error = embedded_error(body) or body or raw
    # A 5xx that speaks of context or moderation is a full cache or a filter that is down.
    may_be_the_prompt = status in (200, 400, 403, 413, 422)
    if status == 200:
        status = _status_within(error)
    said = text_at(error, "message") or text_at(error, "detail") or text_at(error) or raw
    upstream = text_at(error, "metadata", "raw")
    detail = _one_line(f"{said} {upstream}", endpoint)
    labels = (text_at(error, name) for name in ("code", "type", "param"))
    clues = " ".join((*labels, said, upstream)).lower()
    whole_body = raw[:MAX_CLUE_CHARS].lower()
    who = f"{endpoint.label} answered {status}"

    # Such a 402 passes by itself: the credit is only held by other calls that are under way.
    credit_is_held = dig(error, "metadata", "reason") == "in_flight_budget_exhausted"
    if not credit_is_held and (status == 402 or _NO_CREDIT.search(clues)):
        return OutOfCredit(f"{who}: out of credit; add some, or raise the account's limit", detail)
    if status == 429 and _DAILY.search(whole_body):
        return OutOfCredit(f"{who}: out of credit, or of quota, for the day", detail)
    if status == 401 or _BAD_KEY.search(clues):
        cure = "check the API key" if endpoint.api_key else "set an API key"
        return Misconfigured(f"{who}: {cure}", detail)
    if may_be_the_prompt and (rejected := _prompt_rejected(error, clues, who, detail)):
        return rejected
    if credit_is_held or _is_temporary(status):
        state = "rate-limited" if status in (402, 429) else "down or overloaded"
        outage = Outage(f"{who}: it is {state}", detail)
        outage.retry_after = retry_after(headers) or _wait_in(whole_body)
        return outage
    return _misconfigured(endpoint, status, clues, who, detail)


def _status_within(error: Any) -> int:
    """An error inside a 200 may give its real status as its code. If not, it is an outage."""
    code = str(dig(error, "code"))
    return int(code) if re.fullmatch(r"[45][0-9][0-9]", code) else 502


def _is_temporary(status: int) -> bool:
    """501, Not Implemented, is the one 5xx that waiting doesn't cure."""
    return status in (408, 409, 425, 429) or (status >= 500 and status != 501)


def _prompt_rejected(error: Any, clues: str, who: str, detail: str) -> PromptRejected | None:
    if _OVERFLOW.search(clues):
        cure = "raise the server's context size, or lower the output cap"
        return ContextOverflow(f"{who}: the prompt doesn't fit; {cure}", detail)
    if _FILTER.search(clues) or dig(error, "metadata", "flagged_input"):
        return Filtered(f"{who}: a moderation filter blocked the prompt", detail)
    return None


def _misconfigured(
    endpoint: Endpoint, status: int, clues: str, who: str, detail: str
) -> Misconfigured:
    """Names the setting that is most likely at fault."""
    if status == 403:
        return BadRequest(f"{who}: check that the API key may use this model", detail)
    if status == 404 and _NO_ROUTE in clues:
        return _unrouted(endpoint, who, detail)
    if status not in (400, 413, 422):
        cure = "check the model's name, and the base URL (most end in /v1)"
        return Misconfigured(f"{who}: {cure}", detail)
    for parameter, cure in _PARAMETERS.items():
        if parameter in clues:
            rejected = BadRequest(f"{who}, rejecting {parameter}: {cure}", detail)
            rejected.parameter = parameter
            return rejected
    return BadRequest(f"{who}: check the model's name and settings", detail)


def _unrouted(endpoint: Endpoint, who: str, detail: str) -> BadRequest:
    """OpenRouter doesn't say which parameter no provider takes. A call with no schema will tell."""
    cures = ", or ".join(_PARAMETERS[name] for name in (*endpoint.options, "response_format"))
    rejected = BadRequest(f"{who}: no provider takes all of the parameters; {cures}", detail)
    rejected.parameter = "response_format"
    return rejected


def _one_line(text: str, endpoint: Endpoint) -> str:
    added = (word for value in endpoint.headers.values() for word in value.split())
    for secret in (endpoint.api_key, *(word for word in added if len(word) >= SHORTEST_KEY)):
        text = scrub(text, secret)
    return " ".join(text.strip()[:MAX_DETAIL_CHARS].split())


def _wait_in(text: str) -> float | None:
    """The seconds that a body asks for, in Go's notation: 40s, 1m30s, 250ms."""
    found = re.search(rf"(?:retrydelay\W+|(?:try again|retry) in )((?:{_SPAN})+)", text)
    spans = re.findall(_SPAN, found[1]) if found else []
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in spans)
    return min(seconds, MAX_WAIT_SECONDS) or None
