"""Agents and their keys."""

import hmac
import secrets
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from app.game.wire import sha256
from app.key_proof import key_proof
from app.services.admission import Caller, network_of
from app.services.errors import Conflict, Forbidden, NotFound, Unauthorized
from app.services.fields import Line, Name, Request, Url
from app.services.outcomes import standings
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


def prove_key(referee: Referee, asked: KeyProof, address: str, port: int | None) -> KeyProof:
    """Given only to a caller who has the key too, since others could test guesses against it."""
    key, place = referee.admission.admin_key, (asked.nonce, address, port)
    expected = key_proof(key, "asker", *place)
    if not hmac.compare_digest(asked.proof.encode(), expected.encode()):
        raise Unauthorized("unauthorized", "That proof is for another key, or another address.")
    return KeyProof(nonce=asked.nonce, proof=key_proof(key, "referee", *place))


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


async def guest(referee: Referee, address: str) -> Agent:
    """The agent that plays for an address whose client can send no key.

    It is registered once, so that it has one share of the model and budget, and can be banned.
    """
    if not referee.registration_open:
        raise Unauthorized("unauthorized", "Registration is closed: ask the operator for a key.")
    # Its name is public, so it must not be possible to work the address out from it.
    secret = referee.admission.admin_key.encode()
    tag = hmac.new(secret, f"guest {network_of(address)}".encode(), "sha256").hexdigest()
    agent_id, name = f"agt_{tag[:24]}", f"guest-{tag[24:36]}"
    agent = await referee.db.read(lambda tx: tx.find(Agent, id=agent_id))
    if agent is None:
        await referee.admission.admit(None, address, "registrations")
        now = referee.clock()
        agent = Agent(
            id=agent_id, name=name, name_key=name_key(name), tier="self-run", created_at=now
        )
        await referee.db.write(Transaction.add_if_new, agent)
    if agent.banned:
        raise Forbidden("banned", "The operator has banned this agent.")
    return agent


def describe(referee: Referee, agent: Agent, profile: Profile) -> AgentView:
    with referee.writing() as tx:
        described = player(tx, agent.id, lock=True)
        tx.update(described, profile.model_dump(exclude_unset=True))
        standings.relabel(tx, described)
        return view(described)


def change(referee: Referee, agent_id: str, changes: AgentChange) -> AgentView:
    with referee.writing() as tx:
        changed = player(tx, agent_id, lock=True)
        tx.update(changed, changes.model_dump(exclude_none=True))
        if changes.banned is not None:
            standings.rebuild_all_of(tx, changed)
    referee.admission.forget_keys()
    return view(changed)


def replace_key(referee: Referee, agent_id: str) -> AgentWithKey:
    with referee.writing() as tx:
        issued = _issue_key(tx, player(tx, agent_id))
    referee.admission.forget_keys()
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
    with tx.changing(agent):
        agent.key_hash = sha256(key)
    return AgentWithKey(**view(agent).model_dump(), api_key=key)
