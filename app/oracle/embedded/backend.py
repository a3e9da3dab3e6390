"""The embedded model as a back end of the pipeline."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar, TypeVarTuple

from app.oracle.embedded import answering
from app.oracle.embedded.models import NLI, RELEASES, Models
from app.oracle.embedded.reader import READER
from app.oracle.embedded.validator import judge_guess
from app.oracle.pipeline import PRACTICE, Case, Terms
from app.oracle.rulings import Opinion, Role, Ruling
from subjects.subject import Subject

METHOD = "7"  # raise it with any change that alters rulings, so that stored ones are not reused

Args = TypeVarTuple("Args")
Result = TypeVar("Result")


class EmbeddedBackend:
    def __init__(self, models: Models) -> None:
        self._models = models
        # One thread: a single inference already uses every core.
        self._worker = ThreadPoolExecutor(1, "embedded-model")
        self.models = {"oracle": f"{READER.repository}, fine-tuned", "validator": NLI.repository}
        self.prompts = {
            "method": METHOD,
            "revisions": " ".join(f"{each.repository}@{each.revision}" for each in RELEASES),
            "weights": READER.variant,
            "thresholds": f"{answering.TOSS_UP} {answering.DOUBT} {answering.SUPPORT}",
        }

    async def rule(self, case: Case) -> Ruling:
        started = time.monotonic()
        case = await case.with_pages()
        ruling = await self._run(answering.from_own_pages, case)
        if ruling.basis != "evidence" and (found := await case.search()):
            second = await self._run(answering.from_found_pages, case, found)
            ruling = second or ruling
        return self._with_opinion(ruling, "oracle", started)

    async def judge(
        self, subject: Subject, name: str, description: str, terms: Terms = PRACTICE
    ) -> Ruling:
        started = time.monotonic()
        ruling = await self._run(judge_guess, subject, name, description)
        return self._with_opinion(ruling, "validator", started)

    async def aclose(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)

    async def _run(self, work: Callable[[Models, *Args], Result], *args: *Args) -> Result:
        return await asyncio.wrap_future(self._worker.submit(work, self._models, *args))

    def _with_opinion(self, ruling: Ruling, role: Role, started: float) -> Ruling:
        said = role, self.models[role], ruling.answer, ruling.rationale
        spent = round((time.monotonic() - started) * 1000)
        return replace(ruling, opinions=(Opinion(*said, cost_usd=0.0, duration_ms=spent),))
