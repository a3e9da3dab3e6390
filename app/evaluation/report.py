"""What a set of trials comes to."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from app.evaluation.trials import Trial


@dataclass(frozen=True)
class Tally:
    rows: int
    right: int
    wrong: int
    unknown: int

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> Self:
        grades = Counter(trial.grade for trial in trials)
        return cls(len(trials), grades["right"], grades["wrong"], grades["unknown"])


@dataclass(frozen=True)
class Report:
    models: Mapping[str, str]
    edition: str
    planned: int
    measured: int
    overall: Tally  # rows labelled YES or NO, as are the subjects' and the bases'
    by_label: Mapping[str, Tally]
    by_subject: Mapping[str, Tally]
    by_kind: Mapping[str, Tally]
    by_basis: Mapping[str, Tally]
    median_seconds: float
    p95_seconds: float
    prompt_tokens: int
    completion_tokens: int
    cost_usd: float | None  # None if any call's price is unknown
    fallbacks: int
    unreachable: Mapping[str, int]  # rulings made without each source


def summarise(
    trials: Sequence[Trial], models: Mapping[str, str], edition: str, planned: int
) -> Report:
    """There must be a trial."""
    firm = [trial for trial in trials if trial.row.label in ("YES", "NO")]
    seconds = sorted(trial.seconds for trial in trials)
    opinions = [opinion for trial in trials for opinion in trial.ruling.opinions]
    costs = [opinion.cost_usd for opinion in opinions if opinion.cost_usd is not None]
    return Report(
        models=dict(models),
        edition=edition,
        planned=planned,
        measured=len(trials),
        overall=Tally.of(firm),
        by_label=_grouped(trials, lambda trial: trial.row.label),
        by_subject=_grouped(firm, lambda trial: trial.row.subject.name),
        by_kind=_grouped(trials, lambda trial: trial.row.kind),
        by_basis=_grouped(firm, lambda trial: trial.ruling.basis),
        median_seconds=round(statistics.median(seconds), 4),
        p95_seconds=round(seconds[math.ceil(0.95 * len(seconds)) - 1], 4),
        prompt_tokens=sum(opinion.prompt_tokens for opinion in opinions),
        completion_tokens=sum(opinion.completion_tokens for opinion in opinions),
        cost_usd=math.fsum(costs) if len(costs) == len(opinions) else None,
        fallbacks=sum(trial.ruling.fallback for trial in trials),
        unreachable=dict(Counter(name for trial in trials for name in trial.ruling.unreachable)),
    )


def _grouped(trials: Sequence[Trial], key: Callable[[Trial], str | None]) -> dict[str, Tally]:
    groups = defaultdict(list)
    for trial in trials:
        if name := key(trial):
            groups[name].append(trial)
    return {name: Tally.of(groups[name]) for name in sorted(groups)}
