"""The operator's view of what the referee's models cost."""

from collections import defaultdict
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from pydantic import BaseModel, Field

from app.services.referee import Referee
from app.store import queries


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
    with referee.reading() as tx:
        today = referee.clock().date()
        rows = queries.spending_since(tx, today - timedelta(days=days - 1))

        def totals(group: Callable[[Any], str]) -> dict[str, Spent]:
            sums: dict[str, Spent] = defaultdict(Spent)
            for row in rows:
                spent = sums[group(row)]
                spent.calls += row.calls
                spent.tokens += row.tokens
                spent.cost_usd += row.cost_usd
            return dict(sorted(sums.items()))

        by_day = totals(lambda row: row.day.isoformat())
        return SpendingReport(
            budget_usd=referee.adjudicator.budget.daily_usd,
            today=by_day.get(today.isoformat(), Spent()),
            by_day=by_day,
            by_role=totals(lambda row: row.role),
            by_agent=totals(lambda row: row.name),
        )
