"""One model at one OpenAI-compatible server."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from q20_common.urls import web_url

# Set from the body, these would change what is asked, or spend more than was held for the call.
OWN_FIELDS = {"model", "messages", "stream", "n", "max_tokens", "max_completion_tokens"}
OWN_HEADERS = {"content-length", "transfer-encoding", "accept-encoding"}


@dataclass(frozen=True)
class Endpoint:
    """What is None is left out of the request, since providers reject what they don't support."""

    base_url: str
    model: str
    api_key: str | None = field(default=None, repr=False)
    reasoning_effort: str | None = None
    temperature: float | None = None
    top_p: float | None = None
    seed: int | None = None
    max_tokens: int | None = None
    timeout_seconds: float = 60.0
    # US dollars a million tokens, used where the server reports no cost.
    price_in: float | None = None
    price_out: float | None = None
    # The user's own additions to each request. A body field of None takes that field out.
    headers: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    body: Mapping[str, Any] = field(default_factory=dict, repr=False, hash=False)

    def __post_init__(self) -> None:
        """Raises `ValueError`, which quotes no value: a header may hold a key."""
        for name, value in self.headers.items():
            if not (re.fullmatch(r"[\w.-]+", name, re.ASCII) and re.fullmatch(r"[ -~]*", value)):
                raise ValueError("a header's name or value holds a line break or an odd character")
        if own := OWN_FIELDS & set(self.body) or OWN_HEADERS & set(map(str.lower, self.headers)):
            raise ValueError(f"{min(own)} can't be added to a request: q20 sets it")

    @property
    def label(self) -> str:
        """For messages: the model and its host, without the parts of a URL that may be secret."""
        url = web_url(self.base_url)
        return f"{self.model} at {url.netloc.decode()}" if url else self.model

    @property
    def options(self) -> list[str]:
        """The names of the settings that were chosen, and that a model may not support."""
        names = ("reasoning_effort", "temperature", "top_p", "seed")
        return [name for name in names if getattr(self, name) is not None]

    def price(self, tokens_in: float, tokens_out: float) -> float | None:
        """Dollars at the configured prices; None if there are none."""
        if self.price_in is None and self.price_out is None:
            return None
        return (tokens_in * (self.price_in or 0) + tokens_out * (self.price_out or 0)) / 1e6
