"""The figures of a round, and of any set of rounds: a subject's, a run's or a leaderboard row's."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from pydantic import BaseModel, Field

from app.game import scoring
from app.game.editions import EDITIONS
from app.game.rounds import FORFEITS
from app.game.scoring import Sums
from app.store.ranking_queries import RuledTurn
from app.store.tables import Board, Session

GUESSER = "guesser"
WHOLE_DRAW = "all"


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
    listed_names: bool = False  # in a question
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
    lists_names: bool = Field(
        default=False,
        description="Whether, in most of the rounds in which it asked, a question listed the "
        "board's subjects by name. False while the board is sealed.",
    )
    format_compliance: float | None = Field(default=None, description="Valid replies over all.")
    seconds_per_round: float | None = Field(
        default=None,
        description="From each answer to the next action. Rounds that are played side by side "
        "include the time spent on each other.",
    )
    cost_per_round_usd: float | None = Field(default=None, description="The Guesser's cost.")
    costs_usd: dict[str, float] = Field(default={}, description="Totals, by role.")

    def keep_secrets(self) -> None:
        """Before a reveal, drops what depends on the subjects."""
        self.costs_usd = {role: usd for role, usd in self.costs_usd.items() if role == GUESSER}
        self.lists_names = False


class Tally(BaseModel):
    """Running sums over rounds, from which their figures follow."""

    # By subject. On a drawn board the subjects vary too, so all of its rounds make one sample.
    as_played: dict[str, Sums] = {}
    counted: dict[str, Sums] = {}  # after appeals, like the next five
    wins: int = 0
    wins_without_asking: int = 0
    forfeits: int = 0
    rounds_with_questions: int = 0
    rounds_with_lists: int = 0
    # Time and cost are means over the rounds that were played: giving up must not look cheap.
    played: int = 0
    priced: int = 0
    replies: int = 0
    valid_replies: int = 0
    seconds: float = 0
    costs_usd: dict[str, float] = {}

    @property
    def rounds(self) -> int:
        return sum(sums.count for sums in self.counted.values())

    def add(self, board: Board, result: Result) -> None:
        group = WHOLE_DRAW if board.draw else result.subject_key
        self.as_played[group] = self.as_played.get(group, Sums()).plus(result.score_as_played)
        if not result.excluded:
            won = result.outcome == "success"
            self.counted[group] = self.counted.get(group, Sums()).plus(result.score)
            self.wins += int(won)
            self.wins_without_asking += int(won and not result.questions)
            self.forfeits += int(result.outcome in FORFEITS)
            self.rounds_with_questions += int(result.questions > 0)
            self.rounds_with_lists += int(result.listed_names)
        if result.replies:
            self.played += 1
            self.priced += int(GUESSER in result.costs_usd)
            self.replies += result.replies
            self.valid_replies += result.valid_replies
            self.seconds += result.guesser_seconds
            for role, usd in (*result.costs_usd.items(), *result.unitemised_usd.items()):
                self.costs_usd[role] = self.costs_usd.get(role, 0) + usd

    def figures(self, board: Board) -> Figures:
        found = Figures(score_as_played=scoring.mean(list(self.as_played.values())))
        if rounds := self.rounds:
            worst = EDITIONS[board.edition].failure_score
            estimate = scoring.estimate(list(self.counted.values())).within(0, worst)
            found.score, found.ci_low, found.ci_high = estimate.value, estimate.low, estimate.high
            found.success_rate = self.wins / rounds
            found.forfeit_rate = self.forfeits / rounds
            found.won_without_asking = 2 * self.wins_without_asking > self.wins
            found.lists_names = 2 * self.rounds_with_lists > self.rounds_with_questions
        if self.played:
            found.costs_usd = dict(self.costs_usd)
            if self.priced == self.played:
                found.cost_per_round_usd = self.costs_usd[GUESSER] / self.played
            else:
                found.costs_usd.pop(GUESSER, None)
            found.seconds_per_round = self.seconds / self.played
            found.format_compliance = self.valid_replies / self.replies
        return found


def usage(session: Session, turns: Sequence[RuledTurn]) -> Usage:
    if session.reported:
        return Usage(**session.reported)
    costs: dict[str, float] = defaultdict(float)
    if turns and all(turn.cost_usd is not None for turn in turns):
        costs[GUESSER] = sum(turn.cost_usd or 0 for turn in turns)
    freshly_ruled = (turn for turn in turns if not turn.reused)
    for opinion in (each for turn in freshly_ruled for each in turn.opinions or ()):
        if opinion["cost_usd"] is not None:
            costs[opinion["role"]] += opinion["cost_usd"]
    # The Guesser's time runs from the deal, or the last answer, to its next move.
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


def figures(board: Board, results: Iterable[Result]) -> Figures:
    tally = Tally()
    for result in results:
        tally.add(board, result)
    return tally.figures(board)
