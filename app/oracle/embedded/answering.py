"""From a question to a ruling. These calls block."""

import math
from dataclasses import replace
from functools import partial

from app.oracle.embedded.citing import disproof, proof
from app.oracle.embedded.claims import Claim, claim_of, key_terms, predicate
from app.oracle.embedded.comparisons import converse
from app.oracle.embedded.letters import check_letters, is_about_letters
from app.oracle.embedded.models import Models
from app.oracle.embedded.notes import Profile, found_notes, joined, own_notes, profile_of
from app.oracle.embedded.reading import READER_WORDS, Reading, may_add_up, read
from app.oracle.pipeline import Case
from app.oracle.rulings import Basis, Ruling
from retrieval.documents import Document, Passage
from retrieval.passages import split

# Log-odds. Within the first, the answer is UNKNOWN; within the second, it is a RATHER_.
TOSS_UP = 0.15
DOUBT = 0.85


def from_own_pages(models: Models, case: Case) -> Ruling:
    if is_about_letters(case.question):
        return _spell(case)
    profile = profile_of(models, case.subject, case.documents)
    claim = claim_of(case.question, profile.name)
    look_up = partial(own_notes, profile=profile, documents=case.documents, encoder=models.encoder)
    reading = read(models, claim, profile, look_up)
    if reading.odds < 0 and may_add_up(models, claim, profile, look_up):
        rationale = f"Each side of “{claim.statements[0]}” holds in part, and no passage sums them."
        return Ruling("UNKNOWN", rationale, "none", uncited=_shown(reading))
    return _ruling(models, case, claim, profile, reading)


def from_found_pages(models: Models, case: Case, found: tuple[Document, ...]) -> Ruling | None:
    """A ruling only if one of the found pages clearly settles the question."""
    profile = profile_of(models, case.subject, case.documents)
    claim = claim_of(case.question, profile.name)
    found = tuple(document for document in found if document not in case.documents)
    query = predicate(claim.statements[0], profile.name)
    look_up = partial(found_notes, profile=profile, documents=found, subject=case.subject)
    notes = look_up(query, READER_WORDS)
    if is_about_letters(case.question) or not key_terms(query) & key_terms(joined(notes)):
        return None
    reading = read(models, claim, profile, look_up)
    ruling = _ruling(models, case, claim, profile, reading)
    settled = abs(reading.odds) > DOUBT and any(each.document in found for each in ruling.excerpts)
    return ruling if settled else None


def _ruling(models: Models, case: Case, claim: Claim, profile: Profile, reading: Reading) -> Ruling:
    if reading.odds < 0 and (turned := converse(claim, profile.name)):
        # What speaks against "bigger" is what speaks for "smaller".
        claim = replace(turned, negated=not claim.negated)
        reading = replace(reading, statement=turned.statements[0], odds=-reading.odds)
    holds, certainty = reading.odds > 0, abs(reading.odds)
    answer = "YES" if holds != claim.negated else "NO"
    if certainty < DOUBT and f"RATHER_{answer}" in case.answers:
        answer = f"RATHER_{answer}"
    excerpts: tuple[Passage, ...] = ()
    basis: Basis
    if certainty > TOSS_UP and holds and (excerpts := proof(models, reading, claim, profile)):
        basis, finding = "evidence", f"The excerpts support “{reading.statement}”"
    elif certainty <= TOSS_UP or holds:
        answer, basis, finding = "UNKNOWN", "none", f"The passages leave open “{reading.statement}”"
    elif excerpts := disproof(models, reading, claim.statements[0], profile.name):
        basis, finding = "evidence", f"The excerpt contradicts “{claim.statements[0]}”"
    else:
        basis, finding = "absence", f"No passage supports “{claim.statements[0]}”"
    chance = 1 / (1 + math.exp(-reading.odds))
    return Ruling(
        answer,
        f"{finding} Estimated chance that it is true: {min(max(chance, 0.01), 0.99):.0%}.",
        basis,
        excerpts,
        uncited=tuple(passage for passage in _shown(reading) if passage not in excerpts),
    )


def _shown(reading: Reading) -> tuple[Passage, ...]:
    return tuple(dict.fromkeys(note.passage for note in reading.notes))


def _spell(case: Case) -> Ruling:
    name = case.subject.name
    holds = check_letters(case.question, name)
    passages = [passage for document in case.documents for passage in split(document)]
    if holds is None or not passages:
        return Ruling("UNKNOWN", "The embedded model can't check this of a name's letters.", "none")
    naming = next((each for each in passages if name.lower() in each.text.lower()), passages[0])
    answer = "YES" if holds else "NO"
    return Ruling(answer, f"Computed from the name “{name}”.", "evidence", (naming,))
