"""The referee's limits, and the counting of rates. `docs/hosting.md` lists them for users."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import IPv6Address, ip_network
from typing import Literal

from app.clock import Clock
from app.services.errors import RateLimited
from app.store.database import Database
from app.store.tables import Counter
from app.store.transaction import Transaction

MAX_BODY_BYTES = 1024 * 1024
BODY_SECONDS = 10
CATALOG_BODY_BYTES = 64 * 1024 * 1024  # the operator's new board: a whole catalog, as JSON
CATALOG_BODY_SECONDS = 120
IDLE_EXPIRY = timedelta(hours=1)
KEY_MEMORY = timedelta(seconds=1)  # how long another replica may take a banned agent's turns
RUN_DEADLINE = timedelta(days=7)
MAX_OPEN_PRACTICE = 50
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
    "registrations": Rate(3600, by_address=30, by_agent=30),
    "sessions": Rate(60, by_address=240, by_agent=120),
    "runs": Rate(3600, by_address=120, by_agent=30),
    "turns": Rate(60, by_address=4000, by_agent=2000),
    "disputes": Rate(3600, by_address=30, by_agent=20),
    "reads": Rate(60, by_address=600, by_agent=300),
    "exports": Rate(60, by_address=60, by_agent=60),
}


class RateLimiter:
    """Counts attempts in fixed windows, in the database, so that replicas share them."""

    def __init__(self, db: Database, clock: Clock, enabled: bool) -> None:
        self._db = db
        self._clock = clock
        self.enabled = enabled
        self._spent: dict[str, datetime] = {}  # so that a flood of refusals writes nothing

    async def count(self, activity: Activity, address: str, agent_id: str | None) -> None:
        if not self.enabled:
            return
        rate, now = RATES[activity], self._clock()
        allowances = {f"{activity}:{_network(address)}": rate.by_address}
        if agent_id:
            allowances[f"{activity}:{agent_id}"] = rate.by_agent
        ends_at = datetime.fromtimestamp((now.timestamp() // rate.seconds + 1) * rate.seconds, UTC)

        if all(self._spent.get(key) != ends_at for key in allowances):
            over = await self._db.write(_count, allowances, ends_at)
            if not over:
                return
            self._spent.update(dict.fromkeys(over, ends_at))
        raise RateLimited(
            "rate_limited",
            f"Too many {activity}: the limit is {rate.by_address} for an address and "
            f"{rate.by_agent} for an agent, every {rate.seconds} s. This attempt cost no turn.",
            (ends_at - now).total_seconds(),
        )

    def forget_old_windows(self) -> None:
        now = self._clock()
        self._spent = {key: ends_at for key, ends_at in self._spent.items() if ends_at > now}


def _network(address: str) -> str:
    """One customer has a whole IPv6 /64, so that counts as one address."""
    try:
        return str(IPv6Address(address).ipv4_mapped or ip_network(f"{address}/64", strict=False))
    except ValueError:
        return address[:64]


def _count(tx: Transaction, allowances: dict[str, int], ends_at: datetime) -> list[str]:
    return [
        key
        for key, allowed in allowances.items()
        if tx.accumulate(Counter(key=key, ends_at=ends_at, attempts=1), "attempts").attempts
        > allowed
    ]
