"""A second model's opinions of revealed rulings: which are due, and what they came to."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel, Field

from app.game import scoring
from app.game.editions import EDITIONS
from app.services.audit import disputes, rulings
from app.services.audit.rulings import RulingView
from app.services.records import load_subject, storable
from app.store import audit_queries
from app.store.tables import Dispute, Recheck, Session, StoredRuling
from app.store.transaction import Transaction, new_id
from subjects.subject import Subject


class Case(NamedTuple):
    ruling: StoredRuling
    seen: RulingView  # as a revealed turn met it
    subject: Subject
    answers: tuple[str, ...]


class Share(BaseModel):
    count: int
    of: int
    rate: float
    ci_low: float = Field(description="Wilson's 95% interval.")
    ci_high: float


class RecheckSummary(BaseModel):
    model: str
    checked: int
    disagreed: Share = Field(description="A RATHER_ answer counts as the plain one.")
    unsupported: Share | None = Field(description="Of the rulings that cite excerpts.")
    latest: datetime


def due(tx: Transaction, model: str, oracle_id: str | None, sample: int) -> list[Case]:
    """What is left to check, for this model to have checked `sample` rulings."""
    left = max(0, sample - len(done(tx, model, oracle_id)))
    unchecked = audit_queries.unrechecked(tx, model, oracle_id, left)
    cases = []
    for ruling, seen in zip(unchecked, rulings.views(tx, unchecked), strict=True):
        answers = EDITIONS[tx.one(Session, id=seen.session).edition].answers
        cases.append(Case(ruling, seen, load_subject(tx, ruling.subject_key), answers))
    return cases


def done(tx: Transaction, model: str, oracle_id: str | None) -> list[Recheck]:
    return [each for each in tx.all(Recheck, model=model) if oracle_id in (None, each.oracle_id)]


def record(tx: Transaction, case: Case, found: Recheck) -> None:
    """A disagreement opens a dispute, which the operator decides like any other."""
    if not tx.add_if_new(found) or (found.agrees and found.supported is not False):
        return
    finding = "finds no support in the excerpts" if found.agrees else f"says {found.answer}"
    dispute = Dispute(
        id=new_id("dis"),
        ruling_id=case.ruling.id,
        session_id=case.seen.session,
        turn=case.seen.turn,
        reason=storable(f"{_opening(found.model)}{finding}. {found.rationale}"),
        created_at=found.created_at,
    )
    tx.add(dispute)


def findings(tx: Transaction, model: str, oracle_id: str | None) -> list[str]:
    """For the operator: the disagreements that are still open, and the rates."""
    found, lines = done(tx, model, oracle_id), []
    for dispute in tx.among(Dispute, "ruling_id", [each.ruling_id for each in found]):
        if dispute.status == "open" and dispute.reason.startswith(_opening(model)):
            shown = disputes.view(tx, dispute, admin=True)
            asked = f"{shown.subject}: {shown.question} {shown.answer}"
            lines += [f"{dispute.id}  {asked}", f"    {dispute.reason}"]
    if lines:
        lines.append("To correct one: q20 admin decide ID --answer ANSWER --reason …")
    if found:
        summary = _summary(found)
        for name, share in (("disagreed", summary.disagreed), ("unsupported", summary.unsupported)):
            if share:
                interval = f"95% interval {share.ci_low:.1%} to {share.ci_high:.1%}"
                lines.append(f"{name}: {share.count} of {share.of}, {share.rate:.1%} ({interval})")
    return lines


def _opening(model: str) -> str:
    return f"Recheck: {model} "


def summaries(tx: Transaction, oracle_id: str) -> list[RecheckSummary]:
    by_model = defaultdict(list)
    for each in tx.all(Recheck, oracle_id=oracle_id):
        by_model[each.model].append(each)
    return [_summary(found) for found in by_model.values()]


def _summary(found: Sequence[Recheck]) -> RecheckSummary:
    citing = [not each.supported for each in found if each.supported is not None]
    return RecheckSummary(
        model=found[0].model,
        checked=len(found),
        disagreed=_share([not each.agrees for each in found]),
        unsupported=_share(citing) if citing else None,
        latest=max(each.created_at for each in found),
    )


def _share(faults: Sequence[bool]) -> Share:
    count, total = sum(faults), len(faults)
    low, high = scoring.wilson(count, total)
    return Share(count=count, of=total, rate=count / total, ci_low=low, ci_high=high)
