"""What each tool takes, and the use case behind it. A docstring here is what the model reads."""

from asyncio import to_thread
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from app.game.contract import MAX_LENGTH, Action, Ask, Guess, Violation, parse, serialise
from app.game.editions import DEFAULT_EDITION, EDITIONS
from app.mcp import views
from app.mcp.views import Json
from app.services.admission import Caller
from app.services.audit import audits
from app.services.errors import Forbidden, Invalid, NotFound
from app.services.fields import Line, Request
from app.services.limits import MAX_PAGE_SIZE, Activity
from app.services.play import practice, sessions, turns
from app.services.play.practice import NewSession
from app.services.play.sessions import SessionView
from app.services.play.turns import Submission
from app.services.ranking import leaderboard
from app.services.referee import Referee
from subjects.pools import POOLS, Split

LEADERBOARD_ROWS = 20

Run = Callable[[Referee, Caller, Any], Awaitable[Json]]


class Arguments(Request):
    # Models send the edition 1.1, and the subject 1984, as numbers.
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)


class NewRound(Arguments):
    edition: Line = Field(DEFAULT_EDITION, json_schema_extra={"enum": list(EDITIONS)})
    subject: Line | None = Field(None, description="Leave it out, to get a random one.")
    pool: Line | None = Field(
        None,
        description="Over a thousand subjects, in place of a few dozen.",
        json_schema_extra={"enum": list(POOLS)},
    )
    split: Split | None = None
    category: Line | None = Field(None, description="Of the pool, such as animal or place.")
    seed: int | None = Field(None, description="With a pool: one seed always deals one subject.")


class Round(Arguments):
    session_id: Line = Field(description="From start_round.")


class Move(Round):
    turn: Annotated[int, Field(ge=1)] | None = Field(
        None, description="The last `next_turn`. With it, repeating this call never costs a turn."
    )


class Question(Move):
    question: str = Field(min_length=1, max_length=MAX_LENGTH["question"])


class Candidate(Move):
    name: str = Field(min_length=1, max_length=MAX_LENGTH["name"])
    description: str = Field(
        min_length=1,
        max_length=MAX_LENGTH["description"],
        description="A few words that identify it.",
    )


class AuditPart(Round):
    turn: int | None = Field(None, description="Shows this turn alone, with all its evidence.")


class Board(Arguments):
    board: Line = DEFAULT_EDITION
    limit: int = Field(LEADERBOARD_ROWS, ge=1, le=MAX_PAGE_SIZE)


@dataclass(frozen=True)
class Tool:
    run: Run
    arguments: type[Arguments]
    activity: Activity  # the same as its HTTP route's, so that the two doors share one allowance
    read_only: bool = False


async def start_round(referee: Referee, caller: Caller, given: NewRound) -> Json:
    """Start a practice round of Twenty Questions. Gives the hidden subject's category, and the
    turns that you may spend to name it. Fewer is better."""
    new = NewSession(**dict(given))
    return views.state(await to_thread(practice.open_session, referee, caller.agent, new))


async def ask(referee: Referee, caller: Caller, given: Question) -> Json:
    """Ask a yes-or-no question about the subject. It costs one turn, and can never win: to name a
    candidate, use guess. When `remaining` is 0, asking loses the round."""
    return await _play(referee, caller, given, Ask(given.question))


async def guess(referee: Referee, caller: Caller, given: Candidate) -> Json:
    """Name the subject. YES wins and is free; NO costs one turn. A guess that identifies nothing,
    or whose name and description disagree, gets UNKNOWN and loses the round."""
    return await _play(referee, caller, given, Guess(given.name, given.description))


async def resign(referee: Referee, caller: Caller, given: Round) -> Json:
    """Give up a round. It scores as lost, and its audit can then be read."""
    session = await _practice(referee, caller, given)
    return views.state(await to_thread(turns.resign, referee, caller.agent, session.id))


async def read_round(referee: Referee, caller: Caller, given: Round) -> Json:
    """Find your place in a round, for free: the moves so far, and their answers. If it shows a
    `pending` move, make that call again before any other."""
    session = await to_thread(sessions.read, referee, caller.agent, given.session_id)
    return views.state(session) | {"moves": views.moves(session)}


async def read_audit(referee: Referee, caller: Caller, given: AuditPart) -> Json:
    """Once a round is over: its subject, and each answer with the start of its evidence."""
    audit = await to_thread(audits.read, referee, given.session_id, caller.is_admin)
    if given.turn is None:
        return views.audit(audit)
    if not 1 <= given.turn <= len(audit.turns):
        raise NotFound("turn", f"This round has {len(audit.turns)}.")
    return views.evidence(audit.turns[given.turn - 1])


async def read_leaderboard(referee: Referee, _: Caller, given: Board) -> Json:
    """A board's first rows. A lower score is better, and a row ranks only against those with the
    same tier and oracle. Practice rounds are not ranked."""
    first = await to_thread(leaderboard.read, referee, given.board, limit=given.limit)
    return views.leaderboard(first)


async def _play(referee: Referee, caller: Caller, move: Move, action: Action) -> Json:
    session = await _practice(referee, caller, move)
    body = serialise(action).encode()
    parsed = parse(body)
    if isinstance(parsed, Violation):  # the contract has the last word, but here it costs no turn
        raise Invalid(parsed.detail)
    if session.pending and move.turn in (None, session.pending.turn):
        # It may have been bound over HTTP, in other bytes.
        bound = session.pending.raw.encode()
        body = bound if parse(bound) == parsed else body
    sent = Submission(body, move.turn)
    return views.turn(await turns.take_turn(referee, caller.agent, session.id, sent))


async def _practice(referee: Referee, caller: Caller, given: Round) -> SessionView:
    session = await to_thread(sessions.read, referee, caller.agent, given.session_id)
    if session.run:
        raise Forbidden(
            "practice_only",
            "This session belongs to a run. Ranked play is over HTTP, under the JSON contract.",
        )
    return session


TOOLS = {
    tool.run.__name__: tool
    for tool in (
        Tool(start_round, NewRound, "sessions"),
        Tool(ask, Question, "turns"),
        Tool(guess, Candidate, "turns"),
        Tool(resign, Round, "turns"),
        Tool(read_round, Round, "turns", read_only=True),
        Tool(read_audit, AuditPart, "reads", read_only=True),
        Tool(read_leaderboard, Board, "reads", read_only=True),
    )
}
