"""The queries of play: a session's lock, and the one ruling that each question has."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from app.game.contract import Action, normalise, texts
from app.game.editions import EDITIONS
from app.game.wire import canonical, sha256
from app.store import tables
from app.store.queries import NOW, OPEN_PRACTICE, lapsed, rulings, runs, sessions
from app.store.tables import Board, Session
from app.store.transaction import Transaction


class LiveRuling(NamedTuple):
    """What a turn needs of a ruling. The passages that it didn't cite are most of its row."""

    id: str
    answer: str
    basis: str | None
    excerpts: list[tables.Json]
    asked_in: str | None
    took_seconds: float | None


# Built once, since every turn runs them.
_LIVE_RULING = sa.select(*(rulings.c[name] for name in LiveRuling._fields)).where(
    rulings.c.live_key == sa.bindparam("key"), ~lapsed(NOW)
)
_RUN_OF_SESSION = (
    sa.select(runs.c.id)
    .where(runs.c.id == sessions.c.run_id, sessions.c.id == sa.bindparam("session_id"))
    .with_for_update(key_share=True, of=runs)
)


def locked_session(tx: Transaction, agent_id: str, session_id: str) -> Session | None:
    """Locks are taken in one order, so that none deadlocks: board, run, session, agent."""
    if tx.dialect != "sqlite":  # which has one writer anyway
        tx.execute(_RUN_OF_SESSION, {"session_id": session_id})
    return tx.find(Session, id=session_id, agent_id=agent_id, lock=True)


def ruling_key(session: Session, board: Board | None, oracle_id: str, action: Action) -> str:
    """Moves with the same key share a ruling.

    On a drawn board no two rounds do: a shared ruling would show that they have one subject.
    """
    owner = session.id if board and board.draw else session.board_id
    scope = [owner, session.subject_key, oracle_id, EDITIONS[session.edition].answers]
    if not session.spelling and not session.board_id:
        scope.append("no spelling")
    return sha256(canonical([*scope, texts(normalise(action))]))


def place(session: Session, turn: int) -> str:
    """A ruling's `asked_in`."""
    return f"{session.id}/{turn}"


def live_ruling(tx: Transaction, key: str, now: datetime) -> LiveRuling | None:
    found = tx.execute(_LIVE_RULING, {"key": key, "now": now}).first()
    return None if found is None else LiveRuling(*found)


def retire_if_lapsed(tx: Transaction, key: str, now: datetime) -> None:
    tx.execute(rulings.update().where(rulings.c.live_key == key, lapsed(now)).values(live_key=None))


def open_practice(tx: Transaction, agent_id: str, now: datetime) -> Sequence[datetime]:
    """When each of an agent's open practice sessions expires."""
    mine = (sessions.c.agent_id == agent_id, sessions.c.expires_at > now)
    return tx.execute(sa.select(sessions.c.expires_at).where(OPEN_PRACTICE, *mine)).scalars().all()
