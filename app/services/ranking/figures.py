"""The figures of a round, and of any set of rounds: a subject's, a run's or a leaderboard row's."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from app.game import scoring
from app.store.tables import Json, Session

GUESSER = "guesser"


class Usage(BaseModel):
    replies: int = 0
    valid_replies: int = 0
    guesser_seconds: float = Field(default=0, description="From each answer to the next action.")
    costs_usd: dict[str, float] = Field(
        default={},
        description="By role. The Guesser's is there only if it was reported for every reply. "
        "A reused ruling costs nothing.",
    )


class Result(Usage):
    """One round of a run. A run's tally is a list of these."""

    subject_key: str
    round: int
    session_id: str | None  # None if it was never dealt
    outcome: str
    score: int


class Figures(BaseModel):
    score: float | None = Field(default=None, description="Mean counted turns; lower is better.")
    ci_low: float | None = Field(default=None, description="The 95% interval; null if no variance.")
    ci_high: float | None = None
    success_rate: float | None = None
    format_compliance: float | None = Field(default=None, description="Valid replies over all.")
    seconds_per_round: float | None = Field(default=None, description="The Guesser's time.")
    cost_per_round_usd: float | None = Field(default=None, description="The Guesser's cost.")
    costs_usd: dict[str, float] = Field(default={}, description="Totals, by role.")


def usage(session: Session, turns: Sequence[Any], opinions: Iterable[Json]) -> Usage:
    """`turns` are the committed ones; `opinions`, those of the rulings that they didn't reuse."""
    costs: dict[str, float] = defaultdict(float)
    if turns and all(turn.cost_usd is not None for turn in turns):
        costs[GUESSER] = sum(turn.cost_usd for turn in turns)
    for opinion in opinions:
        if opinion["cost_usd"] is not None:
            costs[opinion["role"]] += opinion["cost_usd"]
    prompted: list[datetime] = [session.created_at, *(turn.answered_at for turn in turns)]
    thinking = (turn.bound_at - since for turn, since in zip(turns, prompted, strict=False))
    measured = {
        "replies": len(turns),
        "valid_replies": sum(turn.violation is None for turn in turns),
        "guesser_seconds": sum(max(0, time.total_seconds()) for time in thinking),
        "costs_usd": costs,
    }
    return Usage.model_validate(measured | (session.reported or {}))


def by_subject(results: Iterable[Result]) -> dict[str, list[Result]]:
    grouped = defaultdict(list)
    for result in results:
        grouped[result.subject_key].append(result)
    return grouped


def figures(results: Sequence[Result]) -> Figures:
    estimate = scoring.estimate([[r.score for r in rs] for rs in by_subject(results).values()])
    summary = Figures(
        score=estimate.value,
        ci_low=estimate.low,
        ci_high=estimate.high,
        success_rate=sum(result.outcome == "success" for result in results) / len(results),
    )
    # Time and cost are means over the rounds that were played: giving up must not look cheap.
    if played := [result for result in results if result.replies]:
        costs: Counter[str] = Counter()
        for result in played:
            costs.update(result.costs_usd)
        summary.costs_usd = dict(costs)
        if all(GUESSER in result.costs_usd for result in played):
            summary.cost_per_round_usd = costs[GUESSER] / len(played)
        else:
            summary.costs_usd.pop(GUESSER, None)
        summary.seconds_per_round = sum(r.guesser_seconds for r in played) / len(played)
        replies = sum(result.replies for result in played)
        summary.format_compliance = sum(r.valid_replies for r in played) / replies
    return summary


def without_referee_costs(summary: Figures) -> dict[str, float]:
    """Before a reveal: what the oracle spent depends on the subjects."""
    return {role: usd for role, usd in summary.costs_usd.items() if role == GUESSER}
