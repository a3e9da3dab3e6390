"""The small model that turns a text into a vector. Calls block, and are safe from any thread."""

import shutil
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from retrieval.download import GRAPH, TOKENIZER, Release, install
from retrieval.runtime import loading, open_graph

MAX_ENCODED_TOKENS = 64
CACHED_VECTORS = 2048

Vectors = NDArray[np.float32]

_PUBLISHED_GRAPH = "onnx/model_quantized.onnx"
_MARKUP = str.maketrans("[]<>", "()()")


def _copy_graph(source: Path, target: Path) -> None:
    shutil.copyfile(source / _PUBLISHED_GRAPH, target / GRAPH)


ENCODER = Release(
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    {
        TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
        _PUBLISHED_GRAPH: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    },
    _copy_graph,
)


class Vocabulary:
    def __init__(self, file: Path) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(file).compile()

    def words(self, text: str, limit: int | None = None) -> list[int]:
        """A text's tokens, or its first ones. A "[SEP]" in it is mere words."""
        plain = text.encode(errors="replace").decode().translate(_MARKUP)
        encoding = self._tokenizer.encode(
            plain, add_special_tokens=False, padding=None, truncation=None
        )
        return list(encoding.ids)[:limit]

    def mark(self, name: str) -> int:
        token = self._tokenizer.token_to_id(name)
        assert token is not None
        return token


class Encoder:
    def __init__(self, folder: Path) -> None:
        with loading(folder):
            self._session = open_graph(folder / GRAPH)
            self.vocabulary = Vocabulary(folder / TOKENIZER)
        # The steps of one ruling encode the same question again and again.
        self._recent_vector = lru_cache(CACHED_VECTORS)(self._vector)

    def encode(self, texts: Sequence[str]) -> Vectors:
        """A unit vector for each text."""
        # One at a time: in int8, a text's vector would depend on the rest of its batch.
        return np.array([self._recent_vector(text) for text in texts], np.float32)

    def encode_afresh(self, texts: Sequence[str]) -> Vectors:
        """For a subject's texts, which must not be found warm by another round."""
        return np.array([self._vector(text) for text in texts], np.float32)

    def _vector(self, text: str) -> Vectors:
        words, mark = self.vocabulary.words(text, MAX_ENCODED_TOKENS), self.vocabulary.mark
        tokens = np.array([[mark("[CLS]"), *words, mark("[SEP]")]], np.int64)
        inputs = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
        }
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean))


@cache
def load_encoder(cache_dir: Path) -> Encoder:
    """Downloads it if the cache lacks it, or raises `ModelError`."""
    return Encoder(install(ENCODER, cache_dir))
