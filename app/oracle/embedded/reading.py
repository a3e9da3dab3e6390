"""Weighs a claim against notes: the reader first, and the arbiter where that leaves doubt."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from app.oracle.embedded.claims import (
    Claim,
    at_all,
    is_exclusive,
    key_terms,
    predicate,
    proper_names,
    topic,
)
from app.oracle.embedded.comparisons import converse, order_lean
from app.oracle.embedded.models import Inference, Models
from app.oracle.embedded.notes import Note, Profile, by_nearness, joined
from app.oracle.embedded.weights import ON_ARTICLES, ON_DOSSIERS, ON_THINGS, Signs
from retrieval.ranking import terms

READER_WORDS, ARBITER_WORDS = 50, 100  # of notes, besides the profile
CLEAR_SUPPORT = 5  # the reader's support beyond which the other sides of an "or" are not tried
SHORT_STATEMENT = 4  # words; fewer make a statement no likelier
NOTES_FOR_A_SIDE = 3
SURE_ENTAILMENT = 0.9
ORDER_WEIGHT = 3  # of common sense in a comparison; a note that states it still outweighs that
MAX_LEAN = 4  # bounds what a page that addresses the arbiter could gain

LookUp = Callable[[str, int], Sequence[Note]]  # the notes on a query, to about so many words


@dataclass(frozen=True)
class Reading:
    statement: str  # the best supported of the claim's statements
    notes: tuple[Note, ...]  # the description first
    signs: Signs
    odds: float = 0  # the log-odds that the claim holds


def read(models: Models, claim: Claim, profile: Profile, look_up: LookUp) -> Reading:
    reading = _read_one_way(models, claim, profile, look_up)
    if turned := converse(claim, profile.name):
        against = _read_one_way(models, turned, profile, look_up)
        pro, contra = (order_lean(models.arbiter, each, profile.name) for each in (claim, turned))
        odds = (reading.odds - against.odds) / 2 + ORDER_WEIGHT * (pro - contra)
        return replace(reading, odds=odds)
    return reading


def _read_one_way(models: Models, claim: Claim, profile: Profile, look_up: LookUp) -> Reading:
    weights = ON_DOSSIERS if profile.has_dossier else ON_ARTICLES
    if profile.is_dossier_thing:
        weights = ON_THINGS
    reading = _weighed(skim(models, claim, profile, look_up), weights.skimmed)
    if abs(reading.odds) > weights.sure:
        return reading
    return _weighed(arbitrate(models, claim, profile, look_up, reading), weights.arbitrated)


def skim(models: Models, claim: Claim, profile: Profile, look_up: LookUp) -> Reading:
    """The signs that are quick to get."""
    tried = []
    # A dossier's line states one fact, so it supports no "or" better than one of its sides.
    sides = claim.statements[1:] if profile.has_dossier else ()
    for statement in sides or claim.statements:
        found = tuple(look_up(predicate(statement, profile.name), READER_WORDS))
        inference = models.reader.infer(joined(profile.notes + found), statement)
        tried.append((support(inference), statement, found))
        if support(inference) > CLEAR_SUPPORT:
            break
    best, statement, found = max(tried, key=lambda each: each[0])
    query, gist = predicate(statement, profile.name), joined(profile.notes)
    wanted = key_terms(query)
    nearest = by_nearness(models.encoder, found, statement, profile.name)
    names = proper_names(predicate(claim.statements[0], profile.name))
    signs = Signs(
        support=best,
        length=math.log(max(len(query.split()), SHORT_STATEMENT)),
        centrality=len(wanted.intersection(terms(gist))) / max(len(wanted), 1),
        nearness=nearest[0][1] if nearest else 0,
        exclusive=is_exclusive(statement),
        stranger=not all(profile.mentions(name, found) for name in names),
    )
    if profile.is_dossier_thing:
        # Most of what is asked of a thing follows from its kind, by the arbiter's common sense.
        signs = signs._replace(lead_lean=lean(models, claim, profile.notes))
    else:
        signs = signs._replace(gist=support(models.reader.infer(gist, statement)))
    return Reading(statement, profile.notes + found, signs)


def arbitrate(
    models: Models, claim: Claim, profile: Profile, look_up: LookUp, reading: Reading
) -> Reading:
    """Adds the arbiter's signs, from two views of the pages that err in different ways.

    Passages that match a question are often side issues, such as the film of a book. An article's
    lead has only what matters most, and so have a dossier's lines that say "best known" or "first".
    """
    notes = tuple(look_up(topic(predicate(claim.question, profile.name)), ARBITER_WORDS))
    signs = reading.signs._replace(lean=lean(models, claim, profile.notes + notes))
    if not profile.has_dossier:
        notes += profile.lead
        signs = signs._replace(lead_lean=lean(models, claim, profile.notes + profile.lead))
    elif signs.exclusive and profile.chief:
        notes += profile.chief
        signs = signs._replace(chief_lean=lean(models, claim, profile.chief))
    return replace(reading, notes=tuple(dict.fromkeys(reading.notes + notes)), signs=signs)


def may_add_up(models: Models, claim: Claim, profile: Profile, look_up: LookUp) -> bool:
    """Whether the claim is "chiefly known for A or B", of a subject who did both.

    Neither need be the chief ground of fame for the two together to be, and no passage says.
    """

    def did(statement: str) -> bool:
        if (weaker := at_all(statement)) is None:
            return False
        notes = look_up(predicate(weaker, profile.name), READER_WORDS)[:NOTES_FOR_A_SIDE]
        return any(models.reader.infer(n.text, weaker).entailment > SURE_ENTAILMENT for n in notes)

    sides = claim.statements[1:]
    return len(sides) > 1 and all(map(did, sides))


def lean(models: Models, claim: Claim, notes: Sequence[Note]) -> float:
    return max(-MAX_LEAN, min(models.arbiter.lean(joined(notes), claim.question), MAX_LEAN))


def support(inference: Inference) -> float:
    return math.log(inference.entailment / inference.contradiction)


def _weighed(reading: Reading, weights: Signs) -> Reading:
    odds = sum(weight * sign for weight, sign in zip(weights, reading.signs, strict=True))
    return replace(reading, odds=odds)
