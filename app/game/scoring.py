"""Scores, their 95% intervals, and ranks. A `Sample` holds the sums of each subject's rounds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from heapq import heappop, heappush
from math import sqrt
from statistics import NormalDist, fmean, variance

LAST = 1e9  # in a rank key: worse than any score, and a number that JSON can carry


@dataclass(frozen=True)
class Sums:
    """All that a mean and an interval need of some scores, so that more can be added later."""

    count: int = 0
    total: int = 0
    squares: int = 0

    @classmethod
    def of(cls, scores: Iterable[int]) -> "Sums":
        listed = list(scores)
        return cls(len(listed), sum(listed), sum(score**2 for score in listed))

    def plus(self, score: int) -> "Sums":
        return Sums(self.count + 1, self.total + score, self.squares + score**2)

    @property
    def variance(self) -> float:
        return (self.count * self.squares - self.total**2) / (self.count * (self.count - 1))


Sample = Sequence[Sums]


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None = None
    high: float | None = None

    def within(self, least: float, most: float) -> "Estimate":
        """A few rounds can give an interval that reaches past the possible scores."""
        if self.low is None or self.high is None:
            return self
        return Estimate(self.value, max(least, self.low), min(most, self.high))


def mean(sample: Sample) -> float:
    return float(sum(_means(sample)) / len(sample))


def estimate(sample: Sample) -> Estimate:
    """The mean over subjects of the mean round score."""
    return _interval(_means(sample), [sample])


def difference(first: Sample, second: Sample) -> Estimate:
    """`first` minus `second`, over the same subjects in the same order."""
    gaps = [a - b for a, b in zip(_means(first), _means(second), strict=True)]
    return _interval(gaps, [first, second])


def rank_key(score: float, low: float | None, high: float | None) -> tuple[float, float]:
    """Lower is better. Ties go to the narrower interval, and a missing one comes last."""
    return score, LAST if low is None or high is None else round(high - low, 9)


def drawn_rank_key(score: float, high: float | None, rounds: int) -> tuple[float, float]:
    """By the interval's upper end, which falls as a row plays more rounds."""
    if high is None:
        high = score if rounds > 1 else LAST
    return round(high, 9), score


def wilson(count: int, total: int) -> tuple[float, float]:
    """The 95% interval of a rate."""
    z = NormalDist().inv_cdf(0.975)
    middle, margin = count + z**2 / 2, z * sqrt(count * (total - count) / total + z**2 / 4)
    return max(0, (middle - margin) / (total + z**2)), min(1, (middle + margin) / (total + z**2))


def by_halving(chances: Sequence[float]) -> float:
    """The mean score of the best questions, given each subject's chance: a Huffman tree's depth."""
    branches, questions = sorted(chances), 0.0
    while len(branches) > 1:
        joined = heappop(branches) + heappop(branches)
        heappush(branches, joined)
        questions += joined
    return questions / sum(chances)


def by_guessing(chances: Sequence[float], limit: int) -> float:
    """The mean score of guessing down a list, the likeliest subject first."""
    scores = [min(wrong, limit + 1) for wrong in range(len(chances))]
    return fmean(scores, sorted(chances, reverse=True))


def outclassed(cost: float, score: float, rivals: Iterable[tuple[float, float]]) -> bool:
    """Whether some rival, given as (cost, score), scores better at this cost or less."""
    return any(their_cost <= cost and their_score < score for their_cost, their_score in rivals)


def _means(sample: Sample) -> list[Fraction]:
    # Exact, so that equal scores tie.
    return [Fraction(rounds.total, rounds.count) for rounds in sample]


def _interval(by_subject: Sequence[Fraction], samples: Sequence[Sample]) -> Estimate:
    count = len(by_subject)
    value = float(sum(by_subject) / count)
    strata = [rounds for sample in samples for rounds in sample]
    if all(rounds.count > 1 for rounds in strata):
        # Welch and Satterthwaite: the subjects are fixed, and only their rounds vary.
        parts = [(rounds.variance / rounds.count, rounds.count) for rounds in strata]
        total = sum(v for v, _ in parts)
        error = sqrt(total) / count
        freedom = total**2 / sum(v**2 / (n - 1) for v, n in parts) if total else 0
    else:
        # Each subject was met once, as on a sealed board: a plain t interval over subjects.
        error = sqrt(variance(by_subject) / count) if count > 1 else 0
        freedom = count - 1
    if not error:
        return Estimate(value)

    from scipy.special import stdtrit

    margin = float(stdtrit(freedom, 0.975)) * error
    return Estimate(value, value - margin, value + margin)
