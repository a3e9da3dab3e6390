"""The rescores that stand, and the rounds that a dispute bears on."""

from typing import NamedTuple

import sqlalchemy as sa

from app.store.queries import (
    Condition,
    matching,
    rescores,
    revealed,
    reversed_in,
    rulings,
    runs,
    sessions,
    subjects,
    turns,
)
from app.store.tables import Rescore, RunRound, table_of
from app.store.transaction import Transaction

_wins = rescores.alias()
_WON_AGAIN = sa.exists().where(
    _wins.c.session_id == rescores.c.session_id,
    _wins.c.remedy == "won",
    ~reversed_in(_wins, "rescores"),
)
# It is a reversal that leaves a round cut short, so only another win can mend that.
STANDS = sa.case(
    (rescores.c.remedy == "cut_short", ~_WON_AGAIN), else_=~reversed_in(rescores, "rescores")
)


class Sent(NamedTuple):
    """An answered turn, with what is needed of its round."""

    session_id: str
    turn: int
    raw: bytes
    reply: str
    agent_id: str
    board_id: str | None
    spelling: bool
    withheld_reason: str | None
    revealed: bool


def standing(tx: Transaction, *where: Condition, **values: str) -> list[Rescore]:
    """Those that no reversal has undone."""
    query = rescores.select().where(STANDS, *where, *matching(Rescore, **values))
    return tx.select(Rescore, query.order_by(rescores.c.created_at, rescores.c.session_id))


def undone(tx: Transaction, **values: str) -> list[Rescore]:
    where = ~STANDS, rescores.c.remedy != "cut_short", *matching(Rescore, **values)
    return tx.select(Rescore, rescores.select().where(*where))


def on_subject(identity: str) -> Condition:
    return rescores.c.subject_key.in_(_versions(identity))


def sent_with_words(tx: Transaction, identity: str, first_words: str) -> list[Sent]:
    """The turns played here on this subject whose move starts with these words, oldest first."""
    columns = {**dict(sessions.c.items()), **dict(turns.c.items()), "revealed": revealed(sessions)}
    query = (
        sa.select(*(columns[name] for name in Sent._fields))
        .select_from(rulings.join(turns).join(sessions))
        .where(
            rulings.c.subject_key.in_(_versions(identity)),
            rulings.c.search_text.startswith(first_words, autoescape=True),
            sessions.c.salt.is_not(None),  # which an imported round lacks
        )
        .order_by(sessions.c.created_at, sessions.c.id, turns.c.turn)
    )
    return [Sent(*row) for row in tx.execute(query)]


def runs_without(tx: Transaction, board_id: str, subject_key: str) -> list[str]:
    """The ids of the board's runs that count, and have no round on this subject."""
    planned = table_of(RunRound)
    met = sa.exists().where(planned.c.run_id == runs.c.id, planned.c.subject_key == subject_key)
    counts = runs.c.board_id == board_id, runs.c.void_reason.is_(None)
    return list(tx.execute(sa.select(runs.c.id).where(*counts, ~met).order_by(runs.c.id)).scalars())


def _versions(identity: str) -> sa.Select[str]:
    return sa.select(subjects.c.key).where(subjects.c.identity == identity)
