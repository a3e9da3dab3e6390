"""The three models that run on the CPU. Every call blocks, and is safe from any thread."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from app.oracle.embedded.graphs import deberta
from app.oracle.embedded.graphs.builder import CHECKPOINT
from app.oracle.embedded.reader import READER, Reader
from retrieval.download import ModelError, Release, install
from retrieval.encoder import ENCODER, Encoder

__all__ = ["NLI", "RELEASES", "Inference", "ModelError", "Models", "load_models"]

MAX_HYPOTHESIS_TOKENS = 96
NAME_BIAS = 2  # headlines capitalise common words too

NLI = Release(
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    CHECKPOINT,
    deberta.build,
)
RELEASES = (ENCODER, NLI, READER)


@dataclass(frozen=True)
class Inference:
    """How likely a premise is to prove a hypothesis, to leave it open, and to disprove it."""

    entailment: float
    neutral: float
    contradiction: float


class InferenceModel(deberta.Deberta):
    def infer(self, premise: str, hypothesis: str) -> Inference:
        words, mark = self.vocabulary.words, self.vocabulary.mark
        second = [*words(hypothesis, MAX_HYPOTHESIS_TOKENS), mark("[SEP]")]
        first = words(premise, deberta.MAX_TOKENS - len(second) - 2)
        logits = self.run([mark("[CLS]"), *first, mark("[SEP]"), *second])[0][0]
        return Inference(*np.exp(logits - np.logaddexp.reduce(logits)).tolist())

    def is_word(self, word: str) -> bool:
        return len(word) > 1 and min(self._rarity(word), self._rarity(word.title())) < np.inf

    def is_common(self, word: str) -> bool:
        """Whether it is usual in lower case, as "duck" is and "donald" is not."""
        return self._rarity(word) < NAME_BIAS * self._rarity(word.title())

    def _rarity(self, word: str) -> float:
        """Its vocabulary has 100,000 whole words, the commonest first. A slip is in pieces."""
        tokens = self.vocabulary.words(word, 2)
        return tokens[0] if len(tokens) == 1 else np.inf


@dataclass(frozen=True)
class Models:
    encoder: Encoder  # finds passages by meaning
    nli: InferenceModel  # tests statements, for judging guesses
    reader: Reader  # answers questions


def load_models(cache_dir: Path) -> Models:
    """Downloads what the cache lacks. With a full cache, the network is not touched."""
    encoder, nli, reader = (install(release, cache_dir) for release in RELEASES)
    # The largest first: loading briefly takes more memory than running.
    return Models(reader=Reader(reader), nli=InferenceModel(nli), encoder=Encoder(encoder))
