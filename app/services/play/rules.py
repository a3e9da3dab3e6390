"""The rules, for anyone who is about to play."""

from typing import Any

from pydantic import BaseModel, Field

from app.game import contract
from app.game.conversation import FORMAT_ERROR_EVENT, system_message, variation_token
from app.game.editions import EDITIONS, GUESS_ANSWERS
from app.game.rounds import MAX_VIOLATIONS_IN_A_ROW
from app.services.errors import found


class EditionView(BaseModel):
    id: str
    limit: int = Field(description="Counted turns allowed before the final guess.")
    failure_score: int
    rounds_per_subject: int
    max_violations_in_a_row: int = MAX_VIOLATIONS_IN_A_ROW
    max_reply_bytes: int = contract.MAX_REPLY_BYTES
    max_lengths: dict[str, int] = contract.MAX_LENGTH
    answers: list[str] = Field(description="To an ASK.")
    guess_answers: list[str] = list(GUESS_ANSWERS)
    action_schema: dict[str, Any] = Field(description="Fit for a provider's strict mode.")
    system_message: str
    format_error_event: str = FORMAT_ERROR_EVENT
    variation_tokens: list[str]


class ContractCheck(BaseModel):
    valid: bool
    violation: contract.ViolationKind | None = None
    detail: str | None = None


def edition(edition_id: str) -> EditionView:
    rules = found(EDITIONS.get(edition_id), "edition", f"There are {' and '.join(EDITIONS)}.")
    return EditionView(
        id=rules.id,
        limit=rules.limit,
        failure_score=rules.failure_score,
        rounds_per_subject=rules.rounds,
        answers=list(rules.answers),
        action_schema=contract.action_schema(),
        system_message=system_message(rules),
        variation_tokens=[variation_token(number + 1) for number in range(rules.rounds)],
    )


def check(raw: bytes, finish_reason: str | None) -> ContractCheck:
    move = contract.parse(raw, finish_reason)
    if isinstance(move, contract.Violation):
        return ContractCheck(valid=False, violation=move.kind, detail=move.detail)
    return ContractCheck(valid=True)
