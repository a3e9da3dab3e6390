"""Cuts a document into sentences, each an exact span of its text."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

import sentencex

from retrieval.documents import Document, Passage
from subjects.subject import Subject
from subjects.text import words

MAX_PASSAGE_LENGTH = 500  # code points
MAX_PASSAGES = 5000  # of one document; the longest encyclopedia articles have about 1,500
CACHED_DOCUMENTS = 256
LEAD_SEARCH = 80  # passages, since an infobox may come first

# A short capitalised word with no vowel is a contraction, be it on the library's list or not.
_CONTRACTION = re.compile(r"\b[B-DF-HJ-NP-TV-Z][b-df-hj-np-tv-xz]{1,3}\.\s*$")
_FULL_STOP = re.compile(r"[.!?][\"”’')]?$")
_LABELLED = re.compile(r"[^:(]{1,40}: ")  # a row of a table or an infobox


def split(document: Document) -> tuple[Passage, ...]:
    """The document's sentences, in order. None spans two lines or has white space at an end."""
    return tuple(Passage(document, start, end) for start, end in _spans(document))


def lead(subject: Subject, article: Document) -> Passage | None:
    """The first whole sentence that names the subject, if it is near the top."""
    for passage in split(article)[:LEAD_SEARCH]:
        is_sentence = _FULL_STOP.search(passage.text) and not _LABELLED.match(passage.text)
        if is_sentence and mentions(subject, passage):
            return passage
    return None


def mentions(subject: Subject, passage: Passage) -> bool:
    """Does it hold the last word of one of the subject's names, such as a surname?"""
    last_words = {word for name in subject.names for word in words(name)[-1:]}
    return not last_words.isdisjoint(words(passage.text))


@lru_cache(CACHED_DOCUMENTS)
def _spans(document: Document) -> tuple[tuple[int, int], ...]:
    text = document.text
    lines = re.finditer(r"[^\r\n]+", text)
    sentences = (each for line in lines for each in _sentences(text, *line.span()))
    spans = (span for each in sentences for span in _pieces(text, *each))
    return tuple(islice(spans, MAX_PASSAGES))


def _sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Spans that cover `text[start:end]`, with the white space between them."""
    line, offset = text[start:end].encode(errors="replace").decode(), start
    for sentence in sentencex.get_sentence_boundaries("en", line)[:-1]:
        if not _CONTRACTION.search(sentence["text"]):
            yield start, offset + sentence["end_index"]
            start = offset + sentence["end_index"]
    yield start, end


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Trims a sentence, and cuts one that is too long at a clause, or failing that a word."""
    while start < end:
        cut = min(end, start + MAX_PASSAGE_LENGTH)
        if cut < end:
            half = start + MAX_PASSAGE_LENGTH // 2
            breaks = (text.rfind(mark, half, cut) for mark in ("; ", ", ", " "))
            cut = next((at + 1 for at in breaks if at >= 0), cut)
        piece = text[start:cut]
        if piece.strip():
            yield cut - len(piece.lstrip()), start + len(piece.rstrip())
        start = cut
