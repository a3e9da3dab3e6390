"""A practice round as a trainer sees it, for `Env` and for the referee's OpenEnv door.

The referee plays its usual game. Text replies, `verbatim` and `max_turns` are all kept on this
side of it, so that its rules, scores and receipts hold for every round.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from string import Template
from typing import Any, Literal, Protocol

from q20_common import replies
from q20_common.replies import FORMAT_ERROR, NO_MOVE, Message, Reply
from q20_common.rewards import Info

Replies = Literal["json", "text"]

TEXT_RULES = Template(files(__package__).joinpath("text_rules.txt").read_text("utf-8").strip())
TEXT_OPENING = "Category: {category}. Ask your first question."
TEXT_FORMAT_ERROR = "FORMAT_ERROR. Reply with one short question, or with GUESS: its name"
CUT_SHORT = "\nThis round is cut short: it ends after {replies} replies of yours.\n"

# Board `world`'s rules, on the subjects that are meant for training.
POOL, SPLIT, EDITION, SPELLING = "world", "train", "1.1", False
DEAL = ("pool", "split", "category", "seed")


def session_request(usual: Mapping[str, Any], chosen: Mapping[str, Any]) -> dict[str, Any]:
    """The body of `POST /v1/sessions`. A subject that is named takes the usual deal's place."""
    if chosen.get("subject") is not None:
        usual = {name: value for name, value in usual.items() if name not in DEAL}
    return {**usual, **chosen}


class Standing(Protocol):
    """What the referee says of a round with each turn, and with each session."""

    @property
    def counted(self) -> int: ...
    @property
    def outcome(self) -> str | None: ...
    @property
    def score(self) -> int | None: ...
    @property
    def subject(self) -> str | None: ...


class Answer(Standing, Protocol):
    @property
    def reply(self) -> str | None: ...
    @property
    def message(self) -> str | None: ...


class Opened(Standing, Protocol):
    @property
    def id(self) -> str: ...
    @property
    def category(self) -> str: ...
    @property
    def remaining(self) -> int: ...
    @property
    def messages(self) -> list[Message]: ...


@dataclass(frozen=True)
class Style:
    replies: Replies = "json"
    verbatim: bool = False
    max_turns: int | None = None

    def __post_init__(self) -> None:
        if self.replies not in ("json", "text"):
            raise ValueError('replies: choose "json" or "text"')
        if self.max_turns is not None and (self.max_turns < 1 or self.max_turns % 1):
            raise ValueError("max_turns: give a whole number from 1, or None")


class Round:
    """Send `body(reply)` to the referee, and resign if `cuts_short(answer)`. Then `record` it."""

    def __init__(self, session: Opened, style: Style, seed: int | None, referee_url: str) -> None:
        self.id = session.id
        self.truncated = False
        self._style = style
        self._seed = seed
        self._audit = f"{referee_url}/v1/sessions/{session.id}/audit"
        self._category = session.category
        self._limit = session.remaining
        self._standing: Standing = session
        self._turns: list[dict[str, Any]] = []
        self._messages = _opening(session, style)

    @property
    def over(self) -> bool:
        return self._standing.outcome is not None

    @property
    def next_turn(self) -> int:
        return len(self._turns) + 1

    def body(self, reply: Reply) -> bytes:
        is_text = self._style.replies == "text"
        return replies.body_of_text(reply) if is_text else replies.body_of(reply)

    def cuts_short(self, answer: Answer) -> bool:
        return answer.outcome is None and self.next_turn == self._style.max_turns

    def record(self, reply: Reply, body: bytes, answer: Answer, resigned: Standing | None) -> None:
        is_text = self._style.replies == "text"
        raw = reply.decode(errors="replace") if isinstance(reply, bytes) else reply or ""
        accepted = answer.reply not in (FORMAT_ERROR, None)
        move = replies.move_in(body) if accepted else NO_MOVE
        if self._style.verbatim:
            self._say("assistant", raw)
        elif accepted:
            self._say("assistant", replies.as_text(move) if is_text else replies.as_json(move))
        message = TEXT_FORMAT_ERROR if is_text and answer.reply == FORMAT_ERROR else answer.message
        if message is not None:
            self._say("user", message)
        turn = {"turn": self.next_turn, "raw": raw, **move, "reply": answer.reply}
        self._turns.append(turn | {"message": message})
        self._standing, self.truncated = resigned or answer, resigned is not None

    def messages(self) -> list[Message]:
        """A copy, which the caller may keep or change."""
        return [dict(message) for message in self._messages]

    def info(self) -> Info:
        now = self._standing
        opening = {"reply": None, "message": self._messages[1]["content"]}
        last = self._turns[-1] if self._turns else opening
        allowed = min(self._limit, self._style.max_turns or self._limit)
        info: Info = {
            "session": self.id,
            "seed": self._seed,
            "category": self._category,
            "limit": self._limit,
            "reply": last["reply"],
            "message": last["message"],
            "counted": now.counted,
            "remaining": allowed - now.counted,
        }
        if self.over:
            info |= {"outcome": now.outcome, "score": now.score, "subject": now.subject}
            info |= {"turns": [dict(turn) for turn in self._turns], "audit": self._audit}
        return info

    def _say(self, role: str, content: str) -> None:
        self._messages.append({"role": role, "content": content})


def _opening(session: Opened, style: Style) -> list[Message]:
    in_full = session.remaining + 1  # the counted turns, and the final guess
    allowed = min(in_full, style.max_turns or in_full)
    rules, begin = (message["content"] for message in session.messages)
    if style.replies == "text":
        rules = TEXT_RULES.substitute(replies=allowed)
        begin = TEXT_OPENING.format(category=session.category.replace("_", " "))
    elif allowed < in_full:
        rules += CUT_SHORT.format(replies=allowed)
    return [{"role": "system", "content": rules}, {"role": "user", "content": begin}]
