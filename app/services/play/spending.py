"""The operator's view of what the referee's models cost."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta

from pydantic import BaseModel, Field

from app.services.referee import Referee
from app.store import ledger
from app.store.tables import Spending


class Spent(BaseModel):
    calls: int = 0
    tokens: int = 0
    cost_usd: float = 0


class SpendingReport(BaseModel):
    budget_usd: float | None = Field(description="For one day, from midnight UTC.")
    today: Spent
    by_day: dict[str, Spent]
    by_role: dict[str, Spent]
    by_agent: dict[str, Spent] = Field(description="A ruling is booked to the first who asked.")


def report(referee: Referee, days: int) -> SpendingReport:
    today = referee.clock().date()
    with referee.reading() as tx:
        rows = ledger.spending_since(tx, today - timedelta(days=days - 1))
    by_day = _totals((row.day.isoformat(), row) for row, _ in rows)
    return SpendingReport(
        budget_usd=referee.adjudicator.budget.daily_usd,
        today=by_day.get(today.isoformat(), Spent()),
        by_day=by_day,
        by_role=_totals((row.role, row) for row, _ in rows),
        by_agent=_totals((agent.name, row) for row, agent in rows),
    )


def _totals(rows: Iterable[tuple[str, Spending]]) -> dict[str, Spent]:
    sums: dict[str, Spent] = defaultdict(Spent)
    for group, row in rows:
        sums[group].calls += row.calls
        sums[group].tokens += row.tokens
        sums[group].cost_usd += row.cost_usd
    return dict(sorted(sums.items()))
