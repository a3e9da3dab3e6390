"""The data that a role reads: the subject, and a question with numbered passages or a guess."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from app.oracle.chat.forms import as_data
from app.oracle.pipeline import Case
from app.oracle.rulings import MAX_EXCERPTS
from retrieval.documents import Document, Passage
from retrieval.ranking import rank
from subjects.subject import Subject

# Bytes of data in a call. Together they keep the longest path (Oracle, Oracle again after a
# search, Reviewer, Judge) within 2,500 prompt tokens.
FIRST_LOOK_BYTES = 1500
LATER_LOOK_BYTES = 900
MAX_SEARCHED_QUESTION_BYTES = 250  # a longer one leaves no room for a fourth call
MAX_PASSAGES = 6  # from fetched pages, and as many from the dossier
MAX_PASSAGE_BYTES = 500
MAX_NAME_BYTES = 200
MAX_TITLE_BYTES = 60
MAX_ALIASES_BYTES = 600


@dataclass(frozen=True)
class Prompt:
    """Passages are numbered from 1, and the first is the subject's description."""

    case: Case
    passages: tuple[Passage, ...]

    @property
    def data(self) -> str:
        numbered = dict(enumerate(self.passages, 1))
        data: dict[str, object] = {
            "subject": _clip(self.case.subject.name, MAX_NAME_BYTES),
            "passages": {number: self._shown(passage) for number, passage in numbered.items()},
        }
        if written := [n for n, passage in numbered.items() if passage.document.kind == "dossier"]:
            data["model_written"] = written
        return as_data(data | {"question": self.case.question})

    def cited(self, numbers: Iterable[int]) -> tuple[Passage, ...]:
        known = [n for n in dict.fromkeys(numbers) if 1 <= n <= len(self.passages)]
        return tuple(self.passages[number - 1] for number in known[:MAX_EXCERPTS])

    def _shown(self, passage: Passage) -> str:
        if passage.document in self.case.documents:
            return passage.text
        # On a page found by search, "he" may be anyone.
        return f"[{_clip(passage.document.title, MAX_TITLE_BYTES)}] {passage.text}"


def first_prompt(case: Case) -> Prompt:
    """The best of the subject's own pages. Blocks while it ranks.

    Fetched pages and the dossier take turns, or the dossier's short lines would outrank all else.
    """
    fetched = [page for page in case.documents if page.kind not in ("description", "dossier")]
    dossier = [page for page in case.documents if page.kind == "dossier"]
    in_turn = chain.from_iterable(zip_longest(_best(case, fetched), _best(case, dossier)))
    return _fill(case, filter(None, in_turn), FIRST_LOOK_BYTES)


def search_prompt(case: Case, found: Sequence[Document]) -> Prompt | None:
    """The best of what a search found; None if it found nothing new. Blocks while it ranks."""
    known = {page.snapshot for page in case.documents}
    best = _best(case, [page for page in found if page.snapshot not in known])
    return _fill(case, best, LATER_LOOK_BYTES) if best else None


def review_prompt(case: Case, excerpts: Sequence[Passage]) -> Prompt:
    return _fill(case, excerpts, LATER_LOOK_BYTES)


def guess_data(subject: Subject, name: str, description: str) -> str:
    known = {
        "name": _clip(subject.name, MAX_NAME_BYTES),
        "aliases": _clip("; ".join(subject.aliases), MAX_ALIASES_BYTES),
        "category": _clip(subject.category, MAX_NAME_BYTES),
        "description": _clip(subject.description, 2 * MAX_PASSAGE_BYTES),
    }
    return as_data({"subject": known, "guess": {"name": name, "description": description}})


def _best(case: Case, documents: Sequence[Document]) -> list[Passage]:
    return rank(case.question, tuple(documents), MAX_PASSAGES) if documents else []


def _fill(case: Case, candidates: Iterable[Passage], room: int) -> Prompt:
    """The description and the best candidate, however long the question; then what fits."""
    description = case.documents[0]
    prompt = Prompt(case, (_bounded(Passage(description, 0, len(description.text))),))
    for passage in map(_bounded, candidates):
        if any(passage.text == shown.text for shown in prompt.passages):
            continue
        fuller = Prompt(case, (*prompt.passages, passage))
        if len(prompt.passages) == 1 or len(fuller.data.encode()) <= room:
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
