"""The operator's end of the HTTP API. Whatever goes wrong ends the command with one line."""

import json
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any
from urllib.parse import quote

import httpx

from app.cli.output import fail, show
from app.key_proof import key_proof
from app.settings import SettingsError, load_settings
from q20_client import Client, Misconfigured, Q20Error, Refused, RetryPolicy

AGENT_ID = re.compile(r"agt_[0-9a-f]{24}")


class AdminApi:
    """Each `{}` in a route takes one of the ids. A query value of None is left out."""

    def __init__(self, url: str) -> None:
        self._url = url

    def send(self, method: str, route: str, *ids: str, body: Any = None, **query: Any) -> str:
        with self._client() as client:
            return client.request(method, _path(route, ids), body, **query).text

    def call(self, method: str, route: str, *ids: str, body: Any = None, **query: Any) -> Any:
        try:
            return json.loads(self.send(method, route, *ids, body=body, **query))
        except ValueError:
            fail(f"{self._url} sent no JSON: check --url or Q20_URL")

    def items(self, route: str, *ids: str, **query: Any) -> list[dict[str, Any]]:
        with self._client() as client:
            return client.items(_path(route, ids), **query)

    def post(self, route: str, *ids: str, **fields: Any) -> None:
        """Shows the reply. What is None is left out, so that the defaults are the referee's."""
        body = {name: value for name, value in fields.items() if value is not None}
        show(self.call("POST", route, *ids, body=body))

    def agent_id(self, name_or_id: str) -> str:
        # Ids first: an agent could name itself after another's.
        if AGENT_ID.fullmatch(name_or_id):
            return name_or_id
        if not (found := self.items("/v1/agents", name=name_or_id)):
            fail(f"there is no agent named {name_or_id!r}: q20 admin agents lists them")
        return str(found[0]["id"])

    @contextmanager
    def _client(self) -> Iterator[Client]:
        """It never resends, since a command may not be safe to do twice."""
        try:
            with Client(self._url, self._key, RetryPolicy(patience=0)) as client:
                yield client
        except SettingsError as error:
            fail(error)
        except (httpx.InvalidURL, ValueError) as error:
            fail(f"can't send that: {error}")
        except Q20Error as error:
            fail(self._explain(error))

    @cached_property
    def _key(self) -> str:
        settings = load_settings()
        if (key := settings.known_admin_key()) is None:
            fail(f"no admin key in {settings.data_dir}: set Q20_ADMIN_KEY, or Q20_DATA_DIR")
        if not settings.admin_key and not _has_key(self._url, key):
            fail(
                f"the admin key in {settings.data_dir} was not sent, since {self._url} did not "
                "show that it is that folder's referee: give its own address, or set Q20_ADMIN_KEY"
            )
        return key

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


def _path(route: str, ids: tuple[str, ...]) -> str:
    return route.format(*(quote(each, safe="") for each in ids))


def _has_key(url: str, key: str) -> bool:
    with Client(url, key="") as stranger:
        at, nonce = httpx.URL(stranger.url), secrets.token_hex(16)
        place = nonce, at.host, at.port or {"http": 80, "https": 443}[at.scheme]
        challenge = {"nonce": nonce, "proof": key_proof(key, "asker", *place)}
        with suppress(Refused, Misconfigured, ValueError):
            reply = stranger.request("POST", "/v1/key-proof", challenge, resend=False).json()
            return bool(reply == {"nonce": nonce, "proof": key_proof(key, "referee", *place)})
    return False
