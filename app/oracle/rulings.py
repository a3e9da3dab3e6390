"""What an oracle gives back, whichever model is behind it."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from retrieval.documents import Passage

Basis = Literal["evidence", "knowledge", "absence", "none"]
Role = Literal["oracle", "reviewer", "judge", "validator"]

MAX_EXCERPTS = 3


@dataclass(frozen=True)
class Opinion:
    """One role's view, and what it cost. `answer` is None where the model's reply was unusable."""

    role: Role
    model: str
    answer: str | None
    rationale: str = ""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost_usd: float | None = None
    duration_ms: int = 0


@dataclass(frozen=True)
class Ruling:
    """The answer to a question, or the verdict on a guess (which has no basis or passages)."""

    answer: str
    rationale: str
    basis: Basis | None = None
    excerpts: tuple[Passage, ...] = ()  # one to three if, and only if, the basis is evidence
    uncited: tuple[Passage, ...] = ()  # the other passages that the model was shown
    opinions: tuple[Opinion, ...] = ()
    unreachable: tuple[str, ...] = ()
    fallback: bool = False  # the model's replies were unusable, so a fixed rule decided
    missing: Mapping[str, str] = field(default_factory=dict)  # why a source had no page, by source


# Whoever pays for a ruling passes one in. It is awaited with the most that the next call can cost
# and the ruling's opinions so far, and may wait or raise.
Meter = Callable[[float, Sequence[Opinion]], Awaitable[None]]

# Decided by the question's words alone, so a player may be told why.
NOT_A_QUESTION = Ruling("UNKNOWN", "This is not a yes-or-no question.", basis="none")


class OracleUnavailable(Exception):
    """The model is down or out of credit. The message is for the operator's log only."""

    def __init__(self, message: str, retry_after: float = 5, spent: Sequence[Opinion] = ()) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.spent = tuple(spent)
