"""The queries that take more than equality."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import NamedTuple

import sqlalchemy as sa

from app.store import tables
from app.store.rows import Row
from app.store.tables import (
    Agent,
    Board,
    Dispute,
    Member,
    Run,
    Session,
    Standing,
    StoredRuling,
    Turn,
)
from app.store.transaction import R, Transaction

agents = tables.Agent.table
boards = Board.table
counters = tables.Counter.table
disputes = Dispute.table
holds = tables.Hold.table
members = Member.table
rulings = StoredRuling.table
runs = Run.table
sessions = Session.table
snapshots = tables.Snapshot.table
standings = tables.Standing.table
subjects = tables.StoredSubject.table
turns = tables.Turn.table

OVERDUE_A_BATCH = 50

Condition = sa.ColumnElement[bool]
Position = tuple[datetime, str]  # of the last item of a page


class Overdue(NamedTuple):
    sessions: Sequence[str]
    runs: Sequence[str]
    boards: Sequence[str]


@dataclass(frozen=True)
class RuledTurn:
    """A committed turn, less its reply's bytes, with what its ruling adds."""

    session_id: str
    turn: int
    bound_at: datetime
    answered_at: datetime
    violation: str | None
    cost_usd: float | None
    reused: bool
    basis: str | None  # a question's ruling has one, and a guess's has none
    flags: list[str] | None
    opinions: list[tables.Json] | None
    superseded_by: str | None


class LiveRuling(NamedTuple):
    """What a turn needs of a ruling. The passages that it didn't cite are most of its row."""

    id: str
    answer: str
    basis: str | None
    excerpts: list[tables.Json]
    asked_in: str | None


class PublicResult(NamedTuple):
    agent: str
    board_id: str | None
    edition: str
    score: float
    rounds: int
    wins: int
    session_id: str


@cache
def revealed(of: sa.Table) -> Condition:
    """The one rule for what may be shown.

    A practice session is revealed when it ends; a run, with its sessions, when it ends; and on a
    sealed board, not before the board closes.
    """
    board = ~boards.c.sealed | boards.c.closed_at.is_not(None)
    run = runs.c.ending.is_not(None) & runs.c.board_id.in_(sa.select(boards.c.id).where(board))
    in_revealed_run = sa.exists().where(runs.c.id == sessions.c.run_id, run).correlate(sessions)
    session = sessions.c.outcome.is_not(None) & (sessions.c.run_id.is_(None) | in_revealed_run)
    return {boards: board, runs: run, sessions: session}[of]


_PUBLIC = revealed(sessions) & sessions.c.withheld_reason.is_(None)
_OPEN_PRACTICE = sessions.c.outcome.is_(None) & sessions.c.run_id.is_(None)
# Built once, since nearly every request runs them.
_NOW = sa.bindparam("now", type_=runs.c.deadline.type)
_IDLE = sa.select(sessions.c.id).where(_OPEN_PRACTICE, sessions.c.expires_at <= _NOW)
_LATE = sa.select(runs.c.id).where(
    runs.c.ending.is_(None), runs.c.deadline <= _NOW, runs.c.waiting_since.is_(None)
)
_DUE = sa.select(boards.c.id).where(boards.c.closed_at.is_(None), boards.c.closes_at <= _NOW)
_OVERDUE = [_IDLE.limit(OVERDUE_A_BATCH), _LATE.limit(1), _DUE.limit(1)]
_LIVE_RULING = sa.select(*(rulings.c[name] for name in LiveRuling._fields)).where(
    rulings.c.live_key == sa.bindparam("key"),
    rulings.c.lapses_at.is_(None) | (rulings.c.lapses_at > _NOW),
)
_RUN_OF_SESSION = (
    sa.select(runs.c.id)
    .where(runs.c.id == sessions.c.run_id, sessions.c.id == sa.bindparam("session_id"))
    .with_for_update(key_share=True, of=runs)
)


def is_revealed(tx: Transaction, model: type[Board | Run | Session], row_id: str) -> bool:
    key = model.table.c.id
    return (
        tx.execute(sa.select(key).where(key == row_id, revealed(model.table))).first() is not None
    )


def page(
    tx: Transaction, model: type[R], after: Position | None, limit: int, *where: Condition
) -> list[R]:
    """Newest first."""
    table = model.table
    order = (table.c.created_at, table.c.id)
    query = table.select().where(*where).order_by(*(column.desc() for column in order))
    if after:
        query = query.where(sa.tuple_(*order) < after)
    return tx.select(model, query.limit(limit))


