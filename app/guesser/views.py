"""What we read of the referee's replies. Fields that aren't named here are ignored."""

import base64
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

Item = TypeVar("Item")


class Page(BaseModel, Generic[Item]):
    items: list[Item]


class Problem(BaseModel):
    code: str
    detail: str = ""


class Edition(BaseModel):
    id: str
    limit: int
    action_schema: dict[str, Any]
    system_message: str


class Board(BaseModel):
    id: str
    edition: str


class Agent(BaseModel):
    id: str
    name: str


class NewAgent(Agent):
    api_key: str


class Pending(BaseModel):
    raw: str
    raw_base64: str | None = None
    finish_reason: str | None = None

    @property
    def body(self) -> bytes:
        return base64.b64decode(self.raw_base64) if self.raw_base64 else self.raw.encode()


class State(BaseModel):
    counted: int
    remaining: int
    outcome: str | None
    score: int | None


class Session(State):
    id: str
    edition: str
    messages: list[dict[str, str]]
    next_turn: int
    pending: Pending | None
    cost_usd: float | None = None


class Turn(State):
    reply: str | None
    message: str | None


class Figures(BaseModel):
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
    rounds: int
    finished_rounds: int
    deadline: str
    ending: str | None = None
    void_reason: str | None = None


class Row(Figures):
    rank: int
    agent: str
    tier: str
    oracle: str
    runs: int


class Leaderboard(BaseModel):
    rows: list[Row]


class Excerpt(BaseModel):
    text: str | None
    url: str
    kind: str = ""


class AuditTurn(BaseModel):
    turn: int
    question: str | None = None
    name: str | None = None
    reply: str | None
    basis: str | None = None
    rationale: str | None = None
    flags: list[str] = []
    excerpts: list[Excerpt] = []


class Subject(BaseModel):
    name: str
    description: str


class Audit(BaseModel):
    subject: Subject
    outcome: str
    score: int
    oracle_models: dict[str, str] = {}
    turns: list[AuditTurn]
