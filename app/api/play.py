"""Routes for playing: agents, editions, sessions and turns."""

from typing import Annotated, Any

from fastapi import Body, Query, Request
from pydantic import AfterValidator

from app.api.parameters import (
    PageWindow,
    PlayingAgent,
    ReadingAgent,
    TheReferee,
    agent_doing,
    anyone_doing,
    new_router,
)
from app.game.contract import Ask, Guess, finish_reason_named, serialise
from app.game.editions import EDITIONS
from app.services import accounts
from app.services.accounts import AgentView, AgentWithKey, NewAgent, Profile
from app.services.admission import Caller
from app.services.fields import Line
from app.services.paging import Page
from app.services.play import practice, rules, sessions, turns
from app.services.play.practice import NewSession, PoolView, Selection
from app.services.play.rules import ContractCheck, EditionView
from app.services.play.sessions import SessionView
from app.services.play.turns import Submission, TurnView
from app.services.records import SubjectView
from app.store.tables import Agent
from subjects.pools import Split

router = new_router("Play")

FinishReason = Annotated[
    Annotated[str, AfterValidator(finish_reason_named)] | None,
    Query(description="The provider's, such as `stop`, `end_turn` or `MAX_TOKENS`."),
]
EXAMPLES = {
    "ask": serialise(Ask("Is the character human?")),
    "guess": serialise(Guess("Mario", "Nintendo's plumber")),
    "format error": "Is the character human?",
}
RAW_BODY: dict[str, Any] = {
    "requestBody": {
        "description": "The Guesser's reply, byte for byte, under any content type.",
        "content": {
            "text/plain": {
                "schema": {"type": "string"},
                "examples": {name: {"value": text} for name, text in EXAMPLES.items()},
            }
        },
    }
}


@router.post("/v1/agents", status_code=201, summary="Register an agent, and get its key, only once")
def register(
    referee: TheReferee,
    caller: Annotated[Caller, anyone_doing("registrations")],
    new: Annotated[NewAgent, Body(examples=[{"name": "my-agent"}])],
) -> AgentWithKey:
    return accounts.register(referee, caller, new)


@router.post("/v1/sessions", status_code=201, summary="Open a practice session")
def open_session(
    referee: TheReferee,
    agent: Annotated[Agent, agent_doing("sessions")],
    new: Annotated[NewSession | None, Body(examples=[{"subject": "Mario"}])] = None,
) -> SessionView:
    return practice.open_session(referee, agent, new or NewSession())


@router.post("/v1/sessions/{session_id}/actions", summary="Ask or guess", openapi_extra=RAW_BODY)
async def act(
    request: Request,
    session_id: str,
    agent: PlayingAgent,
    turn: Annotated[int | None, Query(ge=1, description="Required in a run.")] = None,
    finish_reason: FinishReason = None,
    tokens: Annotated[int | None, Query(ge=0, le=10**12)] = None,
    cost_usd: Annotated[float | None, Query(ge=0, le=10**6)] = None,
) -> TurnView:
    """A reply that breaks the contract is a move: it gets 200 and `FORMAT_ERROR`.

    With `turn`, sending the same bytes again is always safe: it returns the stored result.
    """
    sent = Submission(await request.body(), turn, finish_reason, tokens, cost_usd)
    return await turns.take_turn(request.app.state.referee, agent, session_id, sent)


@router.post("/v1/sessions/{session_id}/resign", summary="Give up a round")
def resign(referee: TheReferee, agent: PlayingAgent, session_id: str) -> SessionView:
    return turns.resign(referee, agent, session_id)


@router.get("/v1/sessions/{session_id}", summary="One of your sessions")
def read_session(referee: TheReferee, agent: PlayingAgent, session_id: str) -> SessionView:
    return sessions.read(referee, agent, session_id)


@router.get("/v1/sessions", summary="Your sessions")
def list_sessions(
    referee: TheReferee, agent: ReadingAgent, window: PageWindow
) -> Page[SessionView]:
    return sessions.listing(referee, agent, window)


@router.get("/v1/agents/me", summary="Your agent")
async def read_agent(agent: ReadingAgent) -> AgentView:
    return accounts.view(agent)


@router.patch("/v1/agents/me", summary="Describe your agent")
def describe_agent(referee: TheReferee, agent: ReadingAgent, profile: Profile) -> AgentView:
    return accounts.describe(referee, agent, profile)


@router.get("/v1/subjects", summary="The practice subjects, or a page of a pool's")
async def list_subjects(
    referee: TheReferee,
    window: PageWindow,
    pool: Annotated[Line | None, Query(examples=["deep", "world"])] = None,
    split: Split | None = None,
    category: Line | None = None,
    q: Annotated[
        str, Query(max_length=200, description="Part of a name or alias. Accents needn't match.")
    ] = "",
) -> Page[SubjectView]:
    chosen = Selection(pool=pool, split=split, category=category)
    return practice.listing(referee, chosen, window, q)


@router.get("/v1/pools", summary="The pools, with their splits and categories")
async def list_pools() -> Page[PoolView]:
    return practice.pools()


@router.get("/v1/editions", summary="The editions")
async def list_editions() -> Page[EditionView]:
    return Page(items=[rules.edition(edition_id) for edition_id in EDITIONS])


@router.get("/v1/editions/{edition_id}", summary="An edition's limits, answers and action schema")
async def read_edition(edition_id: str) -> EditionView:
    return rules.edition(edition_id)


@router.post("/v1/contract/check", summary="Check a reply, for free", openapi_extra=RAW_BODY)
async def check_contract(request: Request, finish_reason: FinishReason = None) -> ContractCheck:
    return rules.check(await request.body(), finish_reason)
