"""Scores, their 95% intervals, and ranks. A `Sample` holds each subject's round scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from heapq import heappop, heappush
from math import inf, sqrt
from statistics import NormalDist, fmean, variance

Sample = Sequence[Sequence[int]]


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
    return score, inf if low is None or high is None else round(high - low, 9)


def drawn_rank_key(score: float, high: float | None, rounds: int) -> tuple[float, float]:
    """By the interval's upper end, so that a lucky draw gains little and more play is rewarded."""
    if high is None:
        high = score if rounds > 1 else inf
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


def outclassed(points: Sequence[tuple[float, float]]) -> list[bool]:
    """For each (cost, score): is another point both cheaper and better?"""
    best_below: dict[float, float] = {}
    best = inf
    for cost, score in sorted(points):
        best_below.setdefault(cost, best)
        best = min(best, score)
    return [best_below[cost] < score for cost, score in points]


def _means(sample: Sample) -> list[Fraction]:
    # Exact, so that equal scores tie.
    return [Fraction(sum(rounds), len(rounds)) for rounds in sample]


def _interval(by_subject: Sequence[Fraction], samples: Sequence[Sample]) -> Estimate:
    count = len(by_subject)
    value = float(sum(by_subject) / count)
    strata = [rounds for sample in samples for rounds in sample]
    if all(len(rounds) > 1 for rounds in strata):
        # Welch and Satterthwaite: the subjects are fixed, and only their rounds vary.
        parts = [(variance(rounds) / len(rounds), len(rounds)) for rounds in strata]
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
