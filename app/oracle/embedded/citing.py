"""Finds, among the notes that were read together, those that carry the answer alone."""

from app.oracle.embedded.claims import Claim, predicate
from app.oracle.embedded.models import Models
from app.oracle.embedded.notes import Note
from app.oracle.embedded.reading import Reading, support
from retrieval.documents import Passage

NOTES_TRIED = 3
PROVES = 0.6  # entailment
DISPROVES = 0.9  # contradiction
SAME_TOPIC = 0.35  # the cosine between a note and a statement, without the subject's name


def proof(models: Models, reading: Reading, name: str) -> tuple[Passage, ...]:
    """The note that proves the statement; failing that, those that came nearest."""
    tried = {}
    for note, _ in _nearest(models, reading, reading.statement, name):
        inference = models.reader.infer(note.text, reading.statement)
        if inference.entailment > PROVES:
            return (note.passage,)
        tried[note.passage] = support(inference)
    best, *others = sorted(tried, key=lambda passage: -tried[passage]) or [None]
    return () if best is None else (best, *(each for each in others if each and tried[each] > 0))


def disproof(models: Models, reading: Reading, claim: Claim, name: str) -> tuple[Passage, ...]:
    """The note that disproves the whole claim, if any.

    The reader takes almost any two unrelated sentences to contradict each other, so the note must
    also be on the claim's topic.
    """
    whole = claim.statements[0]
    for note, likeness in _nearest(models, reading, whole, name):
        if (
            likeness > SAME_TOPIC
            and models.reader.infer(note.text, whole).contradiction > DISPROVES
        ):
            return (note.passage,)
    return ()


def _nearest(
    models: Models, reading: Reading, statement: str, name: str
) -> list[tuple[Note, float]]:
    texts = [predicate(text, name) for text in (statement, *(n.text for n in reading.notes))]
    wanted, *vectors = models.encoder.encode(texts)
    likeness = [float(vector @ wanted) for vector in vectors]
    return sorted(zip(reading.notes, likeness, strict=True), key=lambda pair: -pair[1])[
        :NOTES_TRIED
    ]
