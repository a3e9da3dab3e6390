"""A model's reply, read out of a body in which anything may be missing or of the wrong type."""

import json
import re
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

from app.llm.endpoint import Endpoint

MAX_REPORTED = 10**9  # a larger count of tokens or dollars is nonsense, and is not believed
USUAL_CHARS_A_TOKEN = 4
MOST_CHARS_A_TOKEN = 7
# No server cuts a prompt shorter than this. A lower count has another cause, such as a cache.
SHORTEST_CUT_PROMPT = 1024

_THINKING = r"(think|thinking|thought)[>\]]"


@dataclass(frozen=True)
class Completion:
    """`text` is exactly as sent, so it may be empty or hold NUL and lone surrogates."""

    text: str
    finish_reason: str | None = None
    refusal: str | None = None
    prompt_tokens: int = 0  # 0 where the server reports none
    completion_tokens: int = 0  # thinking included
    cost_usd: float | None = None
    duration_ms: int = 0
    prompt_truncated: bool = False  # the count is too low for the prompt: a cut, or a cache
    model: str | None = None  # the one that really answered, if the server says

    @property
    def blank(self) -> bool:
        """Nothing was written, and no cause is given: the provider failed, not the model."""
        unexplained = (self.finish_reason or "stop").lower() == "stop"
        return unexplained and not (self.text or self.refusal or self.completion_tokens)

    def lost_context_since(self, earlier: "Completion") -> bool:
        """Whether the server dropped part of a conversation that has only grown since `earlier`."""
        shrank = SHORTEST_CUT_PROMPT <= self.prompt_tokens < earlier.prompt_tokens
        return self.prompt_truncated or shrank


def strip_thinking(text: str) -> str:
    """Drops the reasoning that some servers leave before the reply, opening tag or none."""
    if closed := re.search(rf"[<\[]/{_THINKING}", text, re.IGNORECASE):
        return text if parse_json(text) is not None else text[closed.end() :].lstrip()
    return "" if re.match(rf"\s*[<\[]{_THINKING}", text, re.IGNORECASE) else text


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


def text_at(value: Any, *path: str | int) -> str:
    found = dig(value, *path)
    return found if isinstance(found, str) else ""


def read_completion(body: Any, under_schema: bool) -> Completion | None:
    """None where the body is not a chat completion."""
    message = dig(body, "choices", 0, "message")
    # Gemini adds a cause, as in "content_filter: PROHIBITED_CONTENT".
    finish_reason = text_at(body, "choices", 0, "finish_reason").partition(":")[0].strip() or None
    if not isinstance(message, dict) and finish_reason is None:
        return None
    text = _text(dig(message, "content"))
    if under_schema and not text and finish_reason != "length":
        # LM Studio takes a thinking model's JSON for its thoughts.
        thoughts = _text(dig(message, "reasoning_content") or dig(message, "reasoning"))
        text = thoughts if isinstance(parse_json(thoughts), dict) else ""
    refusal, model = text_at(message, "refusal") or None, text_at(body, "model") or None
    return Completion(text, finish_reason, refusal, model=model)


def billed(reply: Completion, body: Any, endpoint: Endpoint, prompt_chars: int) -> Completion:
    """The reply, with the tokens and the cost of the call."""
    tokens_in, total = _count(body, "prompt_tokens"), _count(body, "total_tokens")
    written = _count(body, "completion_tokens")
    thought = _count(body, "completion_tokens_details", "reasoning_tokens")
    # Thinking is billed, though Gemini and others leave it out of `completion_tokens`.
    tokens_out = max(written + thought if thought > written else written, total - tokens_in)
    cost = reported_cost(body)
    if cost is None:
        # A server that counts nothing must not look free to a budget.
        counts = tokens_in or estimate(prompt_chars), tokens_out or estimate(len(reply.text))
        cost = endpoint.price(*counts)
    return replace(
        reply,
        prompt_tokens=tokens_in,
        completion_tokens=tokens_out,
        cost_usd=cost,
        prompt_truncated=SHORTEST_CUT_PROMPT <= tokens_in < prompt_chars / MOST_CHARS_A_TOKEN,
    )


def estimate(chars: int) -> int:
    """Tokens."""
    return ceil(chars / USUAL_CHARS_A_TOKEN)


def reported_cost(body: Any) -> float | None:
    cost = _amount(dig(body, "usage", "cost"))
    if not dig(body, "usage", "is_byok"):
        return cost
    # With the user's own key, OpenRouter's `cost` is only its fee.
    upstream = _amount(dig(body, "usage", "cost_details", "upstream_inference_cost"))
    return None if upstream is None else upstream + (cost or 0)


def _count(body: Any, *path: str) -> int:
    return int(_amount(dig(body, "usage", *path)) or 0)


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(text_at(part, "text") for part in content if dig(part, "type") == "text")
    return text_at(content)


def _amount(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) and 0 <= value <= MAX_REPORTED else None
