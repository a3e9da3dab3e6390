"""Orders passages by how well they match a query: by words, and by meaning given an encoder."""

import logging
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retrieval.documents import Document, Kind, Passage
from retrieval.encoder import Encoder, Vectors
from retrieval.memory import EvenTime
from retrieval.passages import CACHED_DOCUMENTS, split
from subjects.text import stems

MAX_ENCODED_PASSAGES = 800  # of one document; later ones are found by their words alone
CACHED_INDEXES = 128
FUSION_OFFSET = 10  # the k of reciprocal rank fusion: lower trusts each ranking's best more

# In a hidden round, encoding a document takes as long as it would with this many passages.
_EVEN_TIMES: dict[Kind, EvenTime] = {
    "description": EvenTime(2),
    "dossier": EvenTime(40),
    "wikidata": EvenTime(100),
    "reference": EvenTime(MAX_ENCODED_PASSAGES),
    "wikipedia": EvenTime(MAX_ENCODED_PASSAGES),
    "web": EvenTime(0),  # which pages a search finds can't be foreseen
}


def rank(
    query: str, documents: Sequence[Document], limit: int, encoder: Encoder | None = None
) -> list[Passage]:
    """The best passages first. With no encoder, only those that share a word with the query."""
    passages, index = _index(tuple(documents))
    if not passages:
        return []
    fused = np.zeros(len(passages))
    if words := stems(query):
        scores = index.get_scores(words)
        fused += _votes(scores) * (scores > 0)
    if encoder is not None:
        wanted = encoder.encode([query])[0]
        scores = np.concatenate([_similarity(wanted, each, encoder) for each in documents])
        fused += _votes(scores) * np.isfinite(scores)
    return [passages[at] for at in np.argsort(-fused, kind="stable")[:limit] if fused[at] > 0]


def nearest(
    query: str, documents: Sequence[Document], limit: int, encoder: Encoder
) -> list[Passage]:
    """By meaning alone, less what all of a document's passages share: its topic."""
    scored, wanted = [], encoder.encode([query])[0]
    for document in filter(split, documents):
        vectors = _vectors(document, encoder)
        apart = vectors - vectors.mean(axis=0)
        scores = apart @ wanted / (np.linalg.norm(apart, axis=1) + 1e-6)
        scored += list(zip(scores, split(document), strict=False))
    return [passage for _, passage in sorted(scored, key=lambda pair: -pair[0])[:limit]]


def _votes(scores: NDArray[Any]) -> NDArray[Any]:
    places = np.argsort(np.argsort(-scores, kind="stable"))
    return 1 / (FUSION_OFFSET + places)


@lru_cache(CACHED_INDEXES)
def _index(documents: tuple[Document, ...]) -> tuple[list[Passage], Any]:
    """One index over all the documents, so that a word's rarity means the same in each."""
    import bm25s

    logging.getLogger("bm25s").setLevel(logging.WARNING)  # it sets itself to DEBUG on import
    passages = [passage for document in documents for passage in split(document)]
    index = bm25s.BM25()
    if passages:
        # The filler, which no query holds, keeps the vocabulary from being empty.
        index.index([stems(passage.text) or ["-"] for passage in passages], show_progress=False)
    return passages, index


def _similarity(wanted: Vectors, document: Document, encoder: Encoder) -> NDArray[Any]:
    scores = np.full(len(split(document)), -np.inf)
    if len(scores):
        scores[:MAX_ENCODED_PASSAGES] = _vectors(document, encoder) @ wanted
    return scores


@lru_cache(CACHED_DOCUMENTS)
def _vectors(document: Document, encoder: Encoder) -> Vectors:
    texts = [passage.text for passage in split(document)[:MAX_ENCODED_PASSAGES]]
    with _EVEN_TIMES[document.kind].of(len(texts), document.memory):
        return encoder.encode_afresh(texts)
