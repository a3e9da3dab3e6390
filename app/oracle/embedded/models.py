"""The three models that run on the CPU. Every call blocks, and is safe from any thread."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from app.oracle.embedded.download import TOKENIZER, ModelError, Release, install
from app.oracle.embedded.graphs import deberta, t5
from app.oracle.embedded.graphs.builder import CHECKPOINT, EMBEDDINGS, GRAPH, Array
from retrieval.ranking import Vectors

__all__ = ["Inference", "ModelError", "Models", "load_models"]

ARBITER_PROMPT = "Answer yes or no: {}"
MAX_QUESTION_TOKENS = 96
MAX_ENCODED_TOKENS = 64
CACHED_VECTORS = 2048

_MARKUP = str.maketrans("[]<>", "()()")


def _copy_encoder(source: Path, target: Path) -> None:
    shutil.copyfile(source / ENCODER.weights, target / GRAPH)


ENCODER = Release(
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    "onnx/model_quantized.onnx",
    _copy_encoder,
)
READER = Release(
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    CHECKPOINT,
    deberta.build,
)
ARBITER = Release(
    "google/flan-t5-large", "0613663d0d48ea86ba8cb3d7a44f0f65dc596a2a", CHECKPOINT, t5.build
)
RELEASES = (ENCODER, READER, ARBITER)


@dataclass(frozen=True)
class Inference:
    """How likely a premise is to prove a hypothesis, to leave it open, and to disprove it."""

    entailment: float
    neutral: float
    contradiction: float


class _Network:
    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # failures are raised; they need not be printed too
        # Between inferences, idle threads would otherwise burn the cores that the server needs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(
            folder / GRAPH, options, ["CPUExecutionProvider"]
        )
        self._tokenizer = Tokenizer.from_file(folder / TOKENIZER).compile()

    def _words(self, text: str, limit: int) -> list[int]:
        """The first tokens of a text. A "[SEP]" or "</s>" in it is mere words."""
        plain = text.encode(errors="replace").decode().translate(_MARKUP)
        encoding = self._tokenizer.encode(
            plain, add_special_tokens=False, padding=None, truncation=None
        )
        return list(encoding.ids)[:limit]

    def _mark(self, name: str) -> int:
        token = self._tokenizer.token_to_id(name)
        assert token is not None
        return token


class SentenceEncoder(_Network):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        # The steps of one ruling compare the same notes again and again.
        self._recent_vector = lru_cache(CACHED_VECTORS)(self._vector)

    def encode(self, texts: Sequence[str]) -> Vectors:
        # One at a time: in int8, a text's vector would depend on the rest of its batch.
        return np.array([self._recent_vector(text) for text in texts], np.float32)

    def _vector(self, text: str) -> Array:
        words = self._words(text, MAX_ENCODED_TOKENS)
        tokens = np.array([[self._mark("[CLS]"), *words, self._mark("[SEP]")]], np.int64)
        inputs = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
        }
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean))


class _BuiltNetwork(_Network):
    """One whose graph comes from `graphs`."""

    def __init__(self, folder: Path, indexes: Callable[[int], dict[str, Array]]) -> None:
        super().__init__(folder)
        self._embeddings = np.load(folder / EMBEDDINGS, mmap_mode="r")
        self._indexes = indexes

    def _logits(self, tokens: list[int]) -> Array:
        embedded = self._embeddings[tokens].astype(np.float32)
        outputs = self._session.run(None, {"embedded": embedded, **self._indexes(len(tokens))})
        return np.asarray(outputs[0][0], float)


class Reader(_BuiltNetwork):
    def infer(self, premise: str, hypothesis: str) -> Inference:
        second = [*self._words(hypothesis, MAX_QUESTION_TOKENS), self._mark("[SEP]")]
        first = self._words(premise, deberta.MAX_TOKENS - len(second) - 2)
        logits = self._logits([self._mark("[CLS]"), *first, self._mark("[SEP]"), *second])
        return Inference(*np.exp(logits - np.logaddexp.reduce(logits)).tolist())


class Arbiter(_BuiltNetwork):
    def lean(self, text: str, question: str) -> float:
        """The log-odds that the reply to the question, asked after the text, is yes."""
        asked = ARBITER_PROMPT.format(question)
        second = [*self._words(asked, MAX_QUESTION_TOKENS), self._mark("</s>")]
        logits = self._logits([*self._words(text, t5.MAX_TOKENS - len(second)), *second])
        yes, no = np.logaddexp.reduce(logits.reshape(2, -1), axis=1)
        return float(yes - no)


@dataclass(frozen=True)
class Models:
    encoder: SentenceEncoder  # finds passages by meaning
    reader: Reader  # tests a statement against them, quickly
    arbiter: Arbiter  # settles what the reader leaves in doubt, at three times the cost

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """An inference for each (premise, hypothesis)."""
        return [self.reader.infer(*pair) for pair in pairs]


def load_models(cache_dir: Path) -> Models:
    """Downloads what the cache lacks. With a full cache, the network is not touched."""
    encoder, reader, arbiter = (install(release, cache_dir) for release in RELEASES)
    try:
        # The largest first: loading briefly takes more memory than running.
        return Models(
            arbiter=Arbiter(arbiter, t5.indexes),
            reader=Reader(reader, deberta.indexes),
            encoder=SentenceEncoder(encoder),
        )
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise ModelError(
            f"cannot load the embedded model ({type(error).__name__}): "
            f"delete {reader.parent} to download it again"
        ) from error
