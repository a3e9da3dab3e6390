"""The figures of a round, and of any set of rounds: a subject's, a run's or a leaderboard row's."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from pydantic import BaseModel, Field

from app.game import scoring
from app.game.editions import EDITIONS
from app.game.rounds import FORFEITS
from app.store.ranking_queries import RuledTurn
from app.store.tables import Board, Session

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
    unitemised_usd: dict[str, float] = Field(
        default={},
        description="If imported: an equal share of what its run's published totals hold beyond "
        "the published rounds. It counts in the run's cost, not the round's.",
    )


class Result(Usage):
    """One round of an ended run."""

    subject_key: str
    round: int
    session_id: str | None = None  # None if it was never dealt
    outcome: str
    score: int
    score_as_played: int
    questions: int = 0
    excluded: bool = False  # on appeal


class Figures(BaseModel):
    score: float | None = Field(default=None, description="Mean counted turns; lower is better.")
    ci_low: float | None = Field(default=None, description="The 95% interval; null if no variance.")
    ci_high: float | None = None
    score_as_played: float | None = Field(default=None, description="Before any appeal.")
    success_rate: float | None = None
    forfeit_rate: float | None = Field(default=None, description="Rounds resigned or left.")
    won_without_asking: bool = Field(
        default=False, description="Whether most of its wins came with no question asked."
    )
    format_compliance: float | None = Field(default=None, description="Valid replies over all.")
    seconds_per_round: float | None = Field(default=None, description="The Guesser's time.")
    cost_per_round_usd: float | None = Field(default=None, description="The Guesser's cost.")
    costs_usd: dict[str, float] = Field(default={}, description="Totals, by role.")


def usage(session: Session, turns: Sequence[RuledTurn]) -> Usage:
    if session.reported:
        return Usage(**session.reported)
    costs: dict[str, float] = defaultdict(float)
    if turns and all(turn.cost_usd is not None for turn in turns):
        costs[GUESSER] = sum(turn.cost_usd or 0 for turn in turns)
    for opinion in (each for turn in turns if not turn.reused for each in turn.opinions or ()):
        if opinion["cost_usd"] is not None:
            costs[opinion["role"]] += opinion["cost_usd"]
    prompted = [session.created_at, *(turn.answered_at for turn in turns)]
    thinking = (turn.bound_at - since for turn, since in zip(turns, prompted, strict=False))
    return Usage(
        replies=len(turns),
        valid_replies=sum(turn.violation is None for turn in turns),
        guesser_seconds=sum(max(0, time.total_seconds()) for time in thinking),
        costs_usd=costs,
    )


def by_subject(results: Iterable[Result]) -> dict[str, list[Result]]:
    grouped = defaultdict(list)
    for result in results:
        grouped[result.subject_key].append(result)
    return grouped


def sample(
    board: Board, results: Sequence[Result], score: Callable[[Result], int] = lambda r: r.score
) -> scoring.Sample:
    """On a drawn board the subjects vary too, so its rounds make one sample."""
    groups = [results] if board.draw else by_subject(results).values()
    return [[score(result) for result in group] for group in groups]


def figures(board: Board, results: Sequence[Result]) -> Figures:
    as_played = scoring.mean(sample(board, results, lambda result: result.score_as_played))
    summary = Figures(score_as_played=as_played)
    if counted := [result for result in results if not result.excluded]:
        worst = EDITIONS[board.edition].failure_score
        estimate = scoring.estimate(sample(board, counted)).within(0, worst)
        summary.score, summary.ci_low, summary.ci_high = estimate.value, estimate.low, estimate.high
        wins = [result for result in counted if result.outcome == "success"]
        summary.success_rate = len(wins) / len(counted)
        summary.forfeit_rate = fmean(result.outcome in FORFEITS for result in counted)
        summary.won_without_asking = 2 * sum(not win.questions for win in wins) > len(wins)
    # Time and cost are means over the rounds that were played: giving up must not look cheap.
    if played := [result for result in results if result.replies]:
        costs: Counter[str] = Counter()
        for result in played:
            costs.update(result.costs_usd)
            costs.update(result.unitemised_usd)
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
