"""An OpenAI-compatible model, for the other examples. Its key is Q20_GUESSER_API_KEY."""

import os
from typing import Any

import httpx

from q20_client import Q20Error, RetryPolicy, Unavailable, alternating
from q20_client.retries import retry_after


class ChatModel:
    def __init__(self, base_url: str, name: str, **settings: Any) -> None:
        key = os.getenv("Q20_GUESSER_API_KEY")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._http = httpx.AsyncClient(headers=headers, timeout=600)
        url = httpx.URL(base_url)
        self._url = url.copy_with(path=f"{url.path.rstrip('/')}/chat/completions")
        self._settings = {"model": name, **settings}

    async def reply(self, messages: list[dict[str, str]]) -> str:
        """Waits out an outage, or raises: a provider's fault must not become the model's move."""
        request = {**self._settings, "messages": alternating(messages)}
        return await RetryPolicy().run(lambda: self._attempt(request))

    async def _attempt(self, request: dict[str, Any]) -> str:
        try:
            response = await self._http.post(self._url, json=request)
        except httpx.ConnectError as error:
            raise Q20Error(f"can't connect to the model at {self._url.host}") from error
        except httpx.TransportError as error:
            raise Unavailable(f"the model gave no reply ({error!r})", "provider") from error
        said = f"the model's server answered {response.status_code}: {response.text[:300]}"
        if response.status_code == 429 or response.is_server_error:
            raise Unavailable(said, "provider", retry_after=retry_after(response.headers))
        try:
            return response.json()["choices"][0]["message"]["content"] or ""
        except (LookupError, TypeError, ValueError):
            raise Q20Error(said) from None
