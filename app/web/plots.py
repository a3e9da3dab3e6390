"""Axes for the plots, which templates draw as SVG.

Places are percentages, so that a plot fits any screen while its text keeps its size.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, floor, log10

from app.services.outcomes.figures import Figures

MAX_STEPS = 6


@dataclass(frozen=True)
class Axis:
    ticks: list[float]
    logarithmic: bool = False

    def at(self, value: float, reverse: bool = False) -> str:
        """What lies beyond the ends is drawn at them."""
        low, high = self.ticks[0], self.ticks[-1]
        value = min(max(value, low), high)
        if self.logarithmic:
            low, high, value = log10(low), log10(high), log10(value)
        share = (value - low) / (high - low)
        return f"{1 - share if reverse else share:.2%}"


def linear(values: Iterable[float]) -> Axis:
    """From zero to past the largest value, in steps of 1, 2 or 5 times a power of ten."""
    top = max(max(values), 0.001)
    power = 10.0 ** floor(log10(top / MAX_STEPS))
    step = next(power * n for n in (1, 2, 5, 10, 20) if power * n * MAX_STEPS >= top)
    return Axis([round(step * n, 9) for n in range(ceil(top / step) + 1)])


def score_axis(rows: Iterable[Figures]) -> Axis:
    return linear([1, *(row.ci_high or row.score or 0 for row in rows)])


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
