"""The referee's replies. A field that isn't named here is kept too, as an untyped attribute."""

import base64
import json
from typing import Any, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from q20_common.replies import FORMAT_ERROR, Message, Reply, as_json, body_of, move_in

Item = TypeVar("Item")


class View(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class Page(View, Generic[Item]):
    items: list[Item]
    next: str | None = None


class Edition(View):
    id: str
    limit: int
    action_schema: dict[str, Any]
    system_message: str


class Subject(View):
    name: str
    category: str
    description: str
    aliases: list[str] = []


class Pool(View):
    id: str
    subjects: int
    splits: dict[str, int]
    categories: dict[str, int]


class Board(View):
    id: str
    edition: str
    draw: int | None = None
    subjects: list[Subject] | None = None


class Agent(View):
    id: str
    name: str


class NewAgent(Agent):
    api_key: str = Field(repr=False)


class Pending(View):
    """A reply that is bound to its turn, and must be sent again before any other."""

    raw: str
    raw_base64: str | None = None
    finish_reason: str | None = None

    @property
    def body(self) -> bytes:
        return base64.b64decode(self.raw_base64) if self.raw_base64 else self.raw.encode()


class State(View):
    status: str
    counted: int
    remaining: int
    outcome: str | None
    score: int | None
    subject: str | None = None  # its name, once a practice round is over
    closing_receipt: str | None


class Turn(State):
    turn: int
    reply: str | None
    message: str | None
    receipt: str


class Session(State):
    id: str
    edition: str
    messages: list[Message]
    next_turn: int
    pending: Pending | None
    commitment: str
    cost_usd: float | None = None

    @property
    def category(self) -> str:
        return str(json.loads(self.messages[1]["content"])["category"])

    def after(self, reply: Reply, turn: Turn) -> Self:
        """The session once that reply has got that turn. Working it out saves a request."""
        messages = list(self.messages)
        if turn.reply not in (FORMAT_ERROR, None):
            messages.append({"role": "assistant", "content": as_json(move_in(body_of(reply)))})
        if turn.message is not None:
            messages.append({"role": "user", "content": turn.message})
        state = {name: getattr(turn, name) for name in State.model_fields}
        moved = {"messages": messages, "next_turn": turn.turn + 1, "pending": None}
        return self.model_copy(update=state | moved)


class Figures(View):
    score: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    success_rate: float | None = None
    format_compliance: float | None = None
    cost_per_round_usd: float | None = None


class Run(Figures):
    id: str
    board: str
    status: str
    tier: str
    oracle: str
    row: str
    rounds: int
    finished_rounds: int
    deadline: str
    ending: str | None = None
    void_reason: str | None = None


class Row(Figures):
    id: str
    rank: int
    agent: str
    tier: str
    oracle: str
    runs: int
    rounds: int = 0
    provisional: bool = False
    lists_names: bool = False


class Leaderboard(View):
    rows: list[Row]


class Place(View):
    session: str
    turn: int


class CategoryFigures(Figures):
    rounds: int


class WorstRound(View):
    subject: str
    session: str | None
    outcome: str
    score: int


class Report(View):
    turns: dict[str, int]
    parts: dict[str, float] = {}
    unplayed_rounds: int = 0
    where: dict[str, list[Place]]
    categories: dict[str, CategoryFigures]
    worst_rounds: list[WorstRound]


class Excerpt(View):
    text: str | None
    url: str
    kind: str = ""


class AuditTurn(View):
    turn: int
    question: str | None = None
    name: str | None = None
    reply: str | None
    basis: str | None = None
    rationale: str | None = None
    flags: list[str] = []
    excerpts: list[Excerpt] = []


class Audit(View):
    subject: Subject
    outcome: str | None
    score: int | None
    oracle_models: dict[str, str] = {}
    turns: list[AuditTurn]


class Dispute(View):
    id: str
    session: str
    turn: int
    status: str
    decision: str | None = None
