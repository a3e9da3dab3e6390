"""The queries that take more than equality."""

from collections.abc import Collection, Sequence
from datetime import date, datetime
from functools import cache
from typing import Any, cast

import sqlalchemy as sa

from app.store import tables
from app.store.tables import Board, Dispute, Run, Session, StoredRuling, Table
from app.store.transaction import Row, Transaction, table_of

agents = table_of(tables.Agent)
boards = table_of(Board)
counters = table_of(tables.Counter)
days = table_of(tables.BudgetDay)
disputes = table_of(Dispute)
holds = table_of(tables.Hold)
rulings = table_of(StoredRuling)
runs = table_of(Run)
sessions = table_of(Session)
snapshots = table_of(tables.Snapshot)
spending = table_of(tables.Spending)
standings = table_of(tables.Standing)
subjects = table_of(tables.StoredSubject)
turns = table_of(tables.Turn)

OVERDUE_A_BATCH = 50

Rows = Sequence[Any]
Condition = sa.ColumnElement[bool]
Position = tuple[datetime, str]  # of the last item of a page


@cache
def revealed(of: type[Board | Run | Session]) -> Condition:
    """The one rule for what may be shown.

    A practice session is revealed when it ends; a run, with its sessions, when it ends; and on a
    sealed board, not before the board closes.
    """
    board = ~boards.c.sealed | boards.c.closed_at.is_not(None)
    run = runs.c.ending.is_not(None) & runs.c.board_id.in_(sa.select(boards.c.id).where(board))
    in_revealed_run = sa.exists().where(runs.c.id == sessions.c.run_id, run).correlate(sessions)
    session = sessions.c.outcome.is_not(None) & (sessions.c.run_id.is_(None) | in_revealed_run)
    return {Board: board, Run: run, Session: session}[of]


_PUBLIC = revealed(Session) & sessions.c.withheld_reason.is_(None)
_OPEN_PRACTICE = sessions.c.outcome.is_(None) & sessions.c.run_id.is_(None)
# Built once, since nearly every request runs them.
_NOW = sa.bindparam("now", type_=runs.c.deadline.type)
_IDLE = sa.select(sessions.c.id).where(_OPEN_PRACTICE, sessions.c.expires_at <= _NOW)
_LATE = sa.select(runs.c.id).where(runs.c.ending.is_(None), runs.c.deadline <= _NOW)
_OVERDUE = [_IDLE.limit(OVERDUE_A_BATCH), _LATE.limit(1)]  # each run locks its agent
_RUN_OF_SESSION = (
    sa.select(runs.c.id)
    .where(runs.c.id == sessions.c.run_id, sessions.c.id == sa.bindparam("session_id"))
    .with_for_update(key_share=True, of=runs)
)


def is_revealed(tx: Transaction, model: type[Board | Run | Session], row_id: str) -> bool:
    key = table_of(model).c.id
    return tx.execute(sa.select(key).where(key == row_id, revealed(model))).first() is not None


def page(
    tx: Transaction, model: type[Row], after: Position | None, limit: int, *where: Condition
) -> Sequence[Row]:
    """Newest first."""
    table = table_of(model)
    order = (table.c.created_at, table.c.id)
    query = table.select().where(*where).order_by(*(column.desc() for column in order))
    if after:
        query = query.where(sa.tuple_(*order) < after)
    return cast(Sequence[Row], tx.execute(query.limit(limit)).all())


def matching(model: type[Table], **values: object) -> list[Condition]:
    """Conditions for `page`; a value of None matches everything."""
    columns = table_of(model).c
    return [columns[name] == value for name, value in values.items() if value is not None]


def overdue(tx: Transaction, now: datetime) -> tuple[Sequence[str], Sequence[str]]:
    """Some of the practice sessions, and of the runs, whose time is up."""
    idle, late = (tx.execute(query, {"now": now}).scalars().all() for query in _OVERDUE)
    return idle, late


def lock_run_of(tx: Transaction, session_id: str) -> None:
    """Locks are taken in one order, so that none deadlocks: board, run, session, agent."""
    if tx.connection.dialect.name != "sqlite":  # which has one writer anyway
        tx.execute(_RUN_OF_SESSION, {"session_id": session_id})


def open_practice(tx: Transaction, agent_id: str, now: datetime) -> Sequence[datetime]:
    """When each of an agent's open practice sessions expires."""
    mine = (sessions.c.agent_id == agent_id, sessions.c.expires_at > now)
    return tx.execute(sa.select(sessions.c.expires_at).where(_OPEN_PRACTICE, *mine)).scalars().all()


def finished_rounds(tx: Transaction, run_id: str) -> int:
    query = sa.select(sa.func.count(sessions.c.outcome)).where(sessions.c.run_id == run_id)
    return int(tx.execute(query).scalar_one())


def turns_of_run(tx: Transaction, run_id: str) -> Rows:
    """Each committed turn, with its ruling's flags and opinions."""
    ruled = (rulings.c.flags, rulings.c.opinions, rulings.c.superseded_by)
    query = (
        sa.select(*(column for column in turns.c if column.name != "raw"), *ruled)
        .select_from(sessions.join(turns).outerjoin(rulings))
        .where(sessions.c.run_id == run_id, turns.c.answered_at.is_not(None))
        .order_by(turns.c.session_id, turns.c.turn)
    )
    return tx.execute(query).all()


