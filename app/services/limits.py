"""The referee's limits, and the counting of rates. `docs/hosting.md` lists them for users."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import IPv6Address, ip_network
from typing import Literal

from app.clock import Clock
from app.services.errors import RateLimited
from app.store.database import Database, StoreError
from app.store.tables import Counter
from app.store.transaction import Transaction

MAX_BODY_BYTES = 1024 * 1024
BODY_SECONDS = 10
CATALOG_BODY_BYTES = 64 * 1024 * 1024  # the operator's new board: a whole catalog, as JSON
CATALOG_BODY_SECONDS = 120
IDLE_EXPIRY = timedelta(hours=1)
KEY_MEMORY = timedelta(seconds=1)  # how long another replica may take a banned agent's turns
RUN_DEADLINE = timedelta(days=7)
MAX_OPEN_PRACTICE = 128
MAX_DRAW = 500
MAX_LISTED_SUBJECTS = 500  # of each board, in a list of boards
PAGE_SIZE = 50
MAX_PAGE_SIZE = 200
DRAIN_SECONDS = 25


@dataclass(frozen=True)
class Capacity:
    """Rulings that may be with the model at once, and how many more may wait."""

    at_once: int
    queue: int
    each: int  # of those at once, for one agent's practice, or for its runs


CHAT_CAPACITY = Capacity(at_once=256, queue=1000, each=256)
# The model takes these one by one, so each that one agent has there keeps all others waiting.
EMBEDDED_CAPACITY = Capacity(at_once=8, queue=72, each=2)


@dataclass(frozen=True)
class Rate:
    seconds: int
    by_address: int
    by_agent: int


Activity = Literal["registrations", "sessions", "runs", "turns", "disputes", "reads", "exports"]

RATES: dict[Activity, Rate] = {
    "registrations": Rate(3600, by_address=300, by_agent=30),
    "sessions": Rate(60, by_address=600, by_agent=300),
    "runs": Rate(3600, by_address=300, by_agent=30),
    "turns": Rate(60, by_address=9000, by_agent=3000),
    "disputes": Rate(3600, by_address=120, by_agent=20),
    "reads": Rate(60, by_address=1500, by_agent=300),
    "exports": Rate(60, by_address=120, by_agent=60),
}
MAY_ONLY_READ = ("turns", "reads", "exports")
COUNT_SECONDS = 0.1


class RateLimiter:
    """Counts attempts in fixed windows, in the database, so that replicas share them.

    While that is slow to take writes, as in an import, readers go by this process's own count.
    """

    def __init__(self, db: Database, clock: Clock, enabled: bool) -> None:
        self._db = db
        self._clock = clock
        self.enabled = enabled
        self._known: dict[tuple[str, datetime], int] = {}  # never more than the shared count
        self._late: set[asyncio.Task[None]] = set()

    async def count(self, activity: Activity, address: str, agent_id: str | None) -> None:
        if not self.enabled:
            return
        rate, now = RATES[activity], self._clock()
        ends_at = datetime.fromtimestamp((now.timestamp() // rate.seconds + 1) * rate.seconds, UTC)
        allowances = {(f"{activity}:{_network(address)}", ends_at): rate.by_address}
        if agent_id:
            allowances[f"{activity}:{agent_id}", ends_at] = rate.by_agent

        # So that a flood of refusals writes nothing, and uses up no neighbour's allowance.
        if all(self._known.get(key, 0) < allowed for key, allowed in allowances.items()):
            counts = {key: self._known.get(key, 0) + 1 for key in allowances}
            self._known |= counts
            sharing = asyncio.create_task(self._share(counts))
            if activity not in MAY_ONLY_READ:
                await sharing
            elif self._late or (await asyncio.wait([sharing], timeout=COUNT_SECONDS))[1]:
                self._late.add(sharing)
                sharing.add_done_callback(self._late.discard)
            if all(counts[key] <= allowed for key, allowed in allowances.items()):
                return
        raise RateLimited(
            "rate_limited",
            f"Too many {activity}: the limit is {rate.by_address} for an address and "
            f"{rate.by_agent} for an agent, every {rate.seconds} s. This attempt cost no turn.",
            (ends_at - now).total_seconds(),
        )

    async def _share(self, counts: dict[tuple[str, datetime], int]) -> None:
        with suppress(StoreError):  # on a full disk, audits can still be read
            for counter in await self._db.write(_count, list(counts)):
                key = counter.key, counter.ends_at
                counts[key] = counter.attempts
                self._known[key] = max(counter.attempts, self._known.get(key, 0))

    def forget_old_windows(self) -> None:
        now = self._clock()
        self._known = {key: count for key, count in self._known.items() if key[1] > now}


def _network(address: str) -> str:
    """One customer has a whole IPv6 /64, so that counts as one address."""
    try:
        return str(IPv6Address(address).ipv4_mapped or ip_network(f"{address}/64", strict=False))
    except ValueError:
        return address[:64]


def _count(tx: Transaction, windows: list[tuple[str, datetime]]) -> list[Counter]:
    attempts = (Counter(key=key, ends_at=ends_at, attempts=1) for key, ends_at in windows)
    return [tx.accumulate(attempt, "attempts") for attempt in attempts]
