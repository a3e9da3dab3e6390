"""The queries of audits and disputes. Those named public show only revealed play."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.store import tables
from app.store.queries import (
    Condition,
    agents,
    boards,
    count,
    disputes,
    matching,
    members,
    rescores,
    revealed,
    rulings,
    runs,
    sessions,
    subjects,
    turns,
)
from app.store.rescore_queries import STANDS
from app.store.search import QUOTES_WITHHELD
from app.store.tables import Dispute, DisputeStatus, StoredRuling, Turn, table_of
from app.store.transaction import Transaction

_PUBLIC = revealed(sessions) & sessions.c.withheld_reason.is_(None)
_DROPPED = sa.exists().where(
    rescores.c.remedy == "subject_dropped",
    rescores.c.board_id == sessions.c.board_id,
    rescores.c.subject_key == sessions.c.subject_key,
    STANDS,
)


class FoundRuling(NamedTuple):
    """What a search needs to order a ruling, and to look for a phrase in it."""

    id: str
    search_text: str
    raw: bytes | None = None  # of a revealed turn that met it
    excerpts: Sequence[tables.Json] = ()
    quotes_withheld: bool = False


class DisputeText(NamedTuple):
    id: str
    reason: str
    decision: str | None
    raw: bytes  # of the disputed turn
    subject: str  # its name


class AgentResult(BaseModel):
    agent: str
    board: str | None = Field(description="Null for practice.")
    edition: str
    rounds: int
    wins: int
    score: float
    session: str = Field(description="One of those rounds.")


def public_subjects(tx: Transaction, name_key: str) -> list[tables.StoredSubject]:
    """Those of this name that revealed play has met, and then those that a board lists."""
    played = sa.exists().where(sessions.c.subject_key == subjects.c.key, _PUBLIC)
    lists = sa.exists().select_from(members.join(boards)).where(revealed(boards), boards.c.listed)
    listed = lists.where(members.c.subject_key == subjects.c.key)
    query = subjects.select().where(subjects.c.name_key == name_key, played | listed)
    return tx.select(tables.StoredSubject, query.order_by(played.desc(), subjects.c.key))


def public_results(tx: Transaction, keys: Sequence[str], limit: int) -> list[AgentResult]:
    """How each agent fared on a subject, after appeals, on each board and in practice."""
    run = runs.alias()
    of_round = (rescores.c.session_id == sessions.c.id) & STANDS
    on_appeal = sa.select(sa.func.min(rescores.c.score)).where(of_round).scalar_subquery()
    won = (sessions.c.outcome == "success") | on_appeal.is_not(None)
    mean = sa.func.avg(sa.func.coalesce(on_appeal, sessions.c.score)).label("score")
    query = (
        sa.select(
            agents.c.name.label("agent"),
            sessions.c.board_id.label("board"),
            sessions.c.edition,
            sa.func.count().label("rounds"),
            sa.func.sum(sa.case((won, 1), else_=0)).label("wins"),
            mean,
            sa.func.max(sessions.c.id).label("session"),
        )
        .select_from(sessions.join(agents).outerjoin(run, run.c.id == sessions.c.run_id))
        .where(sessions.c.subject_key.in_(keys), _PUBLIC)
        .where(~agents.c.banned, run.c.void_reason.is_(None))
        .where(~sa.exists().where(of_round, rescores.c.score.is_(None)), ~_DROPPED)
        .group_by(agents.c.id, sessions.c.board_id, sessions.c.edition)
        .order_by(sessions.c.board_id.nulls_last(), mean, agents.c.name)
    )
    return [AgentResult(**row) for row in tx.execute(query.limit(limit)).mappings()]


def public_rounds(tx: Transaction, keys: Sequence[str]) -> int:
    return count(tx, tables.Session, sessions.c.subject_key.in_(keys), _PUBLIC)


def boards_that_dropped(tx: Transaction, keys: Sequence[str]) -> list[str]:
    """Of those with a revealed round on the subject."""
    query = sa.select(sessions.c.board_id).where(
        sessions.c.subject_key.in_(keys), _PUBLIC, _DROPPED
    )
    return sorted(tx.execute(query.distinct()).scalars())


def found_rulings(tx: Transaction, *where: Condition, with_texts: bool) -> list[FoundRuling]:
    """Newest first."""
    met = sa.select(turns.c.raw).join(sessions).where(turns.c.ruling_id == rulings.c.id, _PUBLIC)
    query = sa.select(rulings.c.id, rulings.c.search_text).where(*where)
    if with_texts:
        raw = met.limit(1).scalar_subquery()
        query = query.add_columns(raw, rulings.c.excerpts, QUOTES_WITHHELD)
    newest_first = query.order_by(rulings.c.created_at.desc(), rulings.c.id.desc())
    return [FoundRuling(*row) for row in tx.execute(newest_first)]


def dispute_texts(tx: Transaction, *where: Condition) -> list[DisputeText]:
    """Newest first. People write disputes, so there are few enough to read them all."""
    its_turn = (turns.c.session_id == disputes.c.session_id) & (turns.c.turn == disputes.c.turn)
    played, name = sessions.alias(), subjects.c.content["name"].as_string()
    query = (
        sa.select(disputes.c.id, disputes.c.reason, disputes.c.decision, turns.c.raw, name)
        .select_from(disputes.join(turns, its_turn))
        .join(played, played.c.id == disputes.c.session_id)
        .join(subjects, subjects.c.key == played.c.subject_key)
        .where(*where)
        .order_by(disputes.c.created_at.desc(), disputes.c.id.desc())
    )
    return [DisputeText(*row) for row in tx.execute(query)]


def public_rulings() -> Condition:
    """Those that revealed play has met."""
    met = sa.exists().select_from(turns.join(sessions)).where(turns.c.ruling_id == rulings.c.id)
    return met.where(_PUBLIC)


def first_public_turn(tx: Transaction, ruling_id: str) -> Turn:
    query = turns.select().join(sessions).where(turns.c.ruling_id == ruling_id, _PUBLIC)
    return tx.select(Turn, query.order_by(turns.c.bound_at).limit(1))[0]


def unrechecked(
    tx: Transaction, model: str, oracle_id: str | None, limit: int
) -> list[StoredRuling]:
    """This referee's answers in revealed play, in the order of their ids, which are random."""
    rechecks = table_of(tables.Recheck)
    query = rulings.select().where(
        public_rulings(),
        ~sa.cast(rulings.c.flags, sa.Text).contains("spelling"),
        rulings.c.basis.is_not(None),
        rulings.c.asked_in.is_not(None),  # which a correction and an import lack
        ~sa.exists().where(rechecks.c.ruling_id == rulings.c.id, rechecks.c.model == model),
        *matching(StoredRuling, oracle_id=oracle_id),
    )
    return tx.select(StoredRuling, query.order_by(rulings.c.id).limit(limit))


def public_disputes() -> Condition:
    """Decided, and about a round that anyone may read."""
    shown = sa.exists().where(sessions.c.id == disputes.c.session_id, _PUBLIC)
    return (disputes.c.status != "open") & shown


def is_public_dispute(tx: Transaction, dispute_id: str) -> bool:
    return count(tx, Dispute, disputes.c.id == dispute_id, public_disputes()) > 0


def public_decisions(tx: Transaction, ruling_ids: Sequence[str]) -> list[Dispute]:
    """Rounds share rulings, so one on a hidden round would tell its agent of the subject."""
    query = disputes.select().where(disputes.c.ruling_id.in_(ruling_ids), public_disputes())
    return tx.select(Dispute, query.order_by(disputes.c.decided_at))


def disputes_on(tx: Transaction, board_id: str, status: DisputeStatus) -> list[Dispute]:
    """In the order in which they were decided or, if open, raised."""
    query = disputes.select().join(sessions).order_by(disputes.c.decided_at, disputes.c.created_at)
    where = sessions.c.board_id == board_id, disputes.c.status == status
    return tx.select(Dispute, query.where(*where))
