"""Finds, among the notes that were read together, those that carry the answer alone."""

from app.oracle.embedded.claims import Claim, is_denial, key_terms, predicate
from app.oracle.embedded.comparisons import converse, tells_size
from app.oracle.embedded.models import Models
from app.oracle.embedded.notes import Profile, by_nearness
from app.oracle.embedded.reading import Reading, lean
from app.oracle.rulings import MAX_EXCERPTS
from retrieval.documents import Passage

NOTES_TRIED = 3
MOST_NOTES_TRIED = 7  # while none helps
PROVES = 0.9  # entailment at which one note is enough
HELPS = 0.25  # entailment at which a note is cited beside the best one
HINTS = 0.05  # entailment below which only a note on a close topic is cited
DISPROVES = 0.9  # contradiction
SPEAKS_AGAINST = 0.5  # contradiction at which a note is never cited in support
SAME_TOPIC = 0.4  # the cosine between a note and a statement, without the subject's name
CLOSE_TOPIC = 0.45
FOLLOWS_FROM_KIND = 0.5  # the arbiter's log-odds on the description and lead alone


def proof(models: Models, reading: Reading, claim: Claim, profile: Profile) -> tuple[Passage, ...]:
    """The note that proves the statement; failing that, any that speak for it."""
    compares = converse(claim, profile.name) is not None
    notes = [note for note in reading.notes if not compares or tells_size(note.text)]
    nearest = by_nearness(models.encoder, notes, reading.statement, profile.name)
    relevant: list[tuple[float, Passage]] = []
    for tried, (note, likeness) in enumerate(nearest[:MOST_NOTES_TRIED]):
        if tried >= NOTES_TRIED and any(entailment > HELPS for entailment, _ in relevant):
            break
        inference = models.reader.infer(note.text, reading.statement)
        if inference.entailment > PROVES:
            return (note.passage,)
        on_topic = inference.entailment > HINTS or likeness > CLOSE_TOPIC
        if on_topic and inference.contradiction < SPEAKS_AGAINST:
            relevant.append((inference.entailment, note.passage))
    kind = profile.notes + profile.lead
    if not relevant and (
        compares or (reading.signs.lead_lean or lean(models, claim, kind)) > FOLLOWS_FROM_KIND
    ):
        # No sentence says that a mountain is larger than a house. What the subject is decided.
        return (reading.notes[0].passage,)
    relevant.sort(key=lambda pair: -pair[0])
    cited = relevant[:1] + [pair for pair in relevant[1:MAX_EXCERPTS] if pair[0] > HELPS]
    return tuple(dict.fromkeys(passage for _, passage in cited))


def disproof(models: Models, reading: Reading, statement: str, name: str) -> tuple[Passage, ...]:
    """The note that disproves the statement, if any.

    The reader takes almost any two unrelated sentences to contradict each other, so the note must
    be on the same topic, and either deny something or share a key term.
    """
    wanted = key_terms(predicate(statement, name))
    for note, likeness in by_nearness(models.encoder, reading.notes, statement, name)[:NOTES_TRIED]:
        if (
            likeness > SAME_TOPIC
            and (is_denial(note.text) or wanted & key_terms(note.text))
            and models.reader.infer(note.text, statement).contradiction > DISPROVES
        ):
            return (note.passage,)
    return ()
