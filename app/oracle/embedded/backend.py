"""The embedded model as a back end of the pipeline."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from app.oracle.embedded.models import READER, Models
from app.oracle.pipeline import Case
from app.oracle.rulings import Opinion, Ruling
from retrieval.ranking import rank
from subjects.subject import Subject


class EmbeddedBackend:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._worker = ThreadPoolExecutor(1, "embedded-model")
        self.models = {"oracle": READER.repository, "validator": READER.repository}
        self.prompts = {"method": "0"}

    async def rule(self, case: Case) -> Ruling:
        started = time.monotonic()
        ruling = await self._run(lambda: self._read(case))
        spent = round((time.monotonic() - started) * 1000)
        opinion = Opinion(
            "oracle", READER.repository, ruling.answer, cost_usd=0.0, duration_ms=spent
        )
        return replace(ruling, opinions=(opinion,))

    async def judge(self, subject: Subject, name: str, description: str) -> Ruling:
        from app.oracle.embedded.validator import judge_guess

        return await self._run(lambda: judge_guess(self._models, subject, name, description))

    async def aclose(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)

    async def _run(self, work: Callable[[], Ruling]) -> Ruling:
        return await asyncio.get_running_loop().run_in_executor(self._worker, work)

    def _read(self, case: Case) -> Ruling:
        passages = tuple(rank(case.question, case.documents, 3, self._models.encoder))
        premise = " ".join([case.subject.description, *(passage.text for passage in passages)])
        (inference,) = self._models.infer([(premise, case.question)])
        if inference.neutral > 0.5:
            return Ruling("NO", "Nothing supports the claim.", "absence", uncited=passages)
        answer = "YES" if inference.entailment > inference.contradiction else "NO"
        return Ruling(answer, "The passages settle it.", "evidence", passages)
