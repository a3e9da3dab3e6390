"""The queries of sessions and turns. Those that every turn runs are built once."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from app.store import tables
from app.store.queries import NOW, OPEN_PRACTICE, rulings, runs, sessions
from app.store.transaction import Transaction


class LiveRuling(NamedTuple):
    """What a turn needs of a ruling. The passages that it didn't cite are most of its row."""

    id: str
    answer: str
    basis: str | None
    excerpts: list[tables.Json]
    asked_in: str | None


_LIVE_RULING = sa.select(*(rulings.c[name] for name in LiveRuling._fields)).where(
    rulings.c.live_key == sa.bindparam("key"),
    rulings.c.lapses_at.is_(None) | (rulings.c.lapses_at > NOW),
)
_RUN_OF_SESSION = (
    sa.select(runs.c.id)
    .where(runs.c.id == sessions.c.run_id, sessions.c.id == sa.bindparam("session_id"))
    .with_for_update(key_share=True, of=runs)
)


def lock_run_of(tx: Transaction, session_id: str) -> None:
    """Locks are taken in one order, so that none deadlocks: board, run, session, agent."""
    if tx.connection.dialect.name != "sqlite":  # which has one writer anyway
        tx.execute(_RUN_OF_SESSION, {"session_id": session_id})


def live_ruling(tx: Transaction, key: str, now: datetime) -> LiveRuling | None:
    found = tx.execute(_LIVE_RULING, {"key": key, "now": now}).first()
    return None if found is None else LiveRuling(*found)


def open_practice(tx: Transaction, agent_id: str, now: datetime) -> Sequence[datetime]:
    """When each of an agent's open practice sessions expires."""
    mine = (sessions.c.agent_id == agent_id, sessions.c.expires_at > now)
    return tx.execute(sa.select(sessions.c.expires_at).where(OPEN_PRACTICE, *mine)).scalars().all()
