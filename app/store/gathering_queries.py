"""How far a board's gathering has got."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from app.store.queries import Condition, boards, members
from app.store.tables import GatheredPages, Gathering, table_of
from app.store.transaction import Transaction

gatherings = table_of(Gathering)
pages = table_of(GatheredPages)


class Progress(NamedTuple):
    tried: int
    failures: dict[str, int]  # for each failure, how many subjects had it


def unfinished(tx: Transaction, recipe: str) -> Sequence[str]:
    """The ids of the boards."""
    query = sa.select(gatherings.c.board_id).join(boards).where(gatherings.c.recipe == recipe)
    waiting = query.where(gatherings.c.finished_at.is_(None), boards.c.closed_at.is_(None))
    return tx.execute(waiting).scalars().all()


def next_untried(tx: Transaction, gathering: Gathering) -> str | None:
    """A subject's key, in the board's own order, which play can't affect."""
    tried = sa.exists().where(_of(gathering), pages.c.subject_key == members.c.subject_key)
    query = sa.select(members.c.subject_key).where(members.c.board_id == gathering.board_id, ~tried)
    return tx.execute(query.order_by(members.c.position).limit(1)).scalar()


def failed(tx: Transaction, gathering: Gathering) -> list[GatheredPages]:
    """The least tried first."""
    query = pages.select().where(_of(gathering), pages.c.failure.is_not(None))
    return tx.select(GatheredPages, query.order_by(pages.c.attempts, pages.c.subject_key))


def progress(tx: Transaction, gathering: Gathering) -> Progress:
    query = sa.select(pages.c.failure, sa.func.count()).where(_of(gathering))
    counts = tx.execute(query.group_by(pages.c.failure)).all()
    failures = {failure: count for failure, count in counts if failure}
    return Progress(sum(count for _, count in counts), failures)


def missing(tx: Transaction, gathering: Gathering) -> Counter[str]:
    """Each source's reasons for having no page, and for how many subjects each holds."""
    found = tx.execute(sa.select(pages.c.missing).where(_of(gathering))).scalars()
    return Counter(f"{source} {why}" for each in found for source, why in each.items())


def _of(gathering: Gathering) -> Condition:
    return (pages.c.board_id == gathering.board_id) & (pages.c.recipe == gathering.recipe)
