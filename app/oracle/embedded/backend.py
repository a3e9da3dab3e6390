"""The embedded model as a back end of the pipeline."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar, TypeVarTuple

from app.oracle.embedded import answering, judging
from app.oracle.embedded.models import RELEASES, Models
from app.oracle.embedded.reader import READER, TooLong
from app.oracle.pipeline import PRACTICE, Case, Terms
from app.oracle.rulings import Opinion, Role, Ruling
from subjects.subject import Subject

METHOD = "8"  # raise it with any change that alters rulings, so that stored ones are not reused

Args = TypeVarTuple("Args")
Result = TypeVar("Result")


class EmbeddedBackend:
    def __init__(self, models: Models) -> None:
        self._models = models
        # One thread: a single inference already uses every core.
        self._worker = ThreadPoolExecutor(1, "embedded-model")
        self.models = dict.fromkeys(("oracle", "validator"), f"{READER.repository}, fine-tuned")
        self.prompts = {
            "method": METHOD,
            "revisions": " ".join(f"{each.repository}@{each.revision}" for each in RELEASES),
            "weights": READER.variant,
            "thresholds": " ".join(map(str, answering.THRESHOLDS + judging.THRESHOLDS)),
        }

    async def rule(self, case: Case) -> Ruling:
        started = time.monotonic()
        try:
            ruling = answering.from_letters(case) if case.is_spelling else await self._read(case)
        except TooLong:
            ruling = answering.TOO_LONG
        return self._with_opinion(ruling, "oracle", started)

    async def judge(
        self, subject: Subject, name: str, description: str, terms: Terms = PRACTICE
    ) -> Ruling:
        started = time.monotonic()
        ruling = await self._run(judging.judge_guess, subject, name, description, terms)
        return self._with_opinion(ruling, "validator", started)

    async def aclose(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)

    async def _read(self, case: Case) -> Ruling:
        """Each further source is waited for only while there is nothing to cite."""
        first = await self._run(answering.from_what_is_at_hand, case)
        if first.excerpts:
            return first
        if any(each.kind == "dossier" for each in case.documents):
            case = await case.with_pages()
            if second := await self._run(answering.from_the_rest, case, first):
                return second
        if found := await case.search():
            return await self._run(answering.from_found_pages, case, found) or first
        return first

    async def _run(self, work: Callable[[Models, *Args], Result], *args: *Args) -> Result:
        return await asyncio.wrap_future(self._worker.submit(work, self._models, *args))

    def _with_opinion(self, ruling: Ruling, role: Role, started: float) -> Ruling:
        said = role, self.models[role], ruling.answer, ruling.rationale
        spent = round((time.monotonic() - started) * 1000)
        return replace(ruling, opinions=(Opinion(*said, cost_usd=0.0, duration_ms=spent),))
