"""Rulings as an auditor sees them, and all that revealed play shows of a subject."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field, computed_field

from app.game.contract import Ask, Guess, Move
from app.services.errors import found
from app.services.limits import MAX_PAGE_SIZE
from app.services.paging import Page, Window, paged
from app.services.play import practice
from app.services.records import SubjectView, move_of, ruling_flags, variant_of
from app.services.referee import Referee
from app.store import audit_queries, correction_queries, queries
from app.store.audit_queries import AgentResult
from app.store.search import holding
from app.store.tables import Basis, Dispute, Json, Run, Session, StoredRuling
from app.store.transaction import Transaction
from retrieval.licences import Licence, licence_of
from subjects.catalog import name_key
from subjects.subject import Subject


class Sourced(BaseModel):
    url: str
    kind: str = Field(
        description="description, dossier (model-written), reference, wikipedia, wikidata, web; "
        "or reported, for an imported excerpt, which nobody has checked."
    )
    title: str
    fetched_at: datetime | None

    @computed_field(description="For text from Wikipedia or Wikidata.")  # type: ignore[prop-decorator]
    @property
    def licence(self) -> Licence | None:
        return licence_of(self.url, self.kind, self.title)


class Excerpt(Sourced):
    text: str | None = Field(description="Null if its snapshot is withheld.")
    snapshot: str | None = Field(description="The SHA-256 of the source's text; null if reported.")
    start: int | None = Field(description="In code points.")
    end: int | None
    checked: bool = Field(description="Whether it is a span of a stored snapshot.")


class OpinionView(BaseModel):
    role: str
    model: str
    answer: str | None = Field(description="Null where the model's reply was unusable.")
    rationale: str
    prompt_tokens: int
    completion_tokens: int
    cost_usd: float | None
    duration_ms: int


class Decision(BaseModel):
    id: str = Field(description="The dispute's.")
    status: Literal["upheld", "rejected"]
    decision: str
    new_answer: str | None
    decided_at: datetime


class Grounds(BaseModel):
    """Why an answer was given. All of it is empty for a turn that needed no ruling."""

    ruling: str | None = None
    oracle: str | None = None
    basis: Basis | None = None
    rationale: str | None = None
    excerpts: list[Excerpt] = []
    uncited: list[Excerpt] = Field(default=[], description="Shown to the model, but not cited.")
    opinions: list[OpinionView] = []
    unreachable: list[str] = Field(default=[], description="Sources that could not be reached.")
    missing: dict[str, str] = Field(
        default={}, description="By source, why it had no page on the subject, such as a 404."
    )
    flags: list[str] = Field(
        default=[], description="Of degraded, fallback, spelling, correction and superseded."
    )
    superseded_answer: str | None = Field(default=None, description="What later play gets.")
    decisions: list[Decision] = Field(default=[], description="On disputes of this ruling.")


class Played(BaseModel):
    action: Literal["ASK", "GUESS"] | None = None
    question: str | None = None
    name: str | None = None
    description: str | None = None

    @staticmethod
    def in_move(move: Move) -> "Played":
        if isinstance(move, Ask):
            return Played(action="ASK", question=move.question)
        if isinstance(move, Guess):
            return Played(action="GUESS", name=move.name, description=move.description)
        return Played()


class RulingView(Grounds, Played):
    answer: str
    session: str = Field(description="A revealed round that met this ruling.")
    turn: int
    credit: str | None = Field(description="Whose ruling it is, if it was imported.")


class Namesake(BaseModel):
    variant: str
    description: str


class SubjectReport(BaseModel):
    subject: SubjectView
    variant: str = Field(description="Tells subjects of one name apart.")
    namesakes: list[Namesake] = Field(description="The other public subjects of this name.")
    results: list[AgentResult] = Field(description=f"The best {MAX_PAGE_SIZE}, boards first.")


def credit(tx: Transaction, session: Session) -> str | None:
    return tx.one(Run, id=session.run_id).credit if session.run_id else None


def grounds(tx: Transaction, rulings: Collection[StoredRuling]) -> dict[str, Grounds]:
    """For each ruling, by id, in a fixed number of queries."""
    used = {e["snapshot"] for ruling in rulings for e in ruling.excerpts + ruling.uncited}
    withheld = {digest for digest, why in queries.snapshot_states(tx, used - {None}).items() if why}
    corrected = correction_queries.superseding_answers(tx, [ruling.id for ruling in rulings])
    decisions = defaultdict(list)
    for dispute in audit_queries.public_decisions(tx, [ruling.id for ruling in rulings]):
        decisions[dispute.ruling_id].append(_decision(dispute))

    def shown(excerpt: Json) -> Excerpt:
        text = None if excerpt["snapshot"] in withheld else excerpt["text"]
        return Excerpt.model_validate(
            excerpt | {"text": text, "checked": bool(excerpt["snapshot"])}
        )

    return {
        ruling.id: Grounds(
            basis=ruling.basis,
            rationale=ruling.rationale,
            unreachable=ruling.unreachable,
            missing=ruling.missing,
            opinions=[OpinionView(**each) for each in ruling.opinions],
            ruling=ruling.id,
            oracle=ruling.oracle_id,
            excerpts=[shown(excerpt) for excerpt in ruling.excerpts],
            uncited=[shown(excerpt) for excerpt in ruling.uncited],
            flags=ruling_flags(ruling.flags, corrected[ruling.id]),
            superseded_answer=corrected[ruling.id],
            decisions=decisions[ruling.id],
        )
        for ruling in rulings
    }


def _decision(dispute: Dispute) -> Decision:
    assert dispute.status != "open" and dispute.decision and dispute.decided_at
    return Decision(
        id=dispute.id,
        status=dispute.status,
        decision=dispute.decision,
        new_answer=dispute.new_answer,
        decided_at=dispute.decided_at,
    )


def views(tx: Transaction, rulings: Collection[StoredRuling]) -> Iterator[RulingView]:
    """The wording is a revealed turn's: the first asker's round may still be hidden."""
    known = grounds(tx, rulings)
    for ruling in rulings:
        turn = audit_queries.first_public_turn(tx, ruling.id)
        session = tx.one(Session, id=turn.session_id)
        yield RulingView(
            **dict(known[ruling.id]),
            **dict(Played.in_move(move_of(turn))),
            answer=ruling.answer,
            session=session.id,
            turn=turn.turn,
            credit=credit(tx, session),
        )


def report(referee: Referee, name: str, variant: str | None = None) -> SubjectReport:
    """A subject that is only on a sealed board is not found, like one that doesn't exist."""
    with referee.reading() as tx:
        variants = _variants(tx, referee, name)
        variant = variant or next(iter(variants), "")
        hint = "No board lists it, and no revealed round was played on it."
        versions = found(variants.pop(variant, None), "subject", hint)
        return SubjectReport(
            subject=SubjectView.of(versions[0]),
            variant=variant,
            namesakes=[
                Namesake(variant=other, description=its_versions[0].description)
                for other, its_versions in variants.items()
            ],
            results=audit_queries.public_results(tx, [s.key for s in versions], MAX_PAGE_SIZE),
        )


def search(
    referee: Referee, name: str, text: str, window: Window, variant: str | None = None
) -> Page[RulingView]:
    """A subject's rulings that hold all the words. Without `variant`, its namesakes' too."""
    with referee.reading() as tx:
        variants = _variants(tx, referee, name)
        keys = [s.key for each in variants if variant in (None, each) for s in variants[each]]
        where = (holding(tx, keys, text), audit_queries.public_rulings())
        page = paged(tx, StoredRuling, window, lambda ruling: ruling, *where)
        total = queries.count(tx, StoredRuling, *where)
        return Page(items=list(views(tx, page.items)), next=page.next, total=total)


def _variants(tx: Transaction, referee: Referee, name: str) -> dict[str, list[Subject]]:
    """The public subjects of this name, each with its versions."""
    stored = [Subject.of(row.content) for row in audit_queries.public_subjects(tx, name_key(name))]
    variants = defaultdict(list)
    for subject in [*stored, *practice.subjects_named(referee, name)]:
        variants[variant_of(subject)].append(subject)
    return variants
