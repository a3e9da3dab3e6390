"""The embedded model as a back end of the pipeline."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

from app.oracle.embedded import answering
from app.oracle.embedded.models import NLI, RELEASES, Models
from app.oracle.embedded.reader import READER
from app.oracle.embedded.validator import judge_guess
from app.oracle.pipeline import Case
from app.oracle.rulings import Opinion, Ruling
from subjects.subject import Subject

METHOD = "6"  # raise it with any change that alters rulings, so that stored ones are not reused
ORACLE_MODEL = f"{READER.repository}, fine-tuned"

T = TypeVar("T")


class EmbeddedBackend:
    def __init__(self, models: Models) -> None:
        self._models = models
        # One thread: a single inference already uses every core.
        self._worker = ThreadPoolExecutor(1, "embedded-model")
        self.models = {"oracle": ORACLE_MODEL, "validator": NLI.repository}
        self.prompts = {
            "method": METHOD,
            "revisions": " ".join(f"{each.repository}@{each.revision}" for each in RELEASES),
            "weights": READER.variant,
            "thresholds": f"{answering.TOSS_UP} {answering.DOUBT} {answering.SUPPORT}",
        }

    async def rule(self, case: Case) -> Ruling:
        started = time.monotonic()
        ruling = await self._run(lambda: answering.from_own_pages(self._models, case))
        if ruling.basis != "evidence" and (found := await case.search()):
            second = await self._run(lambda: answering.from_found_pages(self._models, case, found))
            ruling = second or ruling
        opinion = Opinion(
            "oracle",
            ORACLE_MODEL,
            ruling.answer,
            ruling.rationale,
            cost_usd=0.0,
            duration_ms=round((time.monotonic() - started) * 1000),
        )
        return replace(ruling, opinions=(opinion,))

    async def judge(self, subject: Subject, name: str, description: str) -> Ruling:
        return await self._run(lambda: judge_guess(self._models, subject, name, description))

    async def aclose(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)

    async def _run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._worker, work)
