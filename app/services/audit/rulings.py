"""Rulings as an auditor sees them, and all that revealed play shows of a subject."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field, computed_field

from app.game.contract import Ask, Guess, Move, Violation, parse, texts
from app.services.audit import corrections
from app.services.audit.corrections import CorrectionView
from app.services.errors import found
from app.services.limits import MAX_PAGE_SIZE
from app.services.paging import Page, Window, in_order, paged
from app.services.play import practice
from app.services.records import SubjectView, move_of, ruling_flags, variant_of
from app.services.referee import Referee
from app.store import audit_queries, correction_queries, queries
from app.store.audit_queries import AgentResult, FoundRuling
from app.store.search import Search, holding
from app.store.tables import Basis, Dispute, Json, Reversal, Run, Session, StoredRuling, Undone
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


class ReversalView(BaseModel):
    undoes: Undone
    reason: str | None = Field(description="Null while the disputed round is hidden.")
    created_at: datetime


class Decision(BaseModel):
    id: str = Field(description="The dispute's.")
    session: str = Field(description="The round that was disputed.")
    turn: int
    reason: str = Field(description="The disputer's.")
    status: Literal["upheld", "rejected"]
    decision: str
    new_answer: str | None
    decided_at: datetime
    reversals: list[ReversalView]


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
        default=[],
        description="Of degraded, fallback, spelling, correction, superseded and reversed.",
    )
    superseded_answer: str | None = Field(default=None, description="What later play gets.")
    correction: CorrectionView | None = Field(
        default=None, description="The one that now stands for this move, whichever round had it."
    )
    decisions: list[Decision] = Field(
        default=[], description="On disputes of this ruling. In an audit, only this turn's own."
    )
    ruled_at: datetime | None = None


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
    revealed_rounds: int = Field(description="Also those that count in no result.")
    dropped_from: list[str] = Field(description="The boards on which its rounds no longer count.")


def credit(tx: Transaction, session: Session) -> str | None:
    return tx.one(Run, id=session.run_id).credit if session.run_id else None


def grounds(tx: Transaction, rulings: Collection[StoredRuling]) -> dict[str, Grounds]:
    """For each ruling, by id. `correction` depends on the move, so the caller adds it."""
    used = {e["snapshot"] for ruling in rulings for e in ruling.excerpts + ruling.uncited}
    withheld = {digest for digest, why in queries.snapshot_states(tx, used - {None}).items() if why}
    ids = [ruling.id for ruling in rulings]
    corrected = correction_queries.superseding_answers(tx, ids)
    undone = {each: ["reversed"] for each in correction_queries.reversed_rulings(tx, ids)}
    decisions = defaultdict(list)
    for dispute in audit_queries.public_decisions(tx, ids):
        decisions[dispute.ruling_id].append(_decision(tx, dispute))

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
            flags=ruling_flags(ruling.flags, corrected[ruling.id]) + undone.get(ruling.id, []),
            superseded_answer=corrected[ruling.id],
            decisions=decisions[ruling.id],
            ruled_at=ruling.created_at,
        )
        for ruling in rulings
    }


def reversals(tx: Transaction, dispute_id: str, shown: bool = True) -> list[ReversalView]:
    return [
        ReversalView(
            undoes=each.undoes, reason=each.reason if shown else None, created_at=each.created_at
        )
        for each in sorted(tx.all(Reversal, dispute_id=dispute_id), key=lambda r: r.created_at)
    ]


def _decision(tx: Transaction, dispute: Dispute) -> Decision:
    assert dispute.status != "open" and dispute.decision and dispute.decided_at
    return Decision(
        id=dispute.id,
        session=dispute.session_id,
        turn=dispute.turn,
        reason=dispute.reason,
        status=dispute.status,
        decision=dispute.decision,
        new_answer=dispute.new_answer,
        decided_at=dispute.decided_at,
        reversals=reversals(tx, dispute.id),
    )


def views(tx: Transaction, rulings: Collection[StoredRuling]) -> Iterator[RulingView]:
    """The wording is a revealed turn's: the first asker's round may still be hidden."""
    known = grounds(tx, rulings)
    public = {key: correction_queries.public(tx, key) for key in {r.subject_key for r in rulings}}
    for ruling in rulings:
        turn = audit_queries.first_public_turn(tx, ruling.id)
        session = tx.one(Session, id=turn.session_id)
        move, its = move_of(turn), known[ruling.id]
        its.correction = corrections.standing(tx, public[ruling.subject_key], move, ruling.answer)
        yield RulingView(
            **dict(its),
            **dict(Played.in_move(move)),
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
        keys = [each.key for each in versions]
        return SubjectReport(
            subject=SubjectView.of(versions[0]),
            variant=variant,
            namesakes=[
                Namesake(variant=other, description=its_versions[0].description)
                for other, its_versions in variants.items()
            ],
            results=audit_queries.public_results(tx, keys, MAX_PAGE_SIZE),
            revealed_rounds=audit_queries.public_rounds(tx, keys),
            dropped_from=audit_queries.boards_that_dropped(tx, keys),
        )


def search(
    referee: Referee, name: str, text: str, window: Window, variant: str | None = None
) -> Page[RulingView]:
    """A subject's rulings that match, the closest first. Without `variant`, its namesakes' too."""
    with referee.reading() as tx:
        variants = _variants(tx, referee, name)
        keys = [s.key for each in variants if variant in (None, each) for s in variants[each]]
        where = (holding(tx, keys, text), audit_queries.public_rulings())
        if not text.strip():
            page = paged(tx, StoredRuling, window, lambda ruling: ruling, *where)
            total = queries.count(tx, StoredRuling, *where)
            return Page(items=list(views(tx, page.items)), next=page.next, total=total)
        wanted = Search(text)
        hits = audit_queries.found_rulings(tx, *where, with_texts=bool(wanted.phrases))
        if wanted.phrases:  # the index knows which words a ruling holds, but not their order
            hits = [hit for hit in hits if wanted.matches(_texts(hit))]
        ids = [hit.id for hit in sorted(hits, key=lambda hit: wanted.distance(hit.search_text))]
        rows, cursor = in_order(tx, StoredRuling, ids, window)
        return Page(items=list(views(tx, rows)), next=cursor, total=len(ids))


def texts_sent(raw: bytes) -> list[str]:
    move = parse(raw)
    return [] if isinstance(move, Violation) else texts(move)


def _texts(hit: FoundRuling) -> list[str]:
    quoted = [] if hit.quotes_withheld else [excerpt["text"] for excerpt in hit.excerpts]
    return texts_sent(hit.raw or b"") + quoted


def _variants(tx: Transaction, referee: Referee, name: str) -> dict[str, list[Subject]]:
    """The public subjects of this name, each with its versions."""
    stored = [Subject.of(row.content) for row in audit_queries.public_subjects(tx, name_key(name))]
    variants = defaultdict(list)
    for subject in [*stored, *practice.subjects_named(referee, name)]:
        variants[variant_of(subject)].append(subject)
    return variants
