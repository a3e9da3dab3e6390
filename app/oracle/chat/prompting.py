"""The data that a role reads: the subject, and a question with numbered passages or a guess."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from app.oracle.chat import context
from app.oracle.chat.forms import as_data
from app.oracle.pipeline import Case
from app.oracle.rulings import MAX_EXCERPTS
from retrieval.documents import Document, Passage
from retrieval.encoder import Encoder
from retrieval.passages import lead
from retrieval.ranking import nearest, rank
from subjects.subject import Subject

PROMPT_TOKENS = 2500  # for a fresh question, over all roles
FRAME_TOKENS = 116  # of a call, for the chat template and the reply's schema
LATER_SHARE = 0.14  # of the tokens for data, kept for each call that may follow the first
CANDIDATES = 40
BY_WORDS_TOO = 3  # the first passages; further down, shared words are mostly accidents
DOSSIER_LINES = 4  # beside a fetched page
MAX_PASSAGE_BYTES = 500
MAX_NAME_BYTES = 200
MAX_TITLE_BYTES = 60
MAX_ALIASES_BYTES = 600

# Models differ in their tokens. On English this is within a tenth of their counts. Names take more.
_TOKEN = re.compile(r"[A-Z][a-z]{1,4}|[A-Za-z]{1,7}|[\"',.:{}\[\]]{1,3}|\S")


def tokens(text: str) -> int:
    return len(_TOKEN.findall(text)) + len(text.encode()) - len(text)


@dataclass(frozen=True)
class Prompt:
    """Passages are numbered from 1: the description, then the fetched ones, then the dossier's."""

    case: Case
    passages: tuple[Passage, ...]

    @property
    def data(self) -> str:
        numbered = dict(enumerate(self.passages, 1))
        data: dict[str, object] = {
            "today": self.case.today.isoformat(),
            "subject": _clip(self.case.subject.name, MAX_NAME_BYTES),
            "passages": {number: self._shown(passage) for number, passage in numbered.items()},
        }
        if fetched := [n for n, passage in numbered.items() if _is_fetched(passage.document)]:
            data["fetched"] = f"{fetched[0]}-{fetched[-1]}"  # a list would cost a passage's tokens
        if written := [n for n, passage in numbered.items() if passage.document.kind == "dossier"]:
            data["model_written"] = written
        return as_data(data | {"question": self.case.question})

    def cited(self, numbers: Iterable[int]) -> tuple[Passage, ...]:
        known = [n for n in dict.fromkeys(numbers) if 1 <= n <= len(self.passages)]
        return tuple(self.passages[number - 1] for number in known[:MAX_EXCERPTS])

    def _shown(self, passage: Passage) -> str:
        if passage.document not in self.case.documents:
            label = passage.document.title  # on a page found by search, "he" may be anyone
        else:
            label = context.heading(passage) if passage.document.is_article else ""
        return f"[{_clip(label, MAX_TITLE_BYTES)}] {passage.text}" if label else passage.text


def first_prompt(case: Case, room: int) -> Prompt:
    """The lead and the best of the subject's own pages, in `room` tokens. Blocks while it ranks.

    Fetched pages and the dossier take turns, or the dossier's short lines would outrank all else.
    """
    fetched = [page for page in case.documents if _is_fetched(page)]
    dossier = [page for page in case.documents if page.kind == "dossier"]
    leads = [lead(case.subject, page) for page in fetched if page.is_article]
    lines = _best(case, dossier, case.encoder)[: DOSSIER_LINES if fetched else None]
    in_turn = chain.from_iterable(zip_longest(_best(case, fetched, case.encoder), lines))
    return _fill(case, filter(None, chain(leads[:1], in_turn)), room, sure=1 + any(leads[:1]))


def search_prompt(case: Case, found: Sequence[Document], room: int) -> Prompt | None:
    """The best of what a search found; None if it found nothing new. Blocks while it ranks.

    It ranks by words, as the search did: encoding pages for one question would take seconds.
    """
    known = {page.snapshot for page in case.documents}
    best = _best(case, [page for page in found if page.snapshot not in known], None)
    return _fill(case, best, room) if best else None


def review_prompt(case: Case, excerpts: Sequence[Passage], room: int) -> Prompt:
    return _fill(case, excerpts, room)


def guess_data(subject: Subject, name: str, description: str) -> str:
    known = {
        "name": _clip(subject.name, MAX_NAME_BYTES),
        "aliases": _clip("; ".join(subject.aliases), MAX_ALIASES_BYTES),
        "category": _clip(subject.category, MAX_NAME_BYTES),
        "description": _clip(subject.description, 2 * MAX_PASSAGE_BYTES),
    }
    return as_data({"subject": known, "guess": {"name": name, "description": description}})


def _is_fetched(document: Document) -> bool:
    return document.kind not in ("description", "dossier")


def _best(case: Case, documents: Sequence[Document], encoder: Encoder | None) -> list[Passage]:
    ranked = rank(case.question, tuple(documents), CANDIDATES, encoder) if documents else []
    if encoder:
        ranked[BY_WORDS_TOO:] = nearest(case.question, documents, CANDIDATES, encoder)
    return [context.with_antecedent(case.subject, each) for each in ranked]


def _fill(case: Case, candidates: Iterable[Passage], room: int, sure: int = 1) -> Prompt:
    """The description and `sure` candidates, however long the question; then what fits."""
    description = case.documents[0]
    prompt = Prompt(case, (_bounded(Passage(description, 0, len(description.text))),))
    for place, passage in enumerate(map(_bounded, candidates)):
        if any(passage.text in shown.text for shown in prompt.passages):
            continue
        # A sentence may come again within a later one's context.
        kept = [each for each in prompt.passages[1:] if each.text not in passage.text]
        fetched_first = sorted([*kept, passage], key=lambda each: each.document.kind == "dossier")
        fuller = Prompt(case, (prompt.passages[0], *fetched_first))
        if place < sure or tokens(fuller.data) <= room:
            prompt = fuller
    return prompt


def _bounded(passage: Passage) -> Passage:
    """Shortens the span itself, so that an excerpt is exactly what the model read."""
    return replace(passage, end=passage.start + len(_clip(passage.text, MAX_PASSAGE_BYTES)))


def _clip(text: str, limit: int) -> str:
    """The start of a text, in whole words if it has any, that takes `limit` bytes as data."""
    clipped = text[:limit]
    while (excess := len(as_data(clipped).encode()) - limit) > 0:
        clipped = clipped[: -max(1, excess // 6)]
    return text if clipped == text else clipped.rpartition(" ")[0] or clipped
