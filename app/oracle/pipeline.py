"""The steps of a ruling that are the same whichever model reads the passages."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from app.clock import Clock
from app.oracle.dates.comparisons import compute
from app.oracle.questions import is_yes_no
from app.oracle.rulings import NOT_A_QUESTION, Ruling
from retrieval.documents import Document, Research
from retrieval.extraction import EXTRACTION_VERSION
from subjects.subject import Subject

METHOD = "version 1"  # part of the oracle id: raise it when these steps would rule differently


@dataclass(frozen=True)
class Case:
    """A question as a back end gets it."""

    subject: Subject
    question: str
    answers: Sequence[str]
    documents: tuple[Document, ...]  # the subject's own pages, its description first
    search: Callable[[], Awaitable[tuple[Document, ...]]]  # for when those pages are silent


class Backend(Protocol):
    @property
    def models(self) -> Mapping[str, str]: ...

    @property
    def prompts(self) -> Mapping[str, str]: ...

    async def rule(self, case: Case) -> Ruling: ...

    async def judge(self, subject: Subject, name: str, description: str) -> Ruling: ...

    async def aclose(self) -> None: ...


class Pipeline:
    """The `Oracle`: screens a question, computes what can be computed, and asks a back end."""

    def __init__(self, backend: Backend, research: Research, clock: Clock) -> None:
        self._backend = backend
        self._research = research
        self._clock = clock
        self.models = backend.models
        self.prompts = {
            **backend.prompts,
            "screening and dates": METHOD,
            "extraction": f"Sources are read by version {EXTRACTION_VERSION} of the extraction.",
        }
        self.judge = backend.judge
        self.aclose = backend.aclose

    async def rule(self, subject: Subject, question: str, answers: Sequence[str]) -> Ruling:
        if not is_yes_no(question):
            return NOT_A_QUESTION
        own = await self._research.gather(subject)
        unreachable = set(own.unreachable)

        async def search() -> tuple[Document, ...]:
            found = await self._research.search(subject, question)
            unreachable.update(found.unreachable)
            return found.documents

        today = self._clock().date()
        ruling = await asyncio.to_thread(compute, subject, question, own.documents, today)
        if ruling is None:
            case = Case(subject, question, answers, own.documents, search)
            ruling = await self._backend.rule(case)
        return replace(ruling, unreachable=tuple(sorted(unreachable)))
