"""Which corrections a round gets, and which rulings they have superseded.

A correction holds for every version of its subject, under any edition and oracle. But while the
disputed round is hidden, its agent could find the subject by looking for the correction elsewhere.
Until then it reaches only the rounds that share that round's rulings anyway.
"""

import sqlalchemy as sa

from app.game.contract import Action, caseless
from app.game.wire import canonical, sha256
from app.store.queries import (
    boards,
    corrections,
    revealed,
    reversed_in,
    rulings,
    sessions,
    subjects,
)
from app.store.tables import Correction, Session
from app.store.transaction import Transaction

_DISPUTED = corrections.join(sessions)
_REVERSED = reversed_in(corrections, "correction")
_NEWEST_FIRST = corrections.c.created_at.desc(), corrections.c.dispute_id


def _on_subject(key: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
    identity = sa.select(subjects.c.identity).where(subjects.c.key == key)
    return corrections.c.identity == identity.correlate_except(subjects).scalar_subquery()


_UNDRAWN = sa.select(boards.c.id).where(
    boards.c.id == sa.bindparam("board"), boards.c.draw.is_(None)
)
# Built once, since every turn runs it.
_ANY_ON_TOPIC = sa.select(corrections.c.dispute_id).where(
    corrections.c.topic_key == sa.bindparam("topic")
)
_REACHING = (
    sa.select(corrections)
    .select_from(_DISPUTED)
    .where(
        corrections.c.topic_key == sa.bindparam("topic"),
        _on_subject(sa.bindparam("subject")),
        ~_REVERSED,
        revealed(sessions)
        | (sessions.c.id == sa.bindparam("round"))
        | sessions.c.board_id.in_(_UNDRAWN),
    )
    .order_by(*_NEWEST_FIRST)
)

_LATEST_PUBLIC_ANSWER = (
    sa.select(corrections.c.answer)
    .select_from(_DISPUTED)
    .where(
        corrections.c.move_key == rulings.c.move_key,
        _on_subject(rulings.c.subject_key),
        ~_REVERSED,
        revealed(sessions),
        # Where spelling is barred, UNKNOWN stays the answer.
        ~(corrections.c.spelling & (rulings.c.answer == "UNKNOWN")),
    )
    .order_by(*_NEWEST_FIRST)
    .limit(1)
    .correlate(rulings)
    .scalar_subquery()
)
# In a query of rulings: what later play gets instead, or null if the ruling stands.
SUPERSEDING_ANSWER = sa.func.nullif(_LATEST_PUBLIC_ANSWER, rulings.c.answer)


def move_key(action: Action) -> str:
    return sha256(canonical(caseless(action)))


def topic_key(action: Action) -> str:
    """Guesses of one name have one topic, whatever their descriptions."""
    return sha256(canonical([type(action).__name__, caseless(action)[0]]))


def reaching(tx: Transaction, session: Session, action: Action) -> list[Correction]:
    """Those on the action's topic, the newest first."""
    topic = topic_key(action)
    if not tx.execute(_ANY_ON_TOPIC, {"topic": topic}).first():
        return []
    asked = {
        "topic": topic,
        "subject": session.subject_key,
        "round": session.id,
        "board": session.board_id,
    }
    found = tx.select(Correction, _REACHING, asked)
    return [each for each in found if session.spelling or not each.spelling]


def public(tx: Transaction, subject_key: str) -> list[Correction]:
    """Those on this subject that stand, and that every round gets. The newest comes first."""
    where = _on_subject(sa.literal(subject_key)), ~_REVERSED, revealed(sessions)
    query = sa.select(corrections).select_from(_DISPUTED).where(*where)
    return tx.select(Correction, query.order_by(*_NEWEST_FIRST))


def reversed_rulings(tx: Transaction, ruling_ids: list[str]) -> set[str]:
    """Which of these were made by a correction that has since been reversed."""
    where = corrections.c.ruling_id.in_(ruling_ids), _REVERSED, revealed(sessions)
    query = sa.select(corrections.c.ruling_id).select_from(_DISPUTED).where(*where)
    return set(tx.execute(query).scalars())


def superseding_answers(tx: Transaction, ruling_ids: list[str]) -> dict[str, str | None]:
    query = sa.select(rulings.c.id, SUPERSEDING_ANSWER).where(rulings.c.id.in_(ruling_ids))
    return {row[0]: row[1] for row in tx.execute(query)}
