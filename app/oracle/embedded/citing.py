"""Finds, among the notes that were read together, those that carry the answer alone."""

import re

from app.oracle.embedded.claims import key_terms, predicate
from app.oracle.embedded.models import Models
from app.oracle.embedded.notes import Note
from app.oracle.embedded.reading import Reading
from retrieval.documents import Passage

NOTES_TRIED = 3
PROVES = 0.9  # entailment at which one note is enough
HELPS = 0.25  # entailment at which a note is cited beside the best one
DISPROVES = 0.9  # contradiction
SAME_TOPIC = 0.4  # the cosine between a note and a statement, without the subject's name

_DENIAL = re.compile(r"\b(?:not|no|never|cannot)\b")


def proof(models: Models, reading: Reading, name: str) -> tuple[Passage, ...]:
    """The note that proves the statement; failing that, those that came nearest."""
    tried = []
    for note, _ in _nearest(models, reading, reading.statement, name):
        entailment = models.reader.infer(note.text, reading.statement).entailment
        if entailment > PROVES:
            return (note.passage,)
        tried.append((entailment, note.passage))
    tried.sort(key=lambda pair: -pair[0])
    cited = tried[:1] + [pair for pair in tried[1:] if pair[0] > HELPS]
    return tuple(dict.fromkeys(passage for _, passage in cited))


def disproof(models: Models, reading: Reading, statement: str, name: str) -> tuple[Passage, ...]:
    """The note that disproves the statement, if any.

    The reader takes almost any two unrelated sentences to contradict each other, so the note must
    be on the same topic, and either deny something or share a key term.
    """
    wanted = key_terms(predicate(statement, name))
    for note, likeness in _nearest(models, reading, statement, name):
        if (
            likeness > SAME_TOPIC
            and (_DENIAL.search(note.text) or wanted & key_terms(note.text))
            and models.reader.infer(note.text, statement).contradiction > DISPROVES
        ):
            return (note.passage,)
    return ()


def _nearest(
    models: Models, reading: Reading, statement: str, name: str
) -> list[tuple[Note, float]]:
    texts = [predicate(text, name) for text in (statement, *(n.text for n in reading.notes))]
    wanted, *vectors = models.encoder.encode(texts)
    pairs = zip(reading.notes, (float(vector @ wanted) for vector in vectors), strict=True)
    return sorted(pairs, key=lambda pair: -pair[1])[:NOTES_TRIED]
