"""Which agent plays, and with which keys."""

import asyncio
import os
import re
import secrets
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager

from pydantic import JsonValue

from app.game.editions import DEFAULT_EDITION
from app.guesser.errors import Stop
from app.guesser.keyring import Slot
from q20_client import AsyncClient, Misconfigured, Refused, RetryPolicy, Unavailable
from q20_client.urls import THIS_MACHINE, host
from q20_client.views import Agent, NewAgent

FIRST_CONTACT_SECONDS = 10
MAX_STEM_CHARS = 90  # of a name's 100, leaving room for a suffix
SUFFIX_TRIES = 3


def key_from(variable: str) -> str | None:
    key = os.environ.get(variable, "").strip()
    if key and not re.fullmatch(r"[!-~]+", key):
        raise Stop(f"{variable} holds a space or an odd character")
    return key or None


@asynccontextmanager
async def connect(url: str, retries: RetryPolicy) -> AsyncIterator[AsyncClient]:
    """A client with no key, once a referee has answered: until then the URL may be wrong."""
    async with AsyncClient(url, "", retries) as client:
        try:
            async with asyncio.timeout(FIRST_CONTACT_SECONDS):
                await client.edition(DEFAULT_EDITION)
        except (Refused, TimeoutError) as error:
            raise Stop(f"no referee answers at {client.url}: check --url") from error
        except (Misconfigured, Unavailable) as error:
            raise Stop(f"{error}: check --url, and that the referee is running") from error
        yield client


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
        self,
        client: AsyncClient,
        note: Callable[[str], None],
        name: str | None,
        default_name: str,
        settings: Mapping[str, JsonValue],
    ) -> None:
        self._client = client
        self._note = note
        self._chosen = name and name.strip()
        self._name = self._chosen or default_name[:MAX_STEM_CHARS]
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
            self._note("The referee no longer knows the saved key: it was reset, or replaced it.")
        self._note(f"Registered as {new.name}. Its key is in {self._slot.file}")
        self._client.key = new.api_key
        return Agent(id=new.id, name=new.name)

    async def _adopt(self, key: str) -> Agent | None:
        try:
            with holding(self._client, key):
                agent = await self._client.me()
        except Refused as refusal:
            if refusal.code == "unauthorized":
                return None
            raise
        self._client.key = key
        return agent

    async def _take_a_name(self, model: str | None, admin_key: str | None) -> NewAgent:
        suffixed = [f"{self._name}-{secrets.token_hex(2)}" for _ in range(SUFFIX_TRIES)]
        for name in [self._name] if self._chosen else [self._name, *suffixed]:
            try:
                with holding(self._client, admin_key):
                    return await self._client.register(name, model)
            except Refused as refusal:
                if refusal.code == "registration_closed":
                    cure = "ask its operator for an agent's key, and set Q20_AGENT_KEY"
                    raise Stop(f"this referee's registration is closed: {cure}") from refusal
                if refusal.code != "name_taken":
                    raise
        raise Stop(
            f"the name {self._name} is taken, by someone else or by you with other settings: "
            "choose another --name, or set Q20_AGENT_KEY to that agent's key"
        )
