"""What one person gains by entering the same player as 30 agents, and keeping the best row.

python -m benchmarks.luck

It is a simulation, ranked by the referee's own rule. The player is made up: its rounds vary about
as much as a model's do on a hard board. A steadier player gains less.
"""

import random
from collections.abc import Callable
from functools import reduce
from math import log
from statistics import fmean, stdev

from app.game import scoring
from app.game.editions import EDITIONS
from app.game.scoring import Sums
from app.services.limits import ESTABLISHED_ROUNDS
from app.services.ranking.boards import POOL_DRAW, POOL_EDITION

AGENTS = 30
TRIALS = 1000
FAILURE = EDITIONS[POOL_EDITION].failure_score
MEDIAN_TURNS, SPREAD = 20, 0.75  # of a log-normal distribution

chance = random.Random(20)


def a_round() -> int:
    return min(round(chance.lognormvariate(log(MEDIAN_TURNS), SPREAD)), FAILURE)


def played(rounds: int, before: Sums | None = None) -> Sums:
    return reduce(Sums.plus, (a_round() for _ in range(rounds)), before or Sums())


def rank_key(row: Sums) -> tuple[float, float]:
    estimate = scoring.estimate([row]).within(0, FAILURE)
    return scoring.drawn_rank_key(estimate.value, estimate.high, row.count)


def best_of_all(rounds: int) -> Sums:
    return min((played(rounds) for _ in range(AGENTS)), key=rank_key)


def report(trick: str, row_of: Callable[[], Sums], true_score: float, runs: int) -> None:
    rows = [row_of() for _ in range(TRIALS)]
    gain = true_score - fmean(scoring.mean([row]) for row in rows)
    as_long = fmean(rank_key(row) < rank_key(played(row.count)) for row in rows)
    print(f"{trick:<46}{runs:>5}{gain:>7.1f}{as_long:>10.0%}")


if __name__ == "__main__":
    scores = [a_round() for _ in range(200_000)]
    true_score, won = fmean(scores), fmean(score < FAILURE for score in scores)
    print(f"The player scores {true_score:.1f}, deviates by {stdev(scores):.1f}, wins {won:.0%}.")
    print("`outranks` is how often the kept row outranks an honest one of as many rounds.")
    print(f"{'':<46}{'runs':>5}{'gain':>7}{'outranks':>10}")
    needed, rest = ESTABLISHED_ROUNDS // POOL_DRAW, ESTABLISHED_ROUNDS - POOL_DRAW
    report("one run each, which is provisional", lambda: best_of_all(POOL_DRAW), true_score, AGENTS)
    report(
        "one run each, and the best plays on",
        lambda: played(rest, before=best_of_all(POOL_DRAW)),
        true_score,
        AGENTS + needed - 1,
    )
    report(
        "every agent plays until it is established",
        lambda: best_of_all(ESTABLISHED_ROUNDS),
        true_score,
        AGENTS * needed,
    )