def standings_of(tx: Transaction, board_id: str) -> Rows:
    """A board's rows, less those of banned agents."""
    query = (
        sa.select(standings, agents.c.name, agents.c.model, agents.c.url)
        .select_from(standings.join(agents))
        .where(standings.c.board_id == board_id, ~agents.c.banned)
    )
    return tx.execute(query).all()


def unfinished_runs(tx: Transaction, board_id: str) -> Sequence[Run]:
    query = runs.select().where(runs.c.board_id == board_id, runs.c.ending.is_(None))
    return cast(Sequence[Run], tx.execute(query.order_by(runs.c.agent_id)).all())


def runs_under_other_oracles(tx: Transaction, oracle_id: str) -> Rows:
    """(oracle id, number of unfinished runs)."""
    stranded = (runs.c.ending.is_(None), runs.c.oracle_id != oracle_id)
    query = sa.select(runs.c.oracle_id, sa.func.count()).where(*stranded)
    return tx.execute(query.group_by(runs.c.oracle_id)).all()


def snapshot_states(tx: Transaction, hashes: Collection[str]) -> dict[str, str | None]:
    """Which of these snapshots are stored, each with the reason it is withheld, if it is."""
    columns = (snapshots.c.sha256, snapshots.c.withheld_reason)
    found = tx.execute(sa.select(*columns).where(snapshots.c.sha256.in_(hashes)))
    return {row.sha256: row.withheld_reason for row in found}


def _named(key: sa.ColumnElement[str], name_key: str) -> Condition:
    return key.in_(sa.select(subjects.c.key).where(subjects.c.name_key == name_key))


def public_results(tx: Transaction, name_key: str, limit: int) -> Rows:
    """How each agent fared on a subject in revealed play, on each board and in practice."""
    run = runs.alias()
    groups = (agents.c.id, agents.c.name, sessions.c.board_id, sessions.c.edition)
    mean = sa.func.avg(sessions.c.score).label("score")
    query = (
        sa.select(
            *groups,
            mean,
            sa.func.count().label("rounds"),
            sa.func.sum(sa.case((sessions.c.outcome == "success", 1), else_=0)).label("wins"),
            sa.func.max(sessions.c.id).label("session_id"),
            sa.func.max(sessions.c.subject_key).label("subject_key"),
        )
        .select_from(sessions.join(agents).outerjoin(run, run.c.id == sessions.c.run_id))
        .where(_named(sessions.c.subject_key, name_key), _PUBLIC)
        .where(~agents.c.banned, run.c.void_reason.is_(None))
        .group_by(*groups)
        .order_by(sessions.c.board_id.nulls_last(), mean, agents.c.name)
    )
    return tx.execute(query.limit(limit)).all()


def public_rulings(name_key: str, words: Sequence[str]) -> list[Condition]:
    """Conditions for `page`: a subject's rulings that revealed play has met."""
    met = sa.exists().select_from(turns.join(sessions)).where(turns.c.ruling_id == rulings.c.id)
    return [
        _named(rulings.c.subject_key, name_key),
        met.where(_PUBLIC),
        *(rulings.c.search_text.contains(word, autoescape=True) for word in words),
    ]


def first_public_turn(tx: Transaction, ruling_id: str) -> tables.Turn:
    query = turns.select().join(sessions).where(turns.c.ruling_id == ruling_id, _PUBLIC)
    return cast(tables.Turn, tx.execute(query.order_by(turns.c.bound_at).limit(1)).one())


def public_disputes() -> Condition:
    """Decided, and about a round that anyone may read."""
    shown = sa.exists().where(sessions.c.id == disputes.c.session_id, _PUBLIC)
    return (disputes.c.status != "open") & shown


def dearest_ruling(tx: Transaction) -> float | None:
    """What the dearest ruling cost, on the last two days on which any was made."""
    known = sa.select(days.c.dearest_usd).where(days.c.dearest_usd.is_not(None))
    return max(tx.execute(known.order_by(days.c.day.desc()).limit(2)).scalars(), default=None)


def held(tx: Transaction, day: date, now: datetime) -> tuple[float | None, int]:
    """The dollars in live holds (None if there is none), and how many holds have lapsed."""
    live = holds.c.lapses_at > now
    totals = (sa.func.sum(sa.case((live, holds.c.usd))), sa.func.count(sa.case((~live, 1))))
    usd, lapsed = tx.execute(sa.select(*totals).where(holds.c.day == day)).one()
    return usd, lapsed


def spending_since(tx: Transaction, day: date) -> Rows:
    query = sa.select(spending, agents.c.name).select_from(spending.join(agents))
    return tx.execute(query.where(spending.c.day >= day)).all()


def purge(tx: Transaction, now: datetime) -> None:
    tx.execute(counters.delete().where(counters.c.ends_at <= now))
    tx.execute(holds.delete().where(holds.c.day < now.date()))
