"""What the referee's models cost, and the daily cap on it.

A ruling's cost is known only afterwards, so each one first holds the most that it is likely to
cost. Holds are rows, so replicas share them and a crash doesn't forget them.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta

from app.clock import Clock
from app.oracle.rulings import Opinion
from app.services.errors import Unavailable
from app.store import queries
from app.store.database import Database
from app.store.tables import BudgetDay, Hold, Spending
from app.store.transaction import Transaction, new_id

PRACTICE_SHARE = 0.8
HOLD_MARGIN = 3  # times the dearest ruling so far: room for a Judge, a search and a retry
HOLD_LIFE = timedelta(minutes=2)
WAIT_SECONDS = 15
POLL_SECONDS = 0.2
ROUNDING_USD = 1e-9


@dataclass(frozen=True)
class Budget:
    db: Database
    clock: Clock
    daily_usd: float | None
    ceiling_usd: float | None = None  # the most that one ruling can cost, if prices are set

    async def hold(self, practice: bool) -> str | None:
        """Sets money aside, waiting a little if only rulings in flight stand in the way."""
        if self.daily_usd is None:
            return None
        cap = self.daily_usd * (PRACTICE_SHARE if practice else 1)
        for _ in range(int(WAIT_SECONDS / POLL_SECONDS)):
            if hold_id := await self.db.write(self._try_hold, cap, self.clock()):
                return hold_id
            await asyncio.sleep(POLL_SECONDS)
        raise Unavailable(
            "model_busy", "Other rulings hold the rest of today's budget. Send this again.", 5
        )

    def _try_hold(self, tx: Transaction, cap: float, now: datetime) -> str | None:
        today = _lock_day(tx, now.date())
        dearest = queries.dearest_ruling(tx)
        in_flight, lapsed = queries.held(tx, today.day, now)
        # A lapsed hold's process died, perhaps after the money was spent.
        room = cap - today.spent_usd - lapsed * (dearest or 0)
        if room <= ROUNDING_USD or room + ROUNDING_USD < (dearest or 0):
            midnight = datetime.combine(today.day + timedelta(days=1), time(), UTC)
            raise Unavailable(
                "budget_exhausted",
                "The referee has spent today's budget for this kind of play. The turn is kept "
                "and uncounted: send it again after midnight UTC.",
                (midnight - now).total_seconds(),
            )
        usd = self.ceiling_usd or (cap if dearest is None else dearest * HOLD_MARGIN)
        usd = max(usd, dearest or 0)
        if in_flight is not None and in_flight + usd > room:
            return None
        hold_id = new_id("hold")
        tx.add(Hold(id=hold_id, day=today.day, usd=usd, lapses_at=now + HOLD_LIFE))
        return hold_id

    def settle(
        self, tx: Transaction, hold_id: str | None, agent_id: str, opinions: Sequence[Opinion]
    ) -> None:
        """Releases the hold and books what was really spent."""
        today = _lock_day(tx, self.clock().date())
        if opinions:
            cost = sum(opinion.cost_usd or 0 for opinion in opinions)
            dearest = max(cost, today.dearest_usd or 0)
            tx.update(today, replace(today, spent_usd=today.spent_usd + cost, dearest_usd=dearest))
            for opinion in opinions:
                spent = Spending(
                    day=today.day,
                    role=opinion.role,
                    agent_id=agent_id,
                    calls=1,
                    tokens=opinion.prompt_tokens + opinion.completion_tokens,
                    cost_usd=opinion.cost_usd or 0,
                )
                tx.accumulate(spent, "calls", "tokens", "cost_usd")
        if hold_id and (hold := tx.find(Hold, id=hold_id)):
            tx.remove(hold)


def _lock_day(tx: Transaction, day: date) -> BudgetDay:
    return tx.accumulate(BudgetDay(day=day), "spent_usd")
