"""Axes and labels for the plots, which templates draw as SVG.

Positions are percentages, so that a plot fits any screen while its text keeps its size.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, floor, log10

from app.services.outcomes.figures import Figures
from app.services.ranking.leaderboard import Row
from app.services.ranking.yardsticks import Yardsticks

MAX_STEPS = 6
LINE_PIXELS = 17  # of a label
LEAST_PLOT_PIXELS = 480


@dataclass(frozen=True)
class Axis:
    ticks: list[float]
    logarithmic: bool = False

    def share(self, value: float) -> float:
        """From 0 to 1. What lies beyond the ends is drawn at them."""
        low, high = self.ticks[0], self.ticks[-1]
        value = min(max(value, low), high)
        if self.logarithmic:
            low, high, value = log10(low), log10(high), log10(value)
        return (value - low) / (high - low)

    def at(self, value: float, reverse: bool = False) -> str:
        return f"{1 - self.share(value) if reverse else self.share(value):.2%}"


def linear(values: Iterable[float]) -> Axis:
    """From zero to past the largest value, in steps of 1, 2 or 5 times a power of ten."""
    top = max(max(values), 0.001)
    power = 10.0 ** floor(log10(top / MAX_STEPS))
    step = next(power * n for n in (1, 2, 5, 10, 20) if power * n * MAX_STEPS >= top)
    return Axis([round(step * n, 9) for n in range(ceil(top / step) + 1)])


def yardsticks(of_board: Yardsticks | None) -> list[tuple[str, float]]:
    """Those that are known, each with its score, best first."""
    known = of_board.model_dump(exclude_none=True) if of_board else {}
    return sorted(known.items(), key=lambda each: each[1])


def among_rows(
    rows: Sequence[Figures], marks: Sequence[tuple[str, float]]
) -> list[list[tuple[str, float]]]:
    """The yardsticks to show before each row, and last those to show after all of them."""
    slots: list[list[tuple[str, float]]] = [[] for _ in range(len(rows) + 1)]
    for name, score in marks:
        worse = [number for number, row in enumerate(rows) if (row.score or 0) > score]
        slots[min(worse, default=len(rows))].append((name, score))
    return slots


def score_axis(rows: Iterable[Figures], marks: Iterable[tuple[str, float]]) -> Axis:
    tops = [row.ci_high or row.score or 0 for row in rows]
    return Axis([0, max([1, *tops, *(score for _, score in marks)])])


def plot_height(labels: int) -> int:
    return max(LEAST_PLOT_PIXELS, 2 * labels * LINE_PIXELS)


def label_lines(scores: Sequence[float], axis: Axis) -> list[int]:
    """For each score, its label's pixels from the top: near its point, on a line of its own.

    Labels then can't overlap, however narrow the screen.
    """
    height = plot_height(len(scores))
    lines = [round((1 - axis.share(score)) * height) for score in scores]
    downwards = sorted(range(len(lines)), key=lines.__getitem__)
    for above, below in pairwise(downwards):
        lines[below] = max(lines[below], lines[above] + LINE_PIXELS)
    lowest = height - LINE_PIXELS // 2
    for each in reversed(downwards):  # those that were pushed off the bottom push back
        lines[each] = min(lines[each], lowest)
        lowest = lines[each] - LINE_PIXELS
    return lines


def label_goes_right(row: Row, axis: Axis, wide_screen: bool) -> bool:
    """Away from the frontier, to whose left there are no points, if the label has room there."""
    share = axis.share(row.cost_per_round_usd or 0)
    if not wide_screen:
        return share < 1 / 2
    return share < (1 / 3 if row.outclassed is False else 2 / 3)


def cost_axis(rows: Iterable[Figures]) -> Axis:
    """Logarithmic, as prices differ a hundredfold, unless a row cost next to nothing."""
    costs = [row.cost_per_round_usd or 0 for row in rows]
    if min(costs) <= max(*costs, 1) / 10 ** (MAX_STEPS - 1):
        return linear(costs)
    powers = range(floor(log10(min(costs))), floor(log10(max(costs))) + 2)
    for steps in ((1, 2, 5), (1, 3), (1,)):
        ticks = [round(step * 10.0**power, 9) for power in powers for step in steps]
        first = max(bisect_right(ticks, min(costs)) - 1, 0)
        last = max(bisect_left(ticks, max(costs)), first + 1)
        if last - first <= MAX_STEPS:
            break
    return Axis(ticks[first : last + 1], logarithmic=True)
