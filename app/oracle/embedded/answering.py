"""From a question to a ruling. These calls block."""

from collections.abc import Sequence

from app.oracle.embedded.letters import check_letters, is_about_letters
from app.oracle.embedded.models import Models
from app.oracle.embedded.notes import found_notes, own_notes, wording
from app.oracle.pipeline import Case
from app.oracle.rulings import Basis, Ruling
from retrieval.documents import Document, Passage
from retrieval.passages import split

# Chances that an answer is right. Below the first it is UNKNOWN; below the second, a RATHER_.
TOSS_UP = 0.55
DOUBT = 0.8
SUPPORT = 0.8  # the chance that a passage alone bears the answer out, above which it is cited


def from_own_pages(models: Models, case: Case) -> Ruling:
    if (holds := check_letters(case.question, case.subject.name)) is not None:
        return _spelt(case, "YES" if holds else "NO")
    if is_about_letters(case.question, models.encoder):
        return Ruling("UNKNOWN", "The embedded model can't check this of a name's letters.", "none")
    notes = own_notes(case.subject, case.question, case.documents, models.encoder)
    return _read(models, case, notes, TOSS_UP)


def from_found_pages(models: Models, case: Case, found: tuple[Document, ...]) -> Ruling | None:
    """A ruling only if one of the found pages clearly settles the question."""
    found = tuple(document for document in found if document not in case.documents)
    notes = found_notes(case.subject, case.question, case.documents[0], found)
    if is_about_letters(case.question, models.encoder) or not notes[1:]:
        return None
    ruling = _read(models, case, notes, DOUBT)
    return ruling if any(each.document in found for each in ruling.excerpts) else None


def _read(models: Models, case: Case, notes: Sequence[Passage], least_chance: float) -> Ruling:
    reading = models.reader.read(case.subject, [wording(each) for each in notes], case.question)
    yes, no = reading.chances["YES"], reading.chances["NO"]
    answer, chance = "YES" if yes > no else "NO", max(yes, no) / (yes + no)
    support = dict(zip(notes, reading.support[answer], strict=False))
    if chance < least_chance or reading.chances["UNKNOWN"] > max(yes, no):
        return Ruling("UNKNOWN", "The passages leave it open.", "none", uncited=tuple(support))
    best = max(support, key=support.__getitem__, default=None)
    excerpts = (best,) if best and support[best] > SUPPORT else ()
    basis: Basis
    if excerpts:
        basis, finding = "evidence", "The excerpt bears it out."
    elif answer == "YES":
        basis, finding = "knowledge", "No one passage says so; this is the model's own judgement."
    else:
        basis, finding = "absence", "No passage says so, and the model doesn't take it to be true."
    if chance < DOUBT and f"RATHER_{answer}" in case.answers:
        answer = f"RATHER_{answer}"
    rationale = f"{finding} Estimated chance that the answer is right: {min(chance, 0.99):.0%}."
    uncited = tuple(each for each in support if each not in excerpts)
    return Ruling(answer, rationale, basis, excerpts, uncited)


def _spelt(case: Case, answer: str) -> Ruling:
    name = case.subject.name
    passages = (passage for document in case.documents for passage in split(document))
    naming = tuple(each for each in passages if name.casefold() in each.text.casefold())[:1]
    rationale = f"Computed from the name “{name}”."
    return Ruling(answer, rationale, "evidence" if naming else "knowledge", naming)
