"""Weighs a claim against notes: the reader first, and the arbiter where that leaves doubt."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from app.oracle.embedded.claims import Claim, at_all, key_terms, predicate
from app.oracle.embedded.models import Inference, Models
from app.oracle.embedded.notes import Note, Profile, joined
from retrieval.ranking import terms

SURE = 1.8  # log-odds beyond which the arbiter is not asked
CLEAR_SUPPORT = 5  # the reader's support beyond which the other sides of an "or" are not tried
SHORT_STATEMENT = 4  # words; fewer make a statement no likelier
NOTES_FOR_A_SIDE = 3
SURE_ENTAILMENT = 0.9
MAX_LEAN = 4  # bounds what a page that addresses the arbiter could gain


@dataclass(frozen=True)
class Weights:
    """A logistic regression. docs/embedded-model.md says what it was fitted on."""

    bias: float
    support: float  # the reader's log-odds of entailment against contradiction
    length: float  # the logarithm of the statement's words: the more it says, the less likely
    centrality: float = 0  # the share of the statement's key terms that the profile holds
    lean: float = 0  # the arbiter's log-odds


READER_ALONE = Weights(bias=1.57, support=0.53, length=-1.34, centrality=1.9)
WITH_ARBITER = Weights(bias=1.68, support=0.27, length=-1.23, lean=0.8)


@dataclass(frozen=True)
class Reading:
    statement: str  # the best supported of the claim's statements
    notes: tuple[Note, ...]
    support: float
    length: float
    centrality: float
    lean: float | None = None

    @property
    def odds(self) -> float:
        """The log-odds that the claim holds."""
        weights = READER_ALONE if self.lean is None else WITH_ARBITER
        return (
            weights.bias
            + weights.support * self.support
            + weights.length * self.length
            + weights.centrality * self.centrality
            + weights.lean * (self.lean or 0)
        )


def read(
    models: Models, claim: Claim, profile: Profile, look_up: Callable[[str], Sequence[Note]]
) -> Reading:
    """`look_up` gives the notes on a query."""
    readings = []
    for statement in claim.statements:
        readings.append(_test(models, statement, profile, look_up))
        if readings[-1].support > CLEAR_SUPPORT and readings[-1].odds > SURE:
            break
    best = max(readings, key=lambda reading: reading.support)
    if abs(best.odds) > SURE:
        return best
    lean = models.arbiter.lean(joined(best.notes), claim.question)
    return replace(best, lean=max(-MAX_LEAN, min(lean, MAX_LEAN)))


def may_add_up(
    models: Models, claim: Claim, profile: Profile, look_up: Callable[[str], Sequence[Note]]
) -> bool:
    """Whether the claim is "chiefly known for A or B", of a subject who did both.

    Neither need be the chief ground of fame for the two together to be, and no passage says.
    """

    def did(statement: str) -> bool:
        if (weaker := at_all(statement)) is None:
            return False
        notes = look_up(predicate(weaker, profile.name))[:NOTES_FOR_A_SIDE]
        return any(models.reader.infer(n.text, weaker).entailment > SURE_ENTAILMENT for n in notes)

    sides = claim.statements[1:]
    return len(sides) > 1 and all(map(did, sides))


def support(inference: Inference) -> float:
    return math.log(inference.entailment / inference.contradiction)


def _test(
    models: Models, statement: str, profile: Profile, look_up: Callable[[str], Sequence[Note]]
) -> Reading:
    query = predicate(statement, profile.name)
    notes = (*profile.notes, *look_up(query))
    wanted = key_terms(query)
    central = wanted.intersection(terms(joined(profile.notes)))
    return Reading(
        statement,
        notes,
        support=support(models.reader.infer(joined(notes), statement)),
        length=math.log(max(len(query.split()), SHORT_STATEMENT)),
        centrality=len(central) / len(wanted) if wanted else 0,
    )
