"""The queries of boards, runs and their figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic import BaseModel

from app.store import tables
from app.store.correction_queries import SUPERSEDING_ANSWER
from app.store.queries import (
    NOW,
    OPEN_PRACTICE,
    Condition,
    boards,
    matching,
    members,
    revealed,
    rulings,
    runs,
    sessions,
    subjects,
    turns,
)
from app.store.tables import Board, Json, Member, Run, Session, Turn, table_of
from app.store.transaction import Transaction

rounds = table_of(tables.RunRound)

OVERDUE_A_BATCH = 50
# Whatever locks several runs, and then their agents, takes them in this order, or it may deadlock.
LOCK_ORDER = runs.c.agent_id, runs.c.id
FLAGGED = (sa.cast(rulings.c.flags, sa.Text) != "[]") | SUPERSEDING_ANSWER.is_not(None)
_COUNTS = ~rounds.c.result["excluded"].as_boolean()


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
    superseding_answer: str | None


class CategoryScore(BaseModel):
    score: float
    success_rate: float
    rounds: int


# Built once, since nearly every request runs them.
_IDLE = sa.select(sessions.c.id).where(OPEN_PRACTICE, sessions.c.expires_at <= NOW)
_LATE = sa.select(runs.c.id).where(
    runs.c.ending.is_(None), runs.c.deadline <= NOW, runs.c.waiting_since.is_(None)
)
_DUE = sa.select(boards.c.id).where(boards.c.closed_at.is_(None), boards.c.closes_at <= NOW)
_OVERDUE = [_IDLE.limit(OVERDUE_A_BATCH), _LATE.limit(1), _DUE.limit(1)]


def overdue(tx: Transaction, now: datetime) -> Overdue:
    """One batch of the rows whose deadline has passed."""
    return Overdue(*(tx.execute(query, {"now": now}).scalars().all() for query in _OVERDUE))


def finished_rounds(tx: Transaction, run_id: str) -> int:
    query = sa.select(sa.func.count(sessions.c.outcome)).where(sessions.c.run_id == run_id)
    return int(tx.execute(query).scalar_one())


def ruled_turns(tx: Transaction, of: Run | Session, *where: Condition) -> list[RuledTurn]:
    owner = sessions.c.run_id if isinstance(of, Run) else sessions.c.id
    columns = {**dict(rulings.c.items()), **dict(turns.c.items())}
    named: dict[str, Any] = {**columns, "superseding_answer": SUPERSEDING_ANSWER}
    query = (
        sa.select(*(named[name] for name in RuledTurn.__dataclass_fields__))
        .select_from(sessions.join(turns).outerjoin(rulings))
        .where(owner == of.id, turns.c.answered_at.is_not(None), *where)
        .order_by(turns.c.session_id, turns.c.turn)
    )
    return [RuledTurn(*row) for row in tx.execute(query)]


def questions_of(tx: Transaction, run: Run) -> list[Turn]:
    """The run's turns that asked a question and got an answer."""
    query = turns.select().select_from(sessions.join(turns).join(rulings))
    asked = turns.c.answered_at.is_not(None), rulings.c.basis.is_not(None)
    return tx.select(Turn, query.where(sessions.c.run_id == run.id, *asked))


def subjects_of(tx: Transaction, run: Run) -> list[str]:
    """Their keys: in the board's order or, if it is drawn, in the run's."""
    query = sa.select(rounds.c.subject_key).where(rounds.c.run_id == run.id)
    if tx.one(Board, id=run.board_id).draw:
        return list(tx.execute(query.order_by(rounds.c.run_index)).scalars())
    met = set(tx.execute(query.where(rounds.c.round == 1)).scalars())
    listed = sa.select(members.c.subject_key).where(members.c.board_id == run.board_id)
    return [key for key in tx.execute(listed.order_by(members.c.position)).scalars() if key in met]


def results_of(tx: Transaction, run_id: str, keys: Sequence[str] | None = None) -> Sequence[Json]:
    query = sa.select(rounds.c.result).where(rounds.c.run_id == run_id)
    if keys is not None:
        query = query.where(rounds.c.subject_key.in_(keys))
    return tx.execute(query.order_by(rounds.c.run_index)).scalars().all()


def worst_results(tx: Transaction, run_id: str, limit: int) -> Sequence[Json]:
    """Of the rounds that still count. Among equals, those that were played come first."""
    score, replies = (rounds.c.result[name].as_integer() for name in ("score", "replies"))
    query = (
        sa.select(rounds.c.result)
        .where(rounds.c.run_id == run_id, _COUNTS)
        .order_by(score.desc(), replies == 0, rounds.c.run_index)
    )
    return tx.execute(query.limit(limit)).scalars().all()


def category_scores(tx: Transaction, run: Run) -> dict[str, CategoryScore]:
    # Not a join: `rounds` has no index on its subject, and would be read once for each member.
    category = sa.select(members.c.category).where(members.c.subject_key == rounds.c.subject_key)
    named = category.limit(1).scalar_subquery().label("name")
    won = sa.case((rounds.c.result["outcome"].as_string() == "success", 1), else_=0)
    sums = sa.func.sum(rounds.c.result["score"].as_integer()), sa.func.sum(won), sa.func.count()
    query = sa.select(named, *sums).where(rounds.c.run_id == run.id, _COUNTS).group_by(named)
    return {
        name: CategoryScore(score=total / count, success_rate=wins / count, rounds=count)
        for name, total, wins, count in sorted(tx.execute(query))
    }


def members_at(
    tx: Transaction, board_id: str, category: str, numbers: Sequence[int]
) -> list[Member]:
    where = matching(Member, board_id=board_id, category=category)
    return tx.select(Member, members.select().where(*where, members.c.number.in_(numbers)))


def names_on(tx: Transaction, board_id: str) -> list[list[str]]:
    """Each subject's name and aliases."""
    content = subjects.c.content
    query = sa.select(content["name"].as_string(), content["aliases"]).join_from(members, subjects)
    found = tx.execute(query.where(members.c.board_id == board_id).order_by(members.c.position))
    return [[name, *(aliases or ())] for name, aliases in found]


def unfinished_runs(tx: Transaction, board_id: str | None = None, lock: bool = False) -> list[Run]:
    query = runs.select().where(runs.c.ending.is_(None), *matching(Run, board_id=board_id))
    query = query.order_by(*LOCK_ORDER)
    return tx.select(Run, query.with_for_update(key_share=True) if lock else query)


def locked_runs(tx: Transaction, board_id: str) -> list[Run]:
    query = runs.select().where(runs.c.board_id == board_id).order_by(*LOCK_ORDER)
    return tx.select(Run, query.with_for_update(key_share=True))


def runs_that_met(tx: Transaction, board_id: str, subject_key: str) -> list[Run]:
    met = sa.exists().where(rounds.c.run_id == runs.c.id, rounds.c.subject_key == subject_key)
    query = runs.select().where(runs.c.board_id == board_id, met)
    return tx.select(Run, query.order_by(*LOCK_ORDER))


def revealed_runs(tx: Transaction, board_id: str) -> Sequence[str]:
    query = sa.select(runs.c.id).where(runs.c.board_id == board_id, revealed(runs))
    return tx.execute(query.order_by(runs.c.created_at, runs.c.id)).scalars().all()


def unsummed_runs(tx: Transaction) -> list[Run]:
    """The runs that ended under a release which stored other figures."""
    query = runs.select().where(runs.c.ending.is_not(None), runs.c.figures.is_(None))
    return tx.select(Run, query.order_by(*LOCK_ORDER))
