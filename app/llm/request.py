"""The body of a chat request, in the dialect of the server that gets it."""

from collections.abc import Mapping, Sequence
from typing import Any

from app.llm.endpoint import Endpoint
from q20_common.urls import web_url

Messages = Sequence[Mapping[str, str]]
Schema = Mapping[str, Any]

USUAL_MAX_TOKENS = 2048  # reasoning counts against it


def _is_at(endpoint: Endpoint, *domains: str) -> bool:
    url = web_url(endpoint.base_url)
    return url is not None and any(f".{url.host}".endswith(f".{domain}") for domain in domains)


def request_body(
    endpoint: Endpoint, messages: Messages, schema: Schema | None, name: str, *, as_openai: bool
) -> dict[str, Any]:
    """`as_openai` is for a proxy that has turned out to have OpenAI behind it."""
    # OpenAI's reasoning models reject `max_tokens`; Ollama silently ignores the newer name.
    openai = as_openai or _is_at(endpoint, "openai.com", "openai.azure.com")
    body: dict[str, Any] = {
        "model": endpoint.model,
        "messages": _messages(endpoint, messages),
        "max_completion_tokens" if openai else "max_tokens": endpoint.max_tokens,
        "reasoning_effort": endpoint.reasoning_effort,
        "temperature": endpoint.temperature,
        "top_p": endpoint.top_p,
        "seed": endpoint.seed,
    }
    if schema is not None:
        strict = {"name": name, "strict": True, "schema": dict(schema)}
        body["response_format"] = {"type": "json_schema", "json_schema": strict}
    if _is_at(endpoint, "openrouter.ai"):
        if effort := body.pop("reasoning_effort"):
            body["reasoning"] = {"effort": effort}
        if schema is not None or endpoint.options:
            # Otherwise it may route to a provider that ignores them.
            body["provider"] = {"require_parameters": True}
    for key, added in endpoint.body.items():
        both = isinstance(added, dict) and isinstance(body.get(key), dict)
        body[key] = body[key] | added if both else added
    return {key: value for key, value in body.items() if value is not None}


def _messages(endpoint: Endpoint, messages: Messages) -> list[dict[str, Any]]:
    """Claude caches a prompt only up to a mark, and charges extra for a mark that isn't reused."""
    sent: list[dict[str, Any]] = [dict(message) for message in messages]
    # Anthropic's own OpenAI-compatible endpoint caches nothing.
    can_cache = "claude" in endpoint.model.lower() and not _is_at(endpoint, "anthropic.com")
    if can_cache and "cache_control" not in endpoint.body:
        for at, message in enumerate(sent):
            conversation_ends = at == len(sent) - 1 and at > 1
            if message["role"] == "system" or conversation_ends:
                part = {"type": "text", "text": message["content"]}
                message["content"] = [part | {"cache_control": {"type": "ephemeral"}}]
    return sent
