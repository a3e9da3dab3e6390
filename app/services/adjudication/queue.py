"""Whose ruling goes to the model next: agents take turns, and ranked play comes first."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from app.services.errors import Unavailable
from app.services.limits import Capacity


class Lane(NamedTuple):
    """One agent's rulings of one kind."""

    agent_id: str
    ranked: bool


class FairQueue:
    def __init__(self, capacity: Capacity) -> None:
        self.refused = 0  # for the metrics
        self._capacity = capacity
        self._running: Counter[Lane] = Counter()
        self._waiting: dict[Lane, deque[asyncio.Future[bool]]] = {}  # in the order of their turns

    def __len__(self) -> int:
        return self._running.total() + sum(map(len, self._waiting.values()))

    @asynccontextmanager
    async def slot(self, lane: Lane) -> AsyncIterator[None]:
        """For work that `Referee.see_through` runs, which no caller can cancel."""
        admitted: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(lane, deque()).append(admitted)
        self._admit()
        if len(self) > self._capacity.at_once + self._capacity.queue:
            self._refuse(self._fullest(lane))
        if not await asyncio.shield(admitted):
            detail = "The model's queue is full. The turn is kept and uncounted: send it again."
            raise Unavailable("model_busy", detail, 5)
        try:
            yield
        finally:
            self._running -= Counter([lane])
            self._admit()

    def _admit(self) -> None:
        while self._running.total() < self._capacity.at_once:
            ready = [lane for lane in self._waiting if self._running[lane] < self._capacity.each]
            if not ready:
                return
            lane = min(ready, key=lambda lane: (not lane.ranked, self._running[lane]))
            self._running[lane] += 1
            waiting = self._waiting.pop(lane)
            waiting.popleft().set_result(True)
            if waiting:
                self._waiting[lane] = waiting

    def _fullest(self, newcomer: Lane) -> Lane:
        """Practice lanes with several rulings waiting give way first, and lone rulings last."""

        def blame(lane: Lane) -> tuple[bool, int, bool, bool]:
            waiting = len(self._waiting[lane])
            return waiting > 1 and not lane.ranked, waiting, not lane.ranked, lane == newcomer

        return max(self._waiting, key=blame)

    def _refuse(self, lane: Lane) -> None:
        self.refused += 1
        self._waiting[lane].pop().set_result(False)
        if not self._waiting[lane]:
            del self._waiting[lane]
