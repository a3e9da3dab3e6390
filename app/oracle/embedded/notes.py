"""Chooses the passages that the reader is shown. Training chooses them by the same code."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from app.oracle.categories import is_real_person
from retrieval.documents import Document, Passage
from retrieval.encoder import Encoder
from retrieval.passages import CACHED_DOCUMENTS, split
from retrieval.ranking import rank
from subjects.subject import Subject

# The reader's time grows with what it reads, and a dossier says as much in fewer words.
DOSSIER_WORDS = 36
ARTICLE_WORDS = 65
CANDIDATES = 30
LEAD_SEARCH = 5  # the sentences at the top of an article among which its lead is sought
SHORT_PASSAGE = 120  # code points; a longer one is read without its brackets, but for their years

_BRACKETS = re.compile(r" ?\([^()]*?([^();]*\d{3}[^();]*)?\)")
_FULL_STOP = re.compile(r"[.!?][\"”’')]?(?:\[\w+\])*$")
_LABELLED = re.compile(r"[^:]{1,40}: ")


def own_notes(
    subject: Subject, question: str, documents: Sequence[Document], encoder: Encoder
) -> list[Passage]:
    """The description, an article's lead if there is no dossier, and the best passages."""
    opening = list(split(documents[0])[:1])
    ranked = rank(question, documents, CANDIDATES, encoder)
    if any(each.kind == "dossier" for each in documents):
        return _fill(opening, ranked, DOSSIER_WORDS)
    return _fill([*opening, *_lead(subject, tuple(documents))], ranked, ARTICLE_WORDS)


def found_notes(
    subject: Subject, question: str, description: Document, found: Sequence[Document]
) -> list[Passage]:
    """The description, and the best of other pages. Those may be about anyone, so must name it."""
    names = "|".join(map(re.escape, subject.names))
    if is_real_person(subject):
        # A surname alone, where no other first name stands before it.
        surname = re.escape(subject.name.rpartition(" ")[2])
        names += rf"|(?-i:(?:^|(?<=, )|\b[a-z]+ ){surname})"
    named = re.compile(rf"(?<!\w)(?:{names})s?(?!\w)", re.I)
    ranked = rank(f"{subject.name} {question}", found, CANDIDATES)
    naming = (each for each in ranked if named.search(each.text))
    return _fill(split(description)[:1], naming, ARTICLE_WORDS)


def wording(passage: Passage) -> str:
    """The passage as the reader sees it."""
    if len(passage.text) <= SHORT_PASSAGE or passage.document.kind in ("description", "dossier"):
        return passage.text
    return _BRACKETS.sub(lambda aside: f" ({aside[1].strip()})" if aside[1] else "", passage.text)


def _fill(opening: Sequence[Passage], ranked: Iterable[Passage], words: int) -> list[Passage]:
    notes = {each.text: each for each in opening}
    for passage in filter(_states_something, ranked):
        if words > 0 and passage.text not in notes:
            notes[passage.text] = passage
            words -= len(wording(passage).split())
    return list(notes.values())


def _states_something(passage: Passage) -> bool:
    """Headings, captions and lists of titles don't. Nor does a description's "The subject is"."""
    text, document = passage.text, passage.document
    if document.kind == "description":
        return not text.startswith("The subject is")
    cut_short = document.text[passage.end : passage.end + 1] == " "
    return bool(
        document.kind == "dossier" or cut_short or _FULL_STOP.search(text) or _LABELLED.match(text)
    )


@lru_cache(CACHED_DOCUMENTS)
def _lead(subject: Subject, documents: tuple[Document, ...]) -> list[Passage]:
    """The first sentence of the first article to name the subject, if it is near the top."""
    articles = [each for each in documents if each.is_article]
    prose = [
        each
        for article in articles[:1]
        for each in split(article)
        if _FULL_STOP.search(each.text) and not _LABELLED.match(each.text)
    ]
    words = [name.rpartition(" ")[2].casefold() for name in subject.names]
    naming = [each for each in prose[:LEAD_SEARCH] if any(w in each.text.casefold() for w in words)]
    return naming[:1]
