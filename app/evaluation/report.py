"""What a set of trials comes to, for scripts and for people."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from app.evaluation.trials import GRADES, Trial
from q20_common.text import scrub

Tally = dict[str, int]  # the rows, and how many got each grade
GROUPS = ("label", "subject", "kind", "basis")
HEADLINE = "Labelled YES or NO"


def summarise(trials: Sequence[Trial]) -> dict[str, Any]:
    """There must be a trial. The cost is None if any call's price is unknown."""
    firm = [trial for trial in trials if trial.row.label in ("YES", "NO")]
    seconds = sorted(trial.seconds for trial in trials)
    opinions = [opinion for trial in trials for opinion in trial.ruling.opinions]
    costs = [opinion.cost_usd for opinion in opinions if opinion.cost_usd is not None]
    return {
        "measured": len(trials),
        "overall": _tally(firm),
        "by_label": _grouped(trials, lambda trial: trial.row.label),
        "by_subject": _grouped(firm, lambda trial: trial.row.subject.name),
        "by_kind": _grouped(trials, lambda trial: trial.row.kind),
        "by_basis": _grouped(firm, lambda trial: trial.ruling.basis),
        "median_seconds": round(statistics.median(seconds), 4),
        "p95_seconds": round(seconds[math.ceil(0.95 * len(seconds)) - 1], 4),
        "prompt_tokens": sum(opinion.prompt_tokens for opinion in opinions),
        "completion_tokens": sum(opinion.completion_tokens for opinion in opinions),
        "cost_usd": math.fsum(costs) if len(costs) == len(opinions) else None,
        "fallbacks": sum(trial.ruling.fallback for trial in trials),
        "unreachable": Counter(name for trial in trials for name in trial.ruling.unreachable),
    }


def _tally(trials: Sequence[Trial]) -> Tally:
    grades = [trial.grade for trial in trials]
    return {"rows": len(trials)} | {grade: grades.count(grade) for grade in GRADES}


def _grouped(trials: Sequence[Trial], key: Callable[[Trial], str | None]) -> dict[str, Tally]:
    groups = defaultdict(list)
    for trial in trials:
        if name := key(trial):
            groups[name].append(trial)
    return {name: _tally(groups[name]) for name in sorted(groups)}


def as_text(report: dict[str, Any]) -> str:
    """Scrubbed, since names and kinds come from a file, and must not drive the terminal."""
    return "\n".join(map(scrub, [*_tables(report), "", *_expenses(report)]))


def _tables(report: dict[str, Any]) -> Iterator[str]:
    models = ", ".join(dict.fromkeys(report["models"].values()))
    yield f"{models}, edition {report['edition']}: {report['measured']} of {report['planned']} rows"
    tables = {"": {HEADLINE: report["overall"]}}
    tables |= {by.title(): report[f"by_{by}"] for by in GROUPS if report[f"by_{by}"]}
    width = max(len(name) for table in tables.values() for name in table)
    for title, table in tables.items():
        yield ""
        yield f"{title:{width}} {'Rows':>6} {'Right':>13} {'Wrong':>13} {'UNKNOWN':>13}"
        for name, tally in table.items():
            shares = (f"{tally[g]:6} {tally[g] / max(tally['rows'], 1):6.1%}" for g in GRADES)
            yield f"{name:{width}} {tally['rows']:6} {' '.join(shares)}"


def _expenses(report: dict[str, Any]) -> Iterator[str]:
    rows, cost = report["measured"], report["cost_usd"]
    yield "Latency  median {median_seconds:.3f} s, 95% within {p95_seconds:.3f} s".format(**report)
    read, written = report["prompt_tokens"] / rows, report["completion_tokens"] / rows
    yield f"Tokens   {read:.0f} prompt and {written:.0f} completion a row"
    if cost is None:
        yield "Cost     unknown; set Q20_LLM_PRICE_IN and Q20_LLM_PRICE_OUT"
    else:
        yield f"Cost     ${cost:.4f}, ${cost / rows * 1000:.2f} a thousand rows"
    if report["fallbacks"]:
        yield f"Warning  the model's replies were unusable for {report['fallbacks']} rows"
    for source, count in report["unreachable"].items():
        yield f"Warning  {source} was unreachable for {count} rows"
