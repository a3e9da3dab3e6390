"""Where the sentences of a line end."""

import re
from collections.abc import Iterator

import sentencex

# A short capitalised word with no vowel is a contraction, be it on the library's list or not.
_CONTRACTION = re.compile(r"\b[B-DF-HJ-NP-TV-Z][b-df-hj-np-tv-xz]{1,3}\.\s*$")


def sentence_spans(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Spans that cover `text[start:end]`, with the white space between them."""
    line, offset = text[start:end].encode(errors="replace").decode(), start
    for sentence in sentencex.get_sentence_boundaries("en", line)[:-1]:
        if not _CONTRACTION.search(sentence["text"]):
            yield start, offset + sentence["end_index"]
            start = offset + sentence["end_index"]
    yield start, end