def count(tx: Transaction, model: type[Row], *where: Condition) -> int:
    query = sa.select(sa.func.count()).select_from(model.table).where(*where)
    return int(tx.execute(query).scalar_one())


def matching(model: type[Row], **values: object) -> list[Condition]:
    """Conditions for `page`; a value of None matches everything."""
    columns = model.table.c
    return [columns[name] == value for name, value in values.items() if value is not None]


def overdue(tx: Transaction, now: datetime) -> Overdue:
    """Some of what has had its time."""
    return Overdue(*(tx.execute(query, {"now": now}).scalars().all() for query in _OVERDUE))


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
    return tx.execute(sa.select(sessions.c.expires_at).where(_OPEN_PRACTICE, *mine)).scalars().all()


def finished_rounds(tx: Transaction, run_id: str) -> int:
    query = sa.select(sa.func.count(sessions.c.outcome)).where(sessions.c.run_id == run_id)
    return int(tx.execute(query).scalar_one())


def ruled_turns(tx: Transaction, where: Condition) -> list[RuledTurn]:
    columns = {**dict(rulings.c.items()), **dict(turns.c.items())}
    query = (
        sa.select(*(columns[name] for name in RuledTurn.__dataclass_fields__))
        .select_from(sessions.join(turns).outerjoin(rulings))
        .where(where, turns.c.answered_at.is_not(None))
        .order_by(turns.c.session_id, turns.c.turn)
    )
    return [RuledTurn(*row) for row in tx.execute(query)]


def turns_of_run(tx: Transaction, run_id: str) -> list[RuledTurn]:
    return ruled_turns(tx, sessions.c.run_id == run_id)


def turns_of_session(tx: Transaction, session_id: str) -> list[RuledTurn]:
    return ruled_turns(tx, sessions.c.id == session_id)


def members_at(
    tx: Transaction, board_id: str, category: str, places: Sequence[int]
) -> list[Member]:
    where = matching(Member, board_id=board_id, category=category)
    return tx.select(Member, members.select().where(*where, members.c.place.in_(places)))


def standings_of(tx: Transaction, board_id: str) -> list[tuple[Standing, Agent]]:
    """A board's rows, less those of banned agents."""
    query = sa.select(standings, agents).join(agents).where(standings.c.board_id == board_id)
    width = len(standings.c)
    found = tx.execute(query.where(~agents.c.banned))
    return [(Standing.of(row[:width]), Agent.of(row[width:])) for row in found]


def unfinished_runs(tx: Transaction, board_id: str | None = None, lock: bool = False) -> list[Run]:
    """In the order in which their agents are locked."""
    query = runs.select().where(runs.c.ending.is_(None), *matching(Run, board_id=board_id))
    query = query.order_by(runs.c.agent_id, runs.c.id)
    return tx.select(Run, query.with_for_update(key_share=True) if lock else query)


def runs_that_met(tx: Transaction, board_id: str, subject_key: str) -> list[Run]:
    rounds = tables.RunRound.table
    met = sa.exists().where(rounds.c.run_id == runs.c.id, rounds.c.subject_key == subject_key)
    query = runs.select().where(runs.c.board_id == board_id, met)
    return tx.select(Run, query.order_by(runs.c.agent_id, runs.c.id))


def revealed_runs(tx: Transaction, board_id: str) -> Sequence[str]:
    query = sa.select(runs.c.id).where(runs.c.board_id == board_id, revealed(runs))
    return tx.execute(query.order_by(runs.c.created_at, runs.c.id)).scalars().all()


def unsummed_runs(tx: Transaction) -> list[Run]:
    """Ended, under a release that kept other figures."""
    query = runs.select().where(runs.c.ending.is_not(None), runs.c.figures.is_(None))
    return tx.select(Run, query.order_by(runs.c.agent_id))


def snapshot_states(tx: Transaction, hashes: Collection[str]) -> dict[str, str | None]:
    """Which of these snapshots are stored, each with the reason it is withheld, if it is."""
    columns = (snapshots.c.sha256, snapshots.c.withheld_reason)
    found = tx.execute(sa.select(*columns).where(snapshots.c.sha256.in_(hashes)))
    return {row.sha256: row.withheld_reason for row in found}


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


def purge(tx: Transaction, now: datetime) -> None:
    tx.execute(counters.delete().where(counters.c.ends_at <= now))
    tx.execute(holds.delete().where(holds.c.day < now.date(), holds.c.lapses_at <= now))
