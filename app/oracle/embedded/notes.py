"""Chooses the passages of articles and other pages that the reader is shown."""

import re
from collections.abc import Iterable, Sequence

from retrieval.documents import Document, Passage
from retrieval.encoder import Encoder
from retrieval.passages import lead, split
from retrieval.ranking import rank
from subjects.subject import Subject

ARTICLE_WORDS = 65  # they are read afresh for each question, so the reader's time grows with them
CANDIDATES = 30
SHORT_PASSAGE = 120  # code points; a longer one is read without its brackets, but for their years

_BRACKETS = re.compile(r" ?\([^()]*?([^();]*\d{3}[^();]*)?\)")
_FULL_STOP = re.compile(r"[.!?][\"”’')]?(?:\[\w+\])*$")
_LABELLED = re.compile(r"[^:]{1,40}: ")


def page_notes(
    subject: Subject, question: str, documents: Sequence[Document], encoder: Encoder
) -> list[Passage]:
    """The description, an article's lead, and the best passages."""
    articles = [each for each in documents if each.is_article]
    leads = filter(None, (lead(subject, each) for each in articles[:1]))
    ranked = rank(question, documents, CANDIDATES, encoder)
    return _fill([*split(documents[0])[:1], *leads], ranked, ARTICLE_WORDS)


def found_notes(
    subject: Subject, question: str, description: Document, found: Sequence[Document]
) -> list[Passage]:
    """The description, and the best of other pages. Those may be about anyone, so must name it."""
    names = "|".join(map(re.escape, subject.names))
    surname = subject.name.rpartition(" ")[2]
    if surname.istitle():
        # Alone, where no other name stands before it.
        names += rf"|(?-i:(?:^|(?<=, )|\b[a-z]+ ){re.escape(surname)})"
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
