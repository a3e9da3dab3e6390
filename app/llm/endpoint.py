"""One model at one OpenAI-compatible server."""

import re
from dataclasses import dataclass, field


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

    @property
    def label(self) -> str:
        """For messages: the model and its host, without the parts of a URL that may be secret."""
        authority = re.split(r"[/?#]", self.base_url.split("://")[-1])[0]
        return f"{self.model} at {authority.rpartition('@')[2]}"
