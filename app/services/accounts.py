"""Agents, their keys, and who a caller is."""

import hmac
import secrets
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from app.game.wire import sha256
from app.key_proof import key_proof
from app.services.errors import Conflict, Forbidden, NotFound, Unauthorized
from app.services.fields import Line, Name, Request, Url
from app.services.limits import KEY_MEMORY, Activity
from app.services.paging import Page, Window, paged
from app.services.referee import Referee
from app.store import queries
from app.store.tables import Agent, Tier
from app.store.transaction import Transaction, new_id
from subjects.catalog import name_key

GrantedTier = Literal["self-run", "hosted"]


class Profile(Request):
    model: Line | None = Field(default=None, description="The model behind the agent.")
    url: Url | None = Field(default=None, description="Where to read about the agent.")


class NewAgent(Profile):
    name: Name = Field(description="Unique, whatever the case.", examples=["my-agent"])


class AgentChange(Request):
    tier: GrantedTier | None = Field(default=None, description="For the runs it starts from now.")
    banned: bool | None = None


class AgentView(BaseModel):
    id: str
    name: str
    model: str | None
    url: str | None
    tier: Tier
    banned: bool
    created_at: datetime


class AgentWithKey(AgentView):
    api_key: str = Field(description="Shown only now: the referee keeps just its hash.")


class KeyProof(Request):
    nonce: Line
    proof: Line


@dataclass(frozen=True)
class Caller:
    known_agent: Agent | None = None
    is_admin: bool = False

    @property
    def agent(self) -> Agent:
        if self.known_agent is None:
            raise Unauthorized(
                "unauthorized",
                "Send an agent's key as 'Authorization: Bearer KEY'. POST /v1/agents gives one.",
            )
        return self.known_agent

    def require_admin(self) -> None:
        if self.known_agent:
            raise Forbidden("admin_only", "This needs the operator's key, not an agent's.")
        if not self.is_admin:
            raise Unauthorized("unauthorized", "Send the admin key as 'Authorization: Bearer KEY'.")


def bearer(authorization: str | None) -> str | None:
    """The key in an Authorization header."""
    scheme, _, key = (authorization or "").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else None


def is_admin_key(referee: Referee, key: str | None) -> bool:
    return key is not None and hmac.compare_digest(sha256(key), sha256(referee.admin_key))


def prove_key(referee: Referee, asked: KeyProof, address: str, port: int | None) -> KeyProof:
    """Only for one who has the key too: anyone else could test guesses against the proof."""
    place = asked.nonce, address, port
    expected = key_proof(referee.admin_key, "asker", *place)
    if not hmac.compare_digest(asked.proof.encode(), expected.encode()):
        raise Unauthorized("unauthorized", "That proof is for another key, or another address.")
    return KeyProof(nonce=asked.nonce, proof=key_proof(referee.admin_key, "referee", *place))


async def admit(referee: Referee, key: str | None, address: str, activity: Activity) -> Caller:
    """Finds who is calling, and counts the attempt, whether or not it goes on to succeed."""
    if is_admin_key(referee, key):
        return Caller(is_admin=True)
    agent = await _holder(referee, sha256(key), lately=activity == "turns") if key else None
    await referee.limiter.count(activity, address, agent.id if agent else None)
    if key and not agent:
        raise Unauthorized("unauthorized", "This key is not known here. It may have been replaced.")
    if agent and agent.banned:
        raise Forbidden("banned", "The operator has banned this agent.")
    return Caller(agent)


async def _holder(referee: Referee, key_hash: str, lately: bool) -> Agent | None:
    """With `lately`, a recent answer will do: the look-up is a sixth of a turn's work."""
    now, holders = referee.clock(), referee.key_holders
    if lately and key_hash in holders:
        async with referee.renewing_keys:
            if (known := holders.get(key_hash)) and known[1] <= now:
                await _renew_holders(referee)
        if known := holders.get(key_hash):
            return known[0]
    agent = await referee.db.read(lambda tx: tx.find(Agent, key_hash=key_hash))
    if agent and lately:
        holders[key_hash] = agent, now + KEY_MEMORY
    return agent


async def _renew_holders(referee: Referee) -> None:
    """All in one query, which costs little more than one."""
    hashes, until = list(referee.key_holders), referee.clock() + KEY_MEMORY
    agents = await referee.db.read(lambda tx: tx.among(Agent, "key_hash", hashes))
    found = {agent.key_hash: agent for agent in agents}
    for each in hashes:
        if referee.key_holders.pop(each, None) and each in found:  # unless a ban has cleared it
            referee.key_holders[each] = found[each], until


def register(referee: Referee, caller: Caller, new: NewAgent) -> AgentWithKey:
    with referee.writing() as tx:
        if not (referee.registration_open or caller.is_admin):
            raise Forbidden(
                "registration_closed", "Registration is closed: ask the operator for a key."
            )
        agent = Agent(
            id=new_id("agt"),
            name=new.name,
            name_key=name_key(new.name),
            model=new.model,
            url=new.url,
            tier="self-run",
            created_at=referee.clock(),
        )
        if not tx.add_if_new(agent):
            raise Conflict("name_taken", "An agent already has this name. Choose another.")
        return _issue_key(tx, agent)


def describe(referee: Referee, agent: Agent, profile: Profile) -> AgentView:
    with referee.writing() as tx:
        old = player(tx, agent.id)
        return view(tx.update(old, replace(old, **profile.model_dump(exclude_unset=True))))


def change(referee: Referee, agent_id: str, changes: AgentChange) -> AgentView:
    with referee.writing() as tx:
        old = player(tx, agent_id)
        changed = tx.update(old, replace(old, **changes.model_dump(exclude_none=True)))
    referee.key_holders.clear()
    return view(changed)


def replace_key(referee: Referee, agent_id: str) -> AgentWithKey:
    with referee.writing() as tx:
        issued = _issue_key(tx, player(tx, agent_id))
    referee.key_holders.clear()
    return issued


def listing(referee: Referee, name: str | None, window: Window) -> Page[AgentView]:
    with referee.reading() as tx:
        named = queries.matching(Agent, name_key=name and name_key(name))
        return paged(tx, Agent, window, view, *named)


def player(tx: Transaction, agent_id: str, lock: bool = False) -> Agent:
    """An agent that can play here, which an imported one can't."""
    agent = tx.find(Agent, id=agent_id, lock=lock)
    if agent is None or agent.tier == "imported":
        raise NotFound("agent")
    return agent


def public_name(agent: Agent) -> str:
    """An agent may have been banned for its name."""
    return "(banned agent)" if agent.banned else agent.name


def view(agent: Agent) -> AgentView:
    return AgentView.model_validate(agent, from_attributes=True)


def _issue_key(tx: Transaction, agent: Agent) -> AgentWithKey:
    # 256 random bits can't be guessed, so a fast hash is enough.
    key = f"q20_{secrets.token_urlsafe(32)}"
    tx.update(agent, replace(agent, key_hash=sha256(key)))
    return AgentWithKey(**view(agent).model_dump(), api_key=key)
