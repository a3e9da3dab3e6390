"""Cuts a document into sentences, each an exact span of its text."""

import re
from collections.abc import Iterator
from functools import lru_cache

from retrieval.documents import Document, Passage
from retrieval.sentences import sentence_spans

MAX_PASSAGE_LENGTH = 500  # code points
MAX_PASSAGES = 5000  # of one document; the longest encyclopedia articles have about 1,500
CACHED_DOCUMENTS = 128


def split(document: Document) -> tuple[Passage, ...]:
    """The document's sentences, in order. None spans two lines or has white space at an end."""
    return tuple(Passage(document, start, end) for start, end in _spans(document.text))


@lru_cache(CACHED_DOCUMENTS)
def _spans(text: str) -> tuple[tuple[int, int], ...]:
    spans = []
    for line in re.finditer(r"[^\r\n]+", text):
        for sentence in sentence_spans(text, *line.span()):
            for span in _pieces(text, *sentence):
                spans.append(span)
                if len(spans) == MAX_PASSAGES:
                    return tuple(spans)
    return tuple(spans)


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
