"""The steps of a ruling that are the same whichever model reads the passages."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Protocol

from app.clock import Clock
from app.oracle.dates.comparisons import compute
from app.oracle.questions import is_yes_no
from app.oracle.rulings import NOT_A_QUESTION, Ruling
from app.oracle.spelling import WEIGHTS, is_spelling_question
from retrieval.documents import Document
from retrieval.encoder import ENCODER, Encoder
from retrieval.extraction import EXTRACTION_VERSION
from retrieval.retriever import Retriever
from subjects.subject import Subject

METHOD = "version 3"  # part of the oracle id: raise it when these steps would rule differently
NO_ENCODER = "None: passages are ranked, and spelling questions recognised, by words alone."


@dataclass(frozen=True)
class Case:
    """A question as a back end gets it."""

    subject: Subject
    question: str
    answers: Sequence[str]
    documents: tuple[Document, ...]  # the subject's own pages, its description first
    search: Callable[[], Awaitable[tuple[Document, ...]]]  # for when those pages are silent
    encoder: Encoder | None = None
    can_search: bool = True


class Backend(Protocol):
    @property
    def models(self) -> Mapping[str, str]:
        """Each role's model. With the prompts and the sources, this makes the oracle id."""

    @property
    def prompts(self) -> Mapping[str, str]:
        """Every fixed text or version that bears on rulings, by name. Public: no keys or URLs."""

    async def rule(self, case: Case) -> Ruling: ...

    async def judge(self, subject: Subject, name: str, description: str) -> Ruling: ...

    async def aclose(self) -> None: ...


class Oracle:
    """Screens a question, computes what can be computed, and asks a back end."""

    def __init__(
        self, backend: Backend, retriever: Retriever, clock: Clock, encoder: Encoder | None = None
    ) -> None:
        self._encoder = encoder
        self._backend = backend
        self._retriever = retriever
        self._clock = clock
        self.models = backend.models
        self.prompts = {
            **backend.prompts,
            "screening and dates": METHOD,
            "encoder": f"{ENCODER.repository}@{ENCODER.revision}" if encoder else NO_ENCODER,
            "spelling": f"weights {sha256(WEIGHTS.read_bytes()).hexdigest()[:12]}",
            "extraction": f"Sources are read by version {EXTRACTION_VERSION} of the extraction.",
        }
        self.judge = backend.judge
        self.aclose = backend.aclose

    async def is_spelling(self, question: str) -> bool:
        return await asyncio.to_thread(is_spelling_question, question, self._encoder)

    async def rule(self, subject: Subject, question: str, answers: Sequence[str]) -> Ruling:
        if not is_yes_no(question):
            return NOT_A_QUESTION
        own = await self._retriever.gather(subject)
        unreachable, can_search = set(own.unreachable), self._retriever.can_search

        async def search() -> tuple[Document, ...]:
            found = await self._retriever.search(subject, question)
            unreachable.update(found.unreachable)
            return found.documents

        today = self._clock().date()
        ruling = await asyncio.to_thread(compute, subject, question, own.documents, today)
        if ruling is None:
            case = Case(
                subject, question, answers, own.documents, search, self._encoder, can_search
            )
            ruling = await self._backend.rule(case)
        return replace(ruling, unreachable=tuple(sorted(unreachable)))
