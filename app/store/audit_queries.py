"""The queries of audits and disputes. Those named public show only revealed play."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from app.store import tables
from app.store.queries import (
    Condition,
    agents,
    boards,
    disputes,
    matching,
    members,
    revealed,
    rulings,
    runs,
    sessions,
    subjects,
    turns,
)
from app.store.tables import (
    Dispute,
    StoredRuling,
    Turn,
)
from app.store.transaction import Transaction

_PUBLIC = revealed(sessions) & sessions.c.withheld_reason.is_(None)


class PublicResult(NamedTuple):
    agent: str
    board_id: str | None
    edition: str
    score: float
    rounds: int
    wins: int
    session_id: str


def public_subjects(tx: Transaction, name_key: str) -> list[tables.StoredSubject]:
    """Those of this name that revealed play has met, and then those that a board lists."""
    played = sa.exists().where(sessions.c.subject_key == subjects.c.key, _PUBLIC)
    lists = sa.exists().select_from(members.join(boards)).where(revealed(boards), boards.c.listed)
    listed = lists.where(members.c.subject_key == subjects.c.key)
    query = subjects.select().where(subjects.c.name_key == name_key, played | listed)
    return tx.select(tables.StoredSubject, query.order_by(played.desc(), subjects.c.key))


def public_results(tx: Transaction, keys: Sequence[str], limit: int) -> list[PublicResult]:
    """How each agent fared on a subject, after appeals, on each board and in practice."""
    run, rescores = runs.alias(), tables.Rescore.table
    of_round = rescores.c.session_id == sessions.c.id
    on_appeal = sa.select(sa.func.min(rescores.c.score)).where(of_round).scalar_subquery()
    won = (sessions.c.outcome == "success") | on_appeal.is_not(None)
    groups = (agents.c.id, agents.c.name, sessions.c.board_id, sessions.c.edition)
    mean = sa.func.avg(sa.func.coalesce(on_appeal, sessions.c.score)).label("corrected")
    query = (
        sa.select(
            *groups[1:],
            mean,
            sa.func.count(),
            sa.func.sum(sa.case((won, 1), else_=0)),
            sa.func.max(sessions.c.id),
        )
        .select_from(sessions.join(agents).outerjoin(run, run.c.id == sessions.c.run_id))
        .where(sessions.c.subject_key.in_(keys), _PUBLIC)
        .where(~agents.c.banned, run.c.void_reason.is_(None))
        .where(~sa.exists().where(of_round, rescores.c.score.is_(None)))
        .group_by(*groups)
        .order_by(sessions.c.board_id.nulls_last(), mean, agents.c.name)
    )
    return [PublicResult(*row) for row in tx.execute(query.limit(limit))]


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
    rechecks = tables.Recheck.table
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


def public_decisions(tx: Transaction, ruling_ids: Sequence[str]) -> list[Dispute]:
    """Rounds share rulings, so one on a hidden round would tell its agent of the subject."""
    query = disputes.select().where(disputes.c.ruling_id.in_(ruling_ids), public_disputes())
    return tx.select(Dispute, query.order_by(disputes.c.decided_at))


def corrections_on(tx: Transaction, board_id: str) -> list[Dispute]:
    """Oldest first."""
    query = disputes.select().join(sessions).order_by(disputes.c.decided_at)
    where = sessions.c.board_id == board_id, disputes.c.new_answer.is_not(None)
    return tx.select(Dispute, query.where(*where))


def open_disputes(tx: Transaction, board_id: str) -> list[str]:
    query = sa.select(disputes.c.id).join(sessions).order_by(disputes.c.created_at)
    on_board = query.where(sessions.c.board_id == board_id, disputes.c.status == "open")
    return list(tx.execute(on_board).scalars())
