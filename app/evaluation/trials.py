"""Puts labelled rows to an oracle."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rich.progress import TimeRemainingColumn

from app.evaluation.labels import Row, direction
from app.guesser.halting import work_through
from app.guesser.screen import progress_bar
from app.oracle.pipeline import Oracle
from app.oracle.rulings import Ruling

GRADES = ("right", "wrong", "unknown")


@dataclass(frozen=True)
class Trial:
    row: Row
    ruling: Ruling
    seconds: float

    @property
    def grade(self) -> str:
        answer = direction(self.ruling.answer)
        if answer in map(direction, self.row.accepted):
            return "right"
        return "unknown" if answer == "UNKNOWN" else "wrong"

    def as_miss(self) -> dict[str, Any]:
        """The row's own fields and more, so that a file of misses can be evaluated again."""
        ruling = self.ruling
        return {
            **self.row.fields,
            "line": self.row.line,
            "got": ruling.answer,
            "basis": ruling.basis,
            "rationale": ruling.rationale,
            "excerpts": [{"text": e.text, "url": e.document.url} for e in ruling.excerpts],
            "uncited": [passage.text for passage in ruling.uncited],
            "opinions": {opinion.role: opinion.answer for opinion in ruling.opinions},
        }


async def run_trials(
    oracle: Oracle, rows: Sequence[Row], answers: Sequence[str], at_once: int, trials: list[Trial]
) -> None:
    """Adds each trial to `trials` as it ends, so that a failure loses none."""

    async def ask(row: Row) -> None:
        started = time.perf_counter()
        if row.question is None:
            ruling = await oracle.judge(row.subject, row.name, row.description)
        else:
            ruling = await oracle.rule(row.subject, row.question, answers)
        trials.append(Trial(row, ruling, time.perf_counter() - started))
        bar.advance(task)

    with progress_bar("Asking", TimeRemainingColumn()) as bar:
        task = bar.add_task("", total=len(rows))
        await work_through(rows, ask, at_once)
