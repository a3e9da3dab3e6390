"""Puts labelled rows to an oracle."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from app.evaluation.labels import Row, direction
from app.oracle.rulings import Oracle, Ruling

Grade = Literal["right", "wrong", "unknown"]


@dataclass(frozen=True)
class Trial:
    row: Row
    ruling: Ruling
    seconds: float

    @property
    def grade(self) -> Grade:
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
    oracle: Oracle,
    rows: Sequence[Row],
    answers: Sequence[str],
    concurrency: int,
    record: Callable[[Trial], None],
) -> None:
    """Records each trial as it ends, so that a failure loses none. The first failure is raised."""
    waiting = iter(rows)

    async def work() -> None:
        for row in waiting:
            started = time.perf_counter()
            if row.question is None:
                ruling = await oracle.judge(row.subject, row.name, row.description)
            else:
                ruling = await oracle.rule(row.subject, row.question, answers)
            record(Trial(row, ruling, time.perf_counter() - started))

    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(min(concurrency, len(rows))):
                workers.create_task(work())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
