"""The most that a call can cost."""

import json

from app.llm.endpoint import Endpoint
from app.llm.request import Messages, Schema

# Dollars a million tokens, assumed where none are set: few models cost more.
DEAR_IN, DEAR_OUT = 15, 75
TEMPLATE_TOKENS = 100


def at_dear_prices(tokens_in: int, tokens_out: int) -> float:
    return (tokens_in * DEAR_IN + tokens_out * DEAR_OUT) / 1e6


def worst_case(endpoint: Endpoint, messages: Messages, schema: Schema | None, cap: int) -> float:
    """No token is shorter than a byte."""
    prompt = json.dumps([messages, schema], ensure_ascii=False).encode(errors="replace")
    tokens = len(prompt) + TEMPLATE_TOKENS, cap
    priced = endpoint.price(*tokens)
    return at_dear_prices(*tokens) if priced is None else priced
