"""From a question to a ruling. These calls block."""

from collections.abc import Sequence

from app.oracle.embedded.letters import check_letters
from app.oracle.embedded.models import Models
from app.oracle.embedded.notes import found_notes, page_notes, wording
from app.oracle.embedded.reader import Reading
from app.oracle.pipeline import Case
from app.oracle.rulings import MAX_EXCERPTS, Basis, Ruling
from retrieval.documents import Document, Passage
from retrieval.passages import split

# Chances that an answer is right. Below the first it is UNKNOWN; below the second, a RATHER_.
TOSS_UP = 0.52
DOUBT = 0.8
# Chances that a passage bears the answer out, alone or with others, above which it is cited.
SUPPORT = 0.8
JOINT_SUPPORT = 0.5
THRESHOLDS = (TOSS_UP, DOUBT, SUPPORT, JOINT_SUPPORT)

UNCHECKED = Ruling("UNKNOWN", "The embedded model can't check this of a name's letters.", "none")
TOO_LONG = Ruling(
    "UNKNOWN", "It is too long to be read, once its characters are spelt out.", "none"
)


def from_letters(case: Case) -> Ruling:
    name = case.subject.name
    holds = check_letters(case.question, name)
    if holds is None:
        return UNCHECKED
    passages = (passage for document in case.documents for passage in split(document))
    naming = tuple(each for each in passages if name.casefold() in each.text.casefold())[:1]
    basis: Basis = "evidence" if naming else "knowledge"
    return Ruling("YES" if holds else "NO", f"Computed from the name “{name}”.", basis, naming)


def from_what_is_at_hand(models: Models, case: Case) -> Ruling:
    """From the whole dossier, which is read once and kept; without one, from the best passages."""
    if len(case.documents) > 1 and not any(each.kind == "dossier" for each in case.documents):
        notes = page_notes(case.subject, case.question, case.documents, models.encoder)
        return _from_notes(models, case, notes)
    passages = [passage for document in case.documents for passage in split(document)]
    sentences, memory = [each.text for each in passages], case.terms.memory
    reading = models.reader.read_kept(case.subject, sentences, case.question, case.today, memory)
    return _ruling(reading, passages, case)


def from_the_rest(models: Models, case: Case, first: Ruling) -> Ruling | None:
    """From the pages beside a dossier, and whatever of a long dossier was not read."""
    read = {*first.excerpts, *first.uncited}
    description, *others = case.documents
    unread = [each for each in others if not read.issuperset(split(each))]
    if not unread:
        return None
    notes = page_notes(case.subject, case.question, [description, *unread], models.encoder)
    return _if_settled(_from_notes(models, case, notes, DOUBT), unread)


def from_found_pages(models: Models, case: Case, found: Sequence[Document]) -> Ruling | None:
    found = [document for document in found if document not in case.documents]
    notes = found_notes(case.subject, case.question, case.documents[0], found)
    return _if_settled(_from_notes(models, case, notes, DOUBT), found) if notes[1:] else None


def _if_settled(ruling: Ruling, documents: Sequence[Document]) -> Ruling | None:
    """A later reading has not seen the dossier, so it stands only on a passage that is new."""
    return ruling if any(each.document in documents for each in ruling.excerpts) else None


def _from_notes(
    models: Models, case: Case, notes: Sequence[Passage], least_chance: float = TOSS_UP
) -> Ruling:
    sentences = [wording(each) for each in notes]
    reading = models.reader.read(case.subject, sentences, case.question, case.today)
    return _ruling(reading, notes, case, least_chance)


def _ruling(
    reading: Reading, passages: Sequence[Passage], case: Case, least_chance: float = TOSS_UP
) -> Ruling:
    shown = tuple(passages[: len(reading.jointly)])
    yes, no = reading.chances["YES"], reading.chances["NO"]
    answer, chance = "YES" if yes > no else "NO", max(yes, no) / (yes + no)
    if chance < least_chance or reading.chances["UNKNOWN"] > max(yes, no):
        return Ruling("UNKNOWN", "The passages leave it open.", "none", uncited=shown)
    excerpts = _excerpts(shown, reading.alone[answer], reading.jointly) if chance >= DOUBT else ()
    basis: Basis
    if excerpts:
        basis = "evidence"
        finding = "The excerpts bear it out." if excerpts[1:] else "The excerpt bears it out."
    elif answer == "YES":
        basis, finding = "knowledge", "No passage is cited; this is the model's own judgement."
    else:
        basis, finding = "absence", "No passage is cited, and the model doesn't take it to be true."
    if chance < DOUBT and f"RATHER_{answer}" in case.answers:
        answer = f"RATHER_{answer}"
    rationale = f"{finding} Estimated chance that the answer is right: {min(chance, 0.99):.0%}."
    uncited = tuple(each for each in shown if each not in excerpts)
    return Ruling(answer, rationale, basis, excerpts, uncited)


def _excerpts(
    shown: Sequence[Passage], alone: Sequence[float], jointly: Sequence[float]
) -> tuple[Passage, ...]:
    """The best passage that is enough by itself; failing that, the few that are so together."""
    if max(alone) > SUPPORT:
        return (shown[alone.index(max(alone))],)
    parts = [each for each, chance in zip(shown, jointly, strict=True) if chance > JOINT_SUPPORT]
    return tuple(parts) if 2 <= len(parts) <= MAX_EXCERPTS else ()
