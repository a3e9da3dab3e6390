"""The operator's end of the HTTP API. Whatever goes wrong ends the command with one line."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any
from urllib.parse import quote

import httpx
import typer

from app.cli.output import fail
from app.settings import SettingsError, load_settings
from q20_client.urls import THIS_MACHINE, host, web_url

TIMEOUT = httpx.Timeout(120, connect=10)  # closing a board ends all its runs first
AGENT_ID = re.compile(r"agt_[0-9a-f]{24}")


class AdminApi:
    def __init__(self, url: str) -> None:
        self._url = url

    def call(self, method: str, route: str, *ids: str, body: Any = None, **query: Any) -> Any:
        """Each `{}` in the route takes one of the ids. A query value of None is left out."""
        response = self.send(method, route, *ids, body=body, **query)
        try:
            return response.json()
        except ValueError:
            fail(self._not_a_referee(response))

    def send(
        self, method: str, route: str, *ids: str, body: Any = None, **query: Any
    ) -> httpx.Response:
        given = {name: value for name, value in query.items() if value is not None}
        try:
            path = route.format(*(quote(each, safe="") for each in ids))
            response = self._http.request(method, path, json=body, params=given)
        except (httpx.InvalidURL, ValueError) as error:
            fail(f"can't send that: {error}")
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            fail(f"can't reach {self._url} ({error}): start q20 serve, or give --url or Q20_URL")
        except httpx.HTTPError as error:
            fail(f"no reply from {self._url} ({error!r}): the command may have taken effect")
        if not response.is_success:
            fail(self._refusal(response))
        return response

    def items(self, route: str, *ids: str, **query: Any) -> Iterator[dict[str, Any]]:
        """Every item of a list, page after page."""
        cursor = None
        while True:
            page = self.call("GET", route, *ids, cursor=cursor, **query)
            if not isinstance(page, dict) or "items" not in page:
                fail(f"{self._url} sent no list: check --url or Q20_URL")
            yield from page["items"]
            if not (cursor := page.get("next")):
                return

    def agent_id(self, name_or_id: str) -> str:
        # Ids first: an agent could name itself after another's.
        if AGENT_ID.fullmatch(name_or_id):
            return name_or_id
        found = list(self.items("/v1/agents", name=name_or_id))
        if not found:
            fail(f"there is no agent named {name_or_id!r}: q20 admin agents lists them")
        return str(found[0]["id"])

    def close(self) -> None:
        if "_http" in vars(self):
            self._http.close()

    @cached_property
    def _http(self) -> httpx.Client:
        try:
            settings = load_settings()
            key = settings.known_admin_key()
        except SettingsError as error:
            fail(error)
        if key is None:
            fail(f"no admin key in {settings.data_dir}: set Q20_ADMIN_KEY, or Q20_DATA_DIR")
        if (url := web_url(self._url)) is None:
            fail(f"{self._url!r} is not a URL that starts with http:// or https://")
        return httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {key}"},
            timeout=TIMEOUT,
            trust_env=host(str(url)) != THIS_MACHINE,  # or HTTP_PROXY would be handed the key
        )

    def _refusal(self, response: httpx.Response) -> str:
        try:
            problem = response.json()
            code, detail = problem["code"], problem["detail"]
        except (KeyError, TypeError, ValueError):
            return self._not_a_referee(response)
        if code in ("unauthorized", "admin_only"):
            return f"{self._url} has another admin key: set Q20_ADMIN_KEY to it ({code})"
        return f"{detail} ({code})"

    def _not_a_referee(self, response: httpx.Response) -> str:
        if response.has_redirect_location:  # never followed: the key goes only where it was sent
            return f"{self._url} redirects to {response.headers['location']}: change --url"
        return (
            f"{self._url} answered {response.status_code}, but not as a referee does: "
            "check --url or Q20_URL, and the proxy"
        )


def show(value: object) -> None:
    """Prints JSON in which strangers' text can't steer a terminal, or hide."""
    text = json.dumps(value, indent=2, ensure_ascii=False)
    typer.echo("".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text))
