"""What is sent over OpenEnv's WebSocket. `/openenv/schema` describes it from these classes."""

from typing import Any, Literal

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from app.services.fields import Line, Request
from app.services.play.practice import NewSession
from q20_common.replies import Message
from q20_common.training import Replies

Json = dict[str, Any]


class Command(Request):
    type: Literal["reset", "step", "state", "close"]
    data: Json = Field(default_factory=dict)


class Reset(NewSession):
    """A new session's fields, and `Env`'s options."""

    replies: Replies = "text"
    verbatim: bool = False
    max_turns: int | None = Field(default=None, ge=1)
    reward: Literal["default", "strict"] = "default"
    episode_id: Line | None = None


# verifiers shows this schema to the model, and puts its text in the one field that is required. It
# takes an action that is titled just "Action" for a call of a tool.
class Move(Request):
    reply: str = Field(description="Your whole reply.")
    # These are the trainer's to fill, so the model isn't shown them.
    finish_reason: SkipJsonSchema[str | None] = None
    metadata: SkipJsonSchema[Json] = Field(default_factory=dict)  # OpenEnv's actions all have it


class Observation(BaseModel):
    """Only what the model may read. A seed names its subject, so that goes in `metadata`."""

    instructions: str | None = Field(default=None, description="The system message, on a reset.")
    message: str | None = Field(default=None, description="The next user message.")
    remaining: int
    outcome: str | None = Field(default=None, description="Once the round is over.")
    subject: str | None = Field(default=None, description="Once the round is over.")


class State(BaseModel):
    episode_id: str | None = None
    step_count: int = 0
    messages: list[Message] = Field(default=[], description="The whole conversation.")
