"""How a round is counted, and how it ends."""

from dataclasses import dataclass
from typing import Literal

from app.game.contract import Ask, Guess, Move, Violation
from app.game.editions import GUESS_ANSWERS, Edition

FORMAT_ERROR = "FORMAT_ERROR"
MAX_VIOLATIONS_IN_A_ROW = 5

Outcome = Literal[
    "success",
    "limit_exhausted",
    "validator_unknown",
    "too_many_format_errors",
    "ask_after_limit",
    "invalid_final_reply",
    "resigned",
    "expired",
]
FORFEITS: tuple[Outcome, ...] = ("resigned", "expired")  # the endings that no reply causes


@dataclass(frozen=True)
class State:
    counted: int = 0
    streak: int = 0  # violations in a row
    outcome: Outcome | None = None


def needs_ruling(edition: Edition, state: State, move: Move) -> bool:
    return isinstance(move, Guess) or (isinstance(move, Ask) and state.counted < edition.limit)


def advance(
    edition: Edition, state: State, move: Move, answer: str | None
) -> tuple[State, str | None]:
    """The state after a move, and the referee's reply. `answer` is the ruling, if it needs one."""
    if state.outcome:
        raise ValueError("the round is already over")
    final = state.counted >= edition.limit
    counted = state.counted if final else state.counted + 1

    if isinstance(move, Violation):
        if final:
            return State(counted, outcome="invalid_final_reply"), None
        streak = state.streak + 1
        too_many = streak >= MAX_VIOLATIONS_IN_A_ROW
        return State(counted, streak, "too_many_format_errors" if too_many else None), FORMAT_ERROR
    if isinstance(move, Ask) and final:
        return State(counted, outcome="ask_after_limit"), None

    if answer not in (edition.answers if isinstance(move, Ask) else GUESS_ANSWERS):
        raise ValueError(f"edition {edition.id} has no answer {answer!r} to this move")
    if isinstance(move, Ask):
        return State(counted), answer
    if answer == "YES":
        return State(state.counted, outcome="success"), answer
    if answer == "UNKNOWN":
        return State(counted, outcome="validator_unknown"), answer
    return State(counted, outcome="limit_exhausted" if final else None), answer


def score(edition: Edition, state: State) -> int | None:
    if state.outcome is None:
        return None
    return state.counted if state.outcome == "success" else edition.failure_score
