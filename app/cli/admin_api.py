"""The operator's end of the HTTP API. Whatever goes wrong ends the command with one line."""

import json
import re
import secrets
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import quote

import httpx
import typer

from app.cli.output import fail
from app.key_proof import key_proof
from app.settings import SettingsError, load_settings
from q20_client import Client, Misconfigured, Q20Error, Refused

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
            fail(f"{self._url} sent no JSON: check --url or Q20_URL")

    def send(
        self, method: str, route: str, *ids: str, body: Any = None, **query: Any
    ) -> httpx.Response:
        try:
            path = route.format(*(quote(each, safe="") for each in ids))
            return self._client.request(method, path, body, resend=False, **query)
        except (httpx.InvalidURL, ValueError) as error:
            fail(f"can't send that: {error}")
        except Q20Error as error:
            fail(self._explain(error))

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
        if "_client" in vars(self):
            self._client.close()

    @cached_property
    def _client(self) -> Client:
        try:
            settings = load_settings()
            key = settings.known_admin_key()
        except SettingsError as error:
            fail(error)
        if key is None:
            fail(f"no admin key in {settings.data_dir}: set Q20_ADMIN_KEY, or Q20_DATA_DIR")
        if not settings.admin_key and not _has_key(self._url, key):
            fail(
                f"the admin key in {settings.data_dir} was not sent, since {self._url} did not "
                "show that it is that folder's referee: give its own address, or set Q20_ADMIN_KEY"
            )
        return Client(self._url, key)

    def _explain(self, error: Q20Error) -> str:
        if error.code in ("unauthorized", "admin_only"):
            return f"{self._url} has another admin key: set Q20_ADMIN_KEY to it ({error.code})"
        if error.code:
            return f"{error.detail} ({error.code})"
        if isinstance(error.__cause__, httpx.ConnectError | httpx.ConnectTimeout):
            return f"{error}: start q20 serve, or give --url or Q20_URL"
        if isinstance(error, Misconfigured):
            return f"{error}; check --url or Q20_URL"
        return f"{error}: the command may have taken effect"


def _has_key(url: str, key: str) -> bool:
    with Client(url, key="") as stranger:
        at, nonce = httpx.URL(stranger.url), secrets.token_hex(16)
        place = nonce, at.host, at.port or {"http": 80, "https": 443}[at.scheme]
        challenge = {"nonce": nonce, "proof": key_proof(key, "asker", *place)}
        with suppress(Refused, Misconfigured, ValueError):
            reply = stranger.request("POST", "/v1/key-proof", challenge, resend=False).json()
            return bool(reply == {"nonce": nonce, "proof": key_proof(key, "referee", *place)})
    return False


def show(value: object) -> None:
    """Prints JSON in which strangers' text can't steer a terminal, or hide."""
    text = json.dumps(value, indent=2, ensure_ascii=False)
    typer.echo("".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text))
