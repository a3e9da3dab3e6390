"""The difference between two rows of a leaderboard, and whether chance could have made it."""

from pydantic import BaseModel, Field

from app.game import scoring
from app.game.scoring import Sums
from app.services.errors import Invalid
from app.services.outcomes import standings
from app.services.ranking import draws
from app.services.ranking.boards import board_named
from app.services.ranking.leaderboard import Row, row_named
from app.services.records import load_subjects, variant_of
from app.services.referee import Referee
from app.store import queries
from app.store.tables import Board
from subjects.subject import Subject


class Gap(BaseModel):
    """`a`'s score minus `b`'s: below zero, `a` did better."""

    difference: float
    ci_low: float | None
    ci_high: float | None


class SubjectGap(Gap):
    name: str
    variant: str = Field(description="Tells subjects of one name apart.")
    a: float
    b: float


class Comparison(Gap):
    board: str
    a: Row
    b: Row
    a_score: float = Field(
        description="Over the subjects that count for both rows, as `difference` is. After an "
        "appeal it may not be the row's own score."
    )
    b_score: float
    comparable: bool = Field(description="Whether the rows share a tier and an oracle.")
    distinguishable: bool
    verdict: str
    subjects: list[SubjectGap] | None = Field(
        description="Null on a sealed, drawn or unlisted board."
    )


def compare(referee: Referee, board_id: str, a: str, b: str) -> Comparison:
    """`a` and `b` each name a row by its id, or by its agent's id or name."""
    with referee.reading() as tx:
        board = board_named(tx, board_id)
        first, second = row_named(tx, board, a), row_named(tx, board, b)
        ours, theirs = (standings.tally_of(tx, row.id).counted for row in (first, second))
        groups = list(ours) if board.draw else draws.subject_keys(tx, board)
        shared = [group for group in groups if group in ours and group in theirs]
        if not shared:
            raise Invalid("After appeals, no subject counts for both of these rows.")
        subjects = None
        if not board.draw and board.listed and queries.is_revealed(tx, Board, board.id):
            loaded = load_subjects(tx, shared)
            subjects = [_subject_gap(loaded[key], ours[key], theirs[key]) for key in shared]

    our_sample, their_sample = [ours[each] for each in shared], [theirs[each] for each in shared]
    gap = _gap(our_sample, their_sample)
    if gap.ci_low is not None and gap.ci_high is not None:
        distinguishable = not gap.ci_low <= 0 <= gap.ci_high
    else:  # no score varied, so a gap is real if each row has more than one round
        distinguishable = gap.difference != 0 and min(first.rounds, second.rounds) > 1
    comparable = (first.tier, first.oracle) == (second.tier, second.oracle)
    verdict = "These rows can't be told apart: chance alone could make this difference."
    if distinguishable:
        better = first if gap.difference < 0 else second
        verdict = f"{better.agent} did better, by {abs(gap.difference):.2f} turns a round."
    if not comparable:
        verdict += " They were not run or answered alike, so they don't rank against each other."
    return Comparison(
        **dict(gap),
        board=board.id,
        a=first,
        b=second,
        a_score=scoring.mean(our_sample),
        b_score=scoring.mean(their_sample),
        comparable=comparable,
        distinguishable=distinguishable,
        verdict=verdict,
        subjects=subjects,
    )


def _subject_gap(subject: Subject, a: Sums, b: Sums) -> SubjectGap:
    return SubjectGap(
        **dict(_gap([a], [b])),
        name=subject.name,
        variant=variant_of(subject),
        a=scoring.mean([a]),
        b=scoring.mean([b]),
    )


def _gap(first: scoring.Sample, second: scoring.Sample) -> Gap:
    estimate = scoring.difference(first, second)
    return Gap(difference=estimate.value, ci_low=estimate.low, ci_high=estimate.high)
