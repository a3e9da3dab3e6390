"""A model's reply, read out of a body in which anything may be missing or of the wrong type."""

import json
from dataclasses import dataclass
from typing import Any

from app.llm.endpoint import Endpoint

MAX_REPORTED = 10**9  # a larger count of tokens or dollars is nonsense, and is not believed
USUAL_CHARS_A_TOKEN = 4
MOST_CHARS_A_TOKEN = 7
# No server cuts a prompt shorter than this. A lower count has another cause, such as a cache.
SHORTEST_CUT_PROMPT = 1024


@dataclass(frozen=True)
class Completion:
    """`text` is exactly as sent, so it may be empty or hold NUL and lone surrogates."""

    text: str
    finish_reason: str | None = None
    refusal: str | None = None
    prompt_tokens: int = 0  # 0 where the server reports none
    completion_tokens: int = 0
    cost_usd: float | None = None
    duration_ms: int = 0
    prompt_truncated: bool = False  # the count is too low for the prompt that was sent

    def lost_context_since(self, earlier: "Completion") -> bool:
        """Whether the server dropped part of a conversation that has only grown since `earlier`."""
        shrank = SHORTEST_CUT_PROMPT <= self.prompt_tokens < earlier.prompt_tokens
        return self.prompt_truncated or shrank


def strip_thinking(text: str) -> str:
    """Drops the reasoning that some servers leave before the reply, with or without `<think>`."""
    _, closed, reply = text.partition("</think>")
    if not closed:
        return "" if text.lstrip().startswith("<think>") else text
    return text if parse_json(text) is not None else reply.lstrip()


def parse_json(text: str) -> Any:
    """None where the text is not JSON, or is too deep or has numbers too long to be read."""
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def dig(value: Any, *path: str | int) -> Any:
    for step in path:
        if isinstance(value, str):
            return None
        try:
            value = value[step]
        except (LookupError, TypeError):
            return None
    return value


def read_completion(body: Any, endpoint: Endpoint, prompt_chars: int) -> Completion | None:
    """None where the body is not a chat completion."""
    choice = dig(body, "choices", 0)
    finish_reason = _string(dig(choice, "finish_reason"))
    if not isinstance(dig(choice, "message"), dict) and finish_reason is None:
        return None
    text = _text(dig(choice, "message", "content"))
    tokens_in = int(_amount(dig(body, "usage", "prompt_tokens")) or 0)
    tokens_out = int(_amount(dig(body, "usage", "completion_tokens")) or 0)
    cost = reported_cost(body)
    if cost is None:
        # A server that counts nothing must not look free to a budget.
        cost = price(
            endpoint,
            tokens_in or prompt_chars / USUAL_CHARS_A_TOKEN,
            tokens_out or len(text) / USUAL_CHARS_A_TOKEN,
        )
    return Completion(
        text,
        finish_reason,
        refusal=_string(dig(choice, "message", "refusal")),
        prompt_tokens=tokens_in,
        completion_tokens=tokens_out,
        cost_usd=cost,
        prompt_truncated=SHORTEST_CUT_PROMPT <= tokens_in < prompt_chars / MOST_CHARS_A_TOKEN,
    )


def reported_cost(body: Any) -> float | None:
    return _amount(dig(body, "usage", "cost"))


def price(endpoint: Endpoint, tokens_in: float, tokens_out: float) -> float | None:
    """Dollars at the endpoint's configured prices; None if it has none."""
    if endpoint.price_in is None and endpoint.price_out is None:
        return None
    return (tokens_in * (endpoint.price_in or 0) + tokens_out * (endpoint.price_out or 0)) / 1e6


def _text(content: Any) -> str:
    if isinstance(content, list):
        parts = (part for part in content if dig(part, "type") == "text")
        return "".join(_string(part.get("text")) or "" for part in parts)
    return _string(content) or ""


def _string(value: Any) -> str | None:
    return value if isinstance(value, str) and value else None


def _amount(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) and 0 <= value <= MAX_REPORTED else None
