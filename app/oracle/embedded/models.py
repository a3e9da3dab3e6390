"""The three models that run on the CPU. Every call blocks, and is safe from any thread."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from app.oracle.embedded.graphs import deberta, t5
from app.oracle.embedded.graphs.builder import CHECKPOINT, EMBEDDINGS, Array
from retrieval.download import ModelError, Release, install
from retrieval.encoder import ENCODER, Network, SentenceEncoder

__all__ = ["Inference", "ModelError", "Models", "load_models"]

ARBITER_PROMPT = "Answer yes or no: {}"
MAX_QUESTION_TOKENS = 96

NLI = Release(
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    CHECKPOINT,
    deberta.build,
)
ARBITER = Release(
    "google/flan-t5-large", "0613663d0d48ea86ba8cb3d7a44f0f65dc596a2a", CHECKPOINT, t5.build
)
RELEASES = (ENCODER, NLI, ARBITER)


@dataclass(frozen=True)
class Inference:
    """How likely a premise is to prove a hypothesis, to leave it open, and to disprove it."""

    entailment: float
    neutral: float
    contradiction: float


class _BuiltNetwork(Network):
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
        second = [
            *self.vocabulary.words(hypothesis, MAX_QUESTION_TOKENS),
            self.vocabulary.mark("[SEP]"),
        ]
        first = self.vocabulary.words(premise, deberta.MAX_TOKENS - len(second) - 2)
        logits = self._logits(
            [self.vocabulary.mark("[CLS]"), *first, self.vocabulary.mark("[SEP]"), *second]
        )
        return Inference(*np.exp(logits - np.logaddexp.reduce(logits)).tolist())


class Arbiter(_BuiltNetwork):
    def lean(self, text: str, question: str) -> float:
        """The log-odds that the reply to the question, asked after the text, is yes."""
        asked = ARBITER_PROMPT.format(question)
        second = [*self.vocabulary.words(asked, MAX_QUESTION_TOKENS), self.vocabulary.mark("</s>")]
        logits = self._logits([*self.vocabulary.words(text, t5.MAX_TOKENS - len(second)), *second])
        yes, no = np.logaddexp.reduce(logits.reshape(2, -1), axis=1)
        return float(yes - no)


@dataclass(frozen=True)
class Models:
    encoder: SentenceEncoder  # finds passages by meaning
    reader: Reader  # tests a statement against them, quickly
    arbiter: Arbiter  # settles what the reader leaves in doubt, at three times the cost

    @property
    def nli(self) -> Reader:
        return self.reader

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """An inference for each (premise, hypothesis)."""
        return [self.nli.infer(*pair) for pair in pairs]


def load_models(cache_dir: Path) -> Models:
    """Downloads what the cache lacks. With a full cache, the network is not touched."""
    encoder, reader, arbiter = (install(release, cache_dir) for release in RELEASES)
    # The largest first: loading briefly takes more memory than running.
    return Models(
        arbiter=Arbiter(arbiter, t5.indexes),
        reader=Reader(reader, deberta.indexes),
        encoder=SentenceEncoder(encoder),
    )
