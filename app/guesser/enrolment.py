"""Which agent plays, and with which keys."""

import os
import re
import secrets
from collections.abc import Callable, Mapping

from pydantic import JsonValue

from app.guesser.addresses import THIS_MACHINE, host
from app.guesser.client import Client
from app.guesser.errors import Refused, Stop
from app.guesser.keyring import Slot
from app.guesser.views import Agent, NewAgent

MAX_STEM_CHARS = 90  # of a name's 100, leaving room for a suffix
SUFFIX_TRIES = 3


def key_from(variable: str) -> str | None:
    key = os.environ.get(variable, "").strip()
    if key and not re.fullmatch(r"[!-~]+", key):
        raise Stop(f"{variable} holds a space or an odd character")
    return key or None


async def admin_key_for(client: Client, hosted: bool | None) -> str | None:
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
        await client.check_admin(key)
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
        client: Client,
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
            entry.agents.append(new)
            self._slot.write(entry)
        if len(entry.agents) > 1:
            self._note("The referee no longer knows the saved key: it was reset, or replaced it.")
        self._note(f"Registered as {new.name}. Its key is in {self._slot.file}")
        self._client.key = new.api_key
        return Agent(id=new.id, name=new.name)

    async def _adopt(self, key: str) -> Agent | None:
        if agent := await self._client.whose(key):
            self._client.key = key
        return agent

    async def _take_a_name(self, model: str | None, admin_key: str | None) -> NewAgent:
        suffixed = [f"{self._name}-{secrets.token_hex(2)}" for _ in range(SUFFIX_TRIES)]
        for name in [self._name] if self._chosen else [self._name, *suffixed]:
            try:
                return await self._client.register(name, model, admin_key)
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
