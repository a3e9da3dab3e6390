"""The fine-tuned model: a subject, passages and a question in; an answer and its support out."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from app.oracle.embedded.graphs import deberta
from app.oracle.embedded.graphs.builder import CHECKPOINT
from retrieval.download import Release
from retrieval.encoder import Vocabulary
from subjects.subject import Subject

ANSWERS = ("YES", "NO", "UNKNOWN")  # in the order of the model's logits
MAX_QUESTION_TOKENS = 80
MAX_NAME_TOKENS = 16
MAX_NOTE_TOKENS = 80

ADAPTER = Path(__file__).with_name("reader.safetensors")  # made by training/
READER = Release(
    "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
    "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
    CHECKPOINT,
    partial(deberta.build, adapter=ADAPTER),
    variant=hashlib.sha256(ADAPTER.read_bytes()).hexdigest()[:8],
)


@dataclass(frozen=True)
class Reading:
    chances: dict[str, float]  # of each of the `ANSWERS`
    support: dict[str, list[float]]  # for YES and NO, the chance that each note alone bears it out


class Reader(deberta.Deberta):
    def read(self, subject: Subject, notes: Sequence[str], question: str) -> Reading:
        """Notes past the model's length are not read, and get no entry in `support`."""
        tokens, spans = layout(self.vocabulary, subject, notes, question)
        logits, by_token = self.run(tokens)
        by_note = np.array([by_token[start:end].mean(axis=0) for start, end in spans])
        for_yes, for_no = (1 / (1 + np.exp(-by_note.reshape(-1, 2)))).T.tolist()
        chances = np.exp(logits[0] - np.logaddexp.reduce(logits[0])).tolist()
        return Reading(dict(zip(ANSWERS, chances, strict=True)), {"YES": for_yes, "NO": for_no})


def layout(
    vocabulary: Vocabulary, subject: Subject, notes: Sequence[str], question: str
) -> tuple[list[int], list[tuple[int, int]]]:
    """The model's input, and where each note lies in it."""
    words, end = vocabulary.words, vocabulary.mark("[SEP]")
    name = words(subject.name, MAX_NAME_TOKENS)
    kind = words(f"({subject.category.replace('_', ' ')}):", MAX_NAME_TOKENS)
    asked = [end, *name, *kind, *words(question, MAX_QUESTION_TOKENS), end]
    tokens, spans = [vocabulary.mark("[CLS]")], []
    if notes and subject.name.casefold() not in notes[0].casefold():
        tokens += [*name, *words(":", 1)]  # a description may be only "The founder of ..."
    for note in notes:
        said = words(note, MAX_NOTE_TOKENS) or words(".", 1)
        if len(tokens) + len(said) + len(asked) > deberta.MAX_TOKENS:
            break
        spans.append((len(tokens), len(tokens) + len(said)))
        tokens += said
    return tokens + asked, spans
