"""The models that run on the CPU."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from app.oracle.embedded import graph
from app.oracle.embedded.download import TOKENIZER, ModelError, Release, install
from retrieval.ranking import Vectors

__all__ = ["Inference", "ModelError", "Models", "load_models"]

MAX_HYPOTHESIS_TOKENS = 96
MAX_ENCODED_TOKENS = 64


def _copy_encoder(source: Path, target: Path) -> None:
    shutil.copyfile(source / ENCODER.files[0], target / graph.GRAPH)


READER = Release(
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    ("config.json", "model.safetensors"),
    graph.build,
)
ENCODER = Release(
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    ("onnx/model_quantized.onnx",),
    _copy_encoder,
)


@dataclass(frozen=True)
class Inference:
    """How likely a premise is to prove a hypothesis, to leave it open, and to disprove it."""

    entailment: float
    neutral: float
    contradiction: float


class Classifier:
    def __init__(self, folder: Path) -> None:
        self._session, self._tokenizer = _open(folder)
        self._embeddings = np.load(folder / graph.EMBEDDINGS, mmap_mode="r")
        self._start, self._separator = map(self._tokenizer.token_to_id, ("[CLS]", "[SEP]"))

    def classify(self, premise: str, hypothesis: str) -> list[float]:
        """Each label's probability. What is too long loses its end."""
        second = [*_tokens(self._tokenizer, hypothesis)[:MAX_HYPOTHESIS_TOKENS], self._separator]
        first = _tokens(self._tokenizer, premise)[: graph.MAX_TOKENS - len(second) - 2]
        tokens = [self._start, *first, self._separator, *second]
        logits = self._session.run(None, graph.feed(self._embeddings[tokens]))[0][0]
        odds = np.exp(logits.astype(float) - logits.max())
        return list(map(float, odds / odds.sum()))


class SentenceEncoder:
    def __init__(self, folder: Path) -> None:
        self._session, self._tokenizer = _open(folder)
        self._start, self._separator = map(self._tokenizer.token_to_id, ("[CLS]", "[SEP]"))

    def encode(self, texts: Sequence[str]) -> Vectors:
        # One at a time: in int8, a text's vector would depend on the rest of its batch.
        return np.array([self._vector(text) for text in texts], np.float32)

    def _vector(self, text: str) -> Any:
        words = _tokens(self._tokenizer, text)[:MAX_ENCODED_TOKENS]
        tokens = np.array([[self._start, *words, self._separator]], np.int64)
        inputs = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
        }
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)


@dataclass(frozen=True)
class Models:
    """Every call blocks, and is safe from any thread."""

    reader: Classifier
    encoder: SentenceEncoder

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """An inference for each (premise, hypothesis)."""
        return [Inference(*self.reader.classify(*pair)) for pair in pairs]


def load_models(cache_dir: Path) -> Models:
    """Downloads what the cache lacks. With a full cache, the network is not touched."""
    encoder, reader = (install(release, cache_dir) for release in (ENCODER, READER))
    try:
        return Models(Classifier(reader), SentenceEncoder(encoder))
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise ModelError(
            f"cannot load the embedded model ({type(error).__name__}): "
            f"delete {reader.parent} to download it again"
        ) from error


def _open(folder: Path) -> tuple[Any, Any]:
    import onnxruntime
    from tokenizers import Tokenizer

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # failures are raised; they need not be printed too
    # Idle threads would otherwise burn the cores that the web server needs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(folder / graph.GRAPH, options, ["CPUExecutionProvider"])
    return session, Tokenizer.from_file(folder / TOKENIZER).compile()


def _tokens(tokenizer: Any, text: str) -> list[int]:
    """The text as plain words: a "[SEP]" in it is spelt out, and separates nothing."""
    encoding = tokenizer.encode(
        text.encode(errors="replace").decode().replace("[", "(").replace("]", ")"),
        add_special_tokens=False,
        padding=None,
        truncation=None,
    )
    return list(encoding.ids)
