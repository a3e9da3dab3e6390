"""The fine-tuned model, which answers questions and weighs guesses. Every call blocks."""

import hashlib
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np

from app.oracle.embedded import layout
from app.oracle.embedded.graphs import deberta
from app.oracle.embedded.graphs.builder import CHECKPOINT, Array
from app.oracle.embedded.network import Kept, Network
from app.oracle.embedded.shelf import Shelf
from retrieval.download import TOKENIZER, Release
from retrieval.encoder import Vocabulary
from retrieval.memory import EvenTime, Memory
from retrieval.runtime import loading
from subjects.subject import Subject

ANSWERS = ("YES", "NO", "UNKNOWN")  # in the order of the model's logits

KEPT_PLACES = 32  # a question of more tokens than this takes a little longer
# A character is seldom more than a token. Only text that Unicode expands many times gets this far.
MAX_TOKENS = 1400
# What the other parts of the work cost, in tokens of the context that would cost the same.
READING_OVERHEAD = 16
ASKING_OVERHEAD, NAME_TOKEN_COST = 700, 35
JUDGED_CONTEXT = 96  # tokens, which nearly every subject's names and description are within

ADAPTER = Path(__file__).with_name("reader.safetensors")  # made by training/
READER = Release(
    "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
    "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
    {
        TOKENIZER: "7aa118770f066a74530d161c7d0b994d0629cc0ff3a0df213f184192773f960a",
        CHECKPOINT: "c03cd208bf920b4fbbb182a0535859a566e8acc3477d2b536bf87b769978524b",
    },
    partial(deberta.build, adapter=ADAPTER),
    variant=hashlib.sha256(ADAPTER.read_bytes()).hexdigest()[:8],
)


class TooLong(Exception):
    """The text can't be read whole, and is never read in part."""


@dataclass(frozen=True)
class Reading:
    """Sentences past the model's length are not read, and have no entry in the lists."""

    chances: dict[str, float]  # of each of the `ANSWERS`
    alone: dict[str, list[float]]  # for YES and NO, the chance that each sentence bears it out
    jointly: list[float]  # the chance that each does so together with others


class Reader:
    def __init__(self, folder: Path) -> None:
        with loading(folder):
            self._network = Network(folder, ADAPTER)
            self.vocabulary = Vocabulary(folder / TOKENIZER)
        self._shelf = Shelf()
        self._lock = threading.Lock()
        longest_name = NAME_TOKEN_COST * 8
        self._reading_time = EvenTime(READING_OVERHEAD + layout.MAX_CONTEXT_TOKENS)
        self._asking_time = EvenTime(ASKING_OVERHEAD + longest_name + layout.MAX_CONTEXT_TOKENS)
        self._judging_time = EvenTime(3 * READING_OVERHEAD + JUDGED_CONTEXT)

    def read_kept(
        self, subject: Subject, sentences: Sequence[str], question: str, today: date, memory: Memory
    ) -> Reading:
        """For sentences that other questions will be put to: they are read once for a memory."""
        asked = _whole(layout.question(self.vocabulary, subject, question, today))
        context = layout.context(self.vocabulary, subject, sentences)
        kept = self._recalled(context, memory)
        name = NAME_TOKEN_COST * len(self.vocabulary.words(subject.name))
        with self._asking_time.of(ASKING_OVERHEAD + name + len(context.tokens), memory):
            return self._answer(kept, asked)

    def read(
        self, subject: Subject, sentences: Sequence[str], question: str, today: date
    ) -> Reading:
        """For sentences that were chosen for this question."""
        asked = _whole(layout.question(self.vocabulary, subject, question, today))
        context = layout.context(self.vocabulary, subject, sentences)
        return self._answer(self._network.keep(context, len(asked)), asked)

    def weigh(
        self, subject: Subject, name: str, description: str, memory: Memory
    ) -> dict[str, float]:
        """The chance of each verdict on a guess, given the subject's names and description."""
        guess = _whole(layout.guess(self.vocabulary, subject, name, description))
        context = layout.context(self.vocabulary, subject, [subject.description])
        with self._judging_time.of(3 * READING_OVERHEAD + len(context.tokens), memory):
            outputs = self._network.ask(self._network.keep(context, len(guess)), guess)
        return _chances(outputs.logits[len(ANSWERS) :])

    def _recalled(self, context: layout.Context, memory: Memory) -> Kept:
        with self._lock:
            kept = self._shelf.get((memory, context))
            if kept is None:
                with self._reading_time.of(READING_OVERHEAD + len(context.tokens), memory):
                    kept = self._network.keep(context, KEPT_PLACES)
                self._shelf.put((memory, context), kept)
            return kept

    def _answer(self, kept: Kept, asked: list[int]) -> Reading:
        outputs = self._network.ask(kept, asked)
        for_yes, for_no, jointly = outputs.support.T.tolist()
        chances = _chances(outputs.logits[: len(ANSWERS)])
        return Reading(chances, {"YES": for_yes, "NO": for_no}, jointly)


def _whole(tokens: list[int]) -> list[int]:
    if len(tokens) > MAX_TOKENS:
        raise TooLong
    return tokens


def _chances(logits: Array) -> dict[str, float]:
    return dict(zip(ANSWERS, np.exp(logits - np.logaddexp.reduce(logits)).tolist(), strict=True))
