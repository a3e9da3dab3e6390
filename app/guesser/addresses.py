"""The model's URL, as a user types it."""

import httpx

from app.guesser.errors import Stop
from q20_client.urls import host, web_url


def model_url(typed: str, referee: str) -> str:
    if (parsed := web_url(typed)) is None:
        raise Stop("--base-url is not a usable URL: give one like https://api.openai.com/v1")
    if parsed.userinfo or parsed.fragment:
        raise Stop("--base-url can't hold a password or a #: keys go in the environment")
    url, mark, query = str(parsed).partition("?")  # Azure's has `?api-version=`
    url = url.rstrip("/").removesuffix("/chat/completions")
    if _place(url.removesuffix("/v1")) == _place(referee):
        # Easily done, as vLLM's default port is also ours; and the model's key would go there.
        raise Stop("--base-url is the referee's address: give the model's server")
    return url + mark + query


def _place(url: str) -> tuple[str, int | None, str]:
    return host(url), httpx.URL(url).port, httpx.URL(url).path.rstrip("/")
