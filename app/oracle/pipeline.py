"""The steps of a ruling that are the same whichever model reads the passages."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from hashlib import sha256
from typing import Protocol

from app.clock import Clock
from app.oracle.dates.comparisons import compute
from app.oracle.rulings import NOT_A_QUESTION, Meter, Ruling
from app.oracle.screening import WEIGHTS, is_spelling_question, is_yes_no
from retrieval.documents import Document, Findings
from retrieval.encoder import ENCODER, Encoder
from retrieval.extraction import EXTRACTION_VERSION
from retrieval.memory import SHARED, Memory
from retrieval.retriever import Retriever
from subjects.subject import Subject

METHOD = "version 4"  # part of the oracle id: raise it when these steps would rule differently
NO_ENCODER = "None: passages are ranked, and questions screened, by words alone."


Documents = tuple[Document, ...]


async def _no_documents() -> Documents:
    return ()


@dataclass(frozen=True)
class Terms:
    """What the round that asks allows a ruling. These defaults are those of practice."""

    memory: Memory = SHARED
    # On a board, loads the pages that were gathered for the subject. None reads the live web.
    gathered: Callable[[], Awaitable[Findings]] | None = None
    meter: Meter | None = None
    board: Sequence[Subject] = ()  # the subjects of the round's board: one guess wins for only one


PRACTICE = Terms()


@dataclass(frozen=True)
class Case:
    """A question as a back end gets it."""

    subject: Subject
    question: str
    answers: Sequence[str]
    documents: Documents  # the description; then the dossier or, without one, the subject's pages
    search: Callable[[], Awaitable[Documents]]  # for when its own pages are silent too
    encoder: Encoder | None = None
    can_search: bool = True
    pages: Callable[[], Awaitable[Documents]] = _no_documents  # its own, beside a dossier
    terms: Terms = PRACTICE
    today: date = field(default_factory=date.today)
    is_spelling: bool = False  # so never where spelling is barred

    async def with_pages(self) -> "Case":
        """May wait for the web, so a back end asks only once it needs more than the dossier."""
        return replace(self, documents=self.documents + await self.pages(), pages=_no_documents)


class Backend(Protocol):
    @property
    def models(self) -> Mapping[str, str]:
        """Each role's model. With the prompts and the sources, this makes the oracle id."""

    @property
    def prompts(self) -> Mapping[str, str]:
        """Every fixed text or version that bears on rulings, by name. Public: no keys or URLs."""

    async def rule(self, case: Case) -> Ruling: ...

    async def judge(
        self, subject: Subject, name: str, description: str, terms: Terms = PRACTICE
    ) -> Ruling: ...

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
            "screening": f"weights {sha256(WEIGHTS.read_bytes()).hexdigest()[:12]}",
            "extraction": f"Sources are read by version {EXTRACTION_VERSION} of the extraction.",
        }
        self.judge = backend.judge
        self.aclose = backend.aclose

    async def is_spelling(self, question: str) -> bool:
        return await asyncio.to_thread(is_spelling_question, question, self._encoder)

    async def rule(
        self, subject: Subject, question: str, answers: Sequence[str], terms: Terms = PRACTICE
    ) -> Ruling:
        if not await asyncio.to_thread(is_yes_no, question, self._encoder):
            return NOT_A_QUESTION
        retriever, unreachable = self._retriever, set[str]()
        missing: dict[str, str] = {}

        def noting_failures(findings: Findings) -> Documents:
            unreachable.update(findings.unreachable)
            missing.update(findings.missing)
            return tuple(replace(each, memory=terms.memory) for each in findings.documents)

        async def pages() -> Documents:
            if terms.gathered:
                return noting_failures(await terms.gathered())
            return noting_failures(await retriever.own_pages(subject))

        async def search() -> Documents:
            if terms.gathered:
                return noting_failures(await retriever.search_afresh(subject, question))
            # A source that still owes the subject's own page is asked for nothing else.
            return noting_failures(await retriever.search(subject, question, skip=unreachable))

        can_search = bool(retriever.engines) if terms.gathered else retriever.can_search
        shipped = noting_failures(Findings(retriever.shipped(subject)))
        case = Case(
            subject,
            question,
            answers,
            shipped,
            search,
            self._encoder,
            can_search,
            pages,
            terms,
            self._clock().date(),
            await self.is_spelling(question),
        )
        if not any(each.kind == "dossier" for each in shipped):
            case = await case.with_pages()
        ruling = await asyncio.to_thread(compute, subject, question, case.documents, case.today)
        ruling = ruling or await self._backend.rule(case)
        return replace(ruling, unreachable=tuple(sorted(unreachable)), missing=missing)
