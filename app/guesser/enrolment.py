"""Which agent plays, and with which keys."""

import asyncio
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import JsonValue

from app.game.editions import DEFAULT_EDITION
from app.guesser.halting import Stop
from app.guesser.keyring import Slot
from app.guesser.screen import note
from q20_client import AsyncClient, Misconfigured, Refused, Unavailable
from q20_client.errors import SuppressRefusal
from q20_client.views import Agent, NewAgent
from q20_common.urls import THIS_MACHINE, host

FIRST_CONTACT_SECONDS = 10
MAX_STEM_CHARS = 90  # of a name's 100, leaving room for a suffix
SUFFIX_TRIES = 3


def key_from(variable: str) -> str | None:
    key = os.environ.get(variable, "").strip()
    if key and not re.fullmatch(r"[!-~]+", key):
        raise Stop(f"{variable} holds a space or an odd character")
    return key or None


async def check_referee(client: AsyncClient) -> None:
    """Before the client has a key: until a referee has answered, the URL may be wrong."""
    try:
        await asyncio.wait_for(client.edition(DEFAULT_EDITION), FIRST_CONTACT_SECONDS)
    except (Refused, TimeoutError) as error:
        raise Stop(f"no referee answers at {client.url}: check --url") from error
    except (Misconfigured, Unavailable) as error:
        raise Stop(f"{error}: check --url, and that the referee is running") from error


@contextmanager
def holding(client: AsyncClient, key: str | None) -> Iterator[None]:
    """Calls with another key for a moment. No round may be in play."""
    usual, client.key = client.key, key or client.key
    try:
        yield
    finally:
        client.key = usual


async def admin_key_for(client: AsyncClient, hosted: bool | None) -> str | None:
    """The admin key, if this referee is the user's own: here, or once named with `--hosted`.

    An operator's shell holds the key all day, and one day its command names a stranger's referee.
    """
    key = None if hosted is False else key_from("Q20_ADMIN_KEY")
    if key is None:
        if hosted:
            raise Stop("--hosted needs the referee's admin key in Q20_ADMIN_KEY")
        return None
    own = Slot("own-referees", {"referee": client.url})
    if not (hosted or host(client.url) == THIS_MACHINE or own.exists()):
        raise Stop(
            f"Q20_ADMIN_KEY is set, but {client.url} may be someone else's, so it was not sent. "
            "If the referee is yours, add --hosted (once is enough); if not, add --self-run"
        )
    try:
        with holding(client, key):
            await client.request("GET", "/v1/agents", limit=1)
    except Refused as refusal:
        cure = "correct it, or add --self-run"
        raise Stop(f"Q20_ADMIN_KEY is not the admin key of {client.url}: {cure}") from refusal
    if hosted:
        own.write(own.read())
    return key


class Enrolment:
    """One agent for each referee, name and `settings`. Finding it gives the client its key."""

    def __init__(
        self, client: AsyncClient, name: str | None, usual_name: str, settings: dict[str, JsonValue]
    ) -> None:
        self._client = client
        self._chosen = name and name.strip()
        self._name = self._chosen or usual_name[:MAX_STEM_CHARS]
        self._slot = Slot("agents", {"referee": client.url, "name": self._name, **settings})

    async def find(self) -> Agent | None:
        if key := key_from("Q20_AGENT_KEY"):
            if agent := await self._adopt(key):
                return agent
            raise Stop(f"{self._client.url} doesn't know Q20_AGENT_KEY: correct it, or unset it")
        for saved in reversed(self._slot.read().agents):
            if self._chosen in (None, saved.name) and (agent := await self._adopt(saved.api_key)):
                return agent
        return None

    async def register(self, model: str | None = None, admin_key: str | None = None) -> Agent:
        async with self._slot.locked():
            if agent := await self.find():  # another command got there first
                return agent
            entry = self._slot.read()
            new = await self._take_a_name(model, admin_key)
            entry.agents.append(NewAgent(id=new.id, name=new.name, api_key=new.api_key))
            self._slot.write(entry)
        if len(entry.agents) > 1:
            note("The referee no longer knows the saved key: it was reset, or replaced it.")
        note(f"Registered as {new.name}. Its key is in {self._slot.file}")
        self._client.key = new.api_key
        return Agent(id=new.id, name=new.name)

    async def _adopt(self, key: str) -> Agent | None:
        self._client.key = key
        with SuppressRefusal("unauthorized"):
            return await self._client.me()
        self._client.key = ""
        return None

    async def _take_a_name(self, model: str | None, admin_key: str | None) -> NewAgent:
        suffixed = [f"{self._name}-{secrets.token_hex(2)}" for _ in range(SUFFIX_TRIES)]
        with SuppressRefusal("registration_closed"), holding(self._client, admin_key):
            for name in [self._name] if self._chosen else [self._name, *suffixed]:
                with SuppressRefusal("name_taken"):
                    return await self._client.register(name, model)
            raise Stop(
                f"the name {self._name} is taken, by someone else or by you with other settings: "
                "choose another --name, or set Q20_AGENT_KEY to that agent's key"
            )
        cure = "ask its operator for an agent's key, and set Q20_AGENT_KEY"
        raise Stop(f"this referee's registration is closed: {cure}")
