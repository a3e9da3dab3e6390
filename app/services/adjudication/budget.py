"""What the referee's models cost, and the daily cap on it.

A call's cost is known only afterwards, so its worst case is held first. Holds are rows, which
replicas share. A call that doesn't fit beside the others' holds waits for them. One that doesn't
fit even alone goes ahead if any money is left, so the cap is passed by one ruling at most.
"""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta
from weakref import WeakValueDictionary

from app.clock import Clock
from app.llm.metering import at_dear_prices
from app.oracle.rulings import Opinion
from app.services.adjudication.queue import Lane
from app.services.errors import Unavailable
from app.store import ledger
from app.store.database import Database, StoreError
from app.store.tables import BudgetDay, Hold, Spending
from app.store.transaction import Transaction, new_id

PRACTICE_SHARE = 0.8
USUAL_CALLS = 2  # held from the start, so that money seldom runs out in the middle of a ruling
HOLD_LIFE = timedelta(seconds=20)
RENEW_SECONDS = 5
POLL_SECONDS = 0.25  # for the holds of other replicas
ROUNDING_USD = 1e-9


class Exhausted(Unavailable):
    def __init__(self, whose: str, now: datetime) -> None:
        midnight = datetime.combine(now.date() + timedelta(days=1), time(), UTC)
        detail = f"{whose} is spent. The turn is kept and uncounted: send it after midnight UTC."
        super().__init__("budget_exhausted", detail, (midnight - now).total_seconds())


@dataclass
class Bill:
    """One ruling's calls so far."""

    lane: Lane
    hold_id: str = field(default_factory=lambda: new_id("hold"))
    opinions: Sequence[Opinion] = ()
    booked: int = 0  # how many of the opinions
    begun: bool = False


class Budget:
    def __init__(
        self, db: Database, clock: Clock, daily_usd: float | None, agent_share: float
    ) -> None:
        self.daily_usd = daily_usd
        self._db = db
        self._clock = clock
        self._agent_share = agent_share
        # One ruling of each lane tries at a time, so that lanes take turns here too.
        self._lanes: WeakValueDictionary[Lane, asyncio.Lock] = WeakValueDictionary()
        self._freed = {True: asyncio.Event(), False: asyncio.Event()}  # ranked play wakes first

    @asynccontextmanager
    async def metering(self, lane: Lane) -> AsyncIterator[Bill]:
        """Keeps the bill's hold alive during the block, which must end with `settle`."""
        bill = Bill(lane)
        if self.daily_usd is None:
            yield bill
            return
        # Even if no call turns out to be needed: that depends on the subject, and a refusal can't.
        await self.check(lane)
        renewing = asyncio.create_task(self._renew(bill))
        try:
            yield bill
        finally:
            renewing.cancel()
            for freed in self._freed.values():
                freed.set()
                freed.clear()

    async def check(self, lane: Lane) -> None:
        """Raises `Exhausted` if the lane has no money left today."""
        if self.daily_usd is not None:
            await self._db.read(self._has_room, Bill(lane), 0, False)

    def settle(self, tx: Transaction, bill: Bill) -> None:
        """Books what was really spent, and releases the hold."""
        self._book(tx, bill)
        if self.daily_usd is not None and (hold := tx.find(Hold, id=bill.hold_id)):
            tx.remove(hold)

    async def hold(self, bill: Bill, worst_usd: float, opinions: Sequence[Opinion]) -> None:
        """Comes before each paid call, and waits until there is money for it."""
        if self.daily_usd is None:
            return
        bill.opinions = opinions
        line = self._lanes.setdefault(bill.lane, asyncio.Lock())
        async with nullcontext() if bill.begun else line:  # the line may be waiting for its hold
            while True:
                held = await self._db.write(self._try_hold, bill, worst_usd)
                bill.booked, bill.begun = len(opinions), bill.begun or held
                if held:
                    return
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._freed[bill.lane.ranked].wait(), POLL_SECONDS)

    def _try_hold(self, tx: Transaction, bill: Bill, worst_usd: float) -> bool:
        """A ruling that must wait gives up its hold, so that no two wait for each other."""
        just_spent, now = self._book(tx, bill), self._clock()
        if own := tx.find(Hold, id=bill.hold_id):
            tx.remove(own)
        left = own.usd - just_spent if own and own.lapses_at > now else 0
        if bill.begun:
            usd = max(worst_usd, left)
        else:
            # A provider may charge more than the prices that are set.
            usd = max(worst_usd * USUAL_CALLS, ledger.dearest_ruling(tx) or 0)
        if not ((own and usd <= left) or self._has_room(tx, bill, usd, own is not None)):
            return False
        payer, until = bill.lane.agent_id, now + HOLD_LIFE
        tx.add(Hold(id=bill.hold_id, agent_id=payer, day=now.date(), usd=usd, lapses_at=until))
        return True

    def _has_room(self, tx: Transaction, bill: Bill, usd: float, under_way: bool) -> bool:
        """Raises `Exhausted` if waiting would be of no use."""
        assert self.daily_usd is not None
        now, (agent_id, ranked) = self._clock(), bill.lane
        caps: list[tuple[str, str | None, float]] = [
            ("Today's budget for this kind of play", None, 1 if ranked else PRACTICE_SHARE)
        ]
        if self._agent_share < 1:
            caps.append(("This agent's share of today's budget", agent_id, self._agent_share))
        fits = True
        for whose, payer, share in caps:
            spent, held = ledger.committed_usd(tx, payer, now)
            room = self.daily_usd * share - spent
            if room <= ROUNDING_USD and not under_way:
                raise Exhausted(whose, now)
            fits &= held is None or held + usd <= room + ROUNDING_USD
        return fits

    def _book(self, tx: Transaction, bill: Bill) -> float:
        """Gives the dollars newly booked. It locks the day's row, and so all of the budget."""
        today = tx.accumulate(BudgetDay(day=self._clock().date()), "spent_usd")
        fresh = bill.opinions[bill.booked :]
        for opinion in fresh:
            spent = Spending(
                day=today.day,
                role=opinion.role,
                agent_id=bill.lane.agent_id,
                calls=1,
                tokens=opinion.prompt_tokens + opinion.completion_tokens,
                cost_usd=self._cost(opinion),
            )
            tx.accumulate(spent, "calls", "tokens", "cost_usd")
        usd = sum(map(self._cost, fresh))
        if fresh:
            dearest = max(sum(map(self._cost, bill.opinions)), today.dearest_usd or 0)
            with tx.changing(today):
                today.spent_usd = today.spent_usd + usd
                today.dearest_usd = dearest
        return usd

    def _cost(self, opinion: Opinion) -> float:
        """Under a budget, a cost that nobody knows can't be taken for nothing."""
        if opinion.cost_usd is None and self.daily_usd is not None:
            return at_dear_prices(opinion.prompt_tokens, opinion.completion_tokens)
        return opinion.cost_usd or 0

    async def _renew(self, bill: Bill) -> None:
        while True:
            await asyncio.sleep(RENEW_SECONDS)
            with suppress(StoreError):
                await self._db.write(ledger.renew_hold, bill.hold_id, self._clock() + HOLD_LIFE)
