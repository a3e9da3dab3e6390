"""The queries about money: what has been spent, and what is held."""

from datetime import date, datetime

import sqlalchemy as sa

from app.store import tables
from app.store.queries import holds, matching
from app.store.tables import table_of
from app.store.transaction import Transaction

days = table_of(tables.BudgetDay)
spending = table_of(tables.Spending)


def dearest_ruling(tx: Transaction) -> float | None:
    """What the dearest ruling cost, on the last two days on which any was made."""
    known = sa.select(days.c.dearest_usd).where(days.c.dearest_usd.is_not(None))
    return max(tx.execute(known.order_by(days.c.day.desc()).limit(2)).scalars(), default=None)


def committed_usd(
    tx: Transaction, agent_id: str | None, now: datetime
) -> tuple[float, float | None]:
    """The dollars spent today, by one agent or by all; and those in live holds, if there is one.

    A lapsed hold's process died, perhaps after its call was billed: it counts as one dear ruling.
    """
    booked = sa.select(days.c.spent_usd).where(days.c.day == now.date())
    if agent_id:
        own = matching(tables.Spending, day=now.date(), agent_id=agent_id)
        booked = sa.select(sa.func.sum(spending.c.cost_usd)).where(*own)
    live, dearest = holds.c.lapses_at > now, dearest_ruling(tx) or 0
    lost = sa.case((holds.c.usd < dearest, holds.c.usd), else_=dearest)
    query = sa.select(
        booked.scalar_subquery(),
        sa.func.sum(sa.case((~live & (holds.c.day == now.date()), lost))),
        sa.func.sum(sa.case((live, holds.c.usd))),
    ).where(*matching(tables.Hold, agent_id=agent_id))
    spent, lapsed, held = tx.execute(query).one()
    return (spent or 0) + (lapsed or 0), held


def renew_hold(tx: Transaction, hold_id: str, until: datetime) -> None:
    tx.execute(holds.update().where(holds.c.id == hold_id).values(lapses_at=until))


def spending_since(tx: Transaction, day: date) -> list[tuple[tables.Spending, tables.Agent]]:
    return tx.pairs(tables.Spending, tables.Agent, spending.c.day >= day)
