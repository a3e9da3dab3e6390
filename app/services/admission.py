"""What every door asks first: who is calling, and whether they are within their rate."""

import asyncio
import hmac
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from ipaddress import IPv6Address, ip_network

from app.clock import Clock
from app.game.wire import sha256
from app.services.errors import Forbidden, RateLimited, Unauthorized
from app.services.limits import KEY_MEMORY, RATES, Activity
from app.store.database import Database, StoreError
from app.store.tables import Agent, Counter
from app.store.transaction import Transaction

# These may only read, so they wait at most COUNT_SECONDS for their count to be written.
MAY_ONLY_READ = ("turns", "reads", "exports")
COUNT_SECONDS = 0.1


@dataclass(frozen=True)
class Caller:
    known_agent: Agent | None = None
    is_admin: bool = False

    @property
    def agent(self) -> Agent:
        if self.known_agent is None:
            raise Unauthorized(
                "unauthorized",
                "Send an agent's key as 'Authorization: Bearer KEY'. POST /v1/agents gives one.",
            )
        return self.known_agent

    def require_admin(self) -> None:
        if self.known_agent:
            raise Forbidden("admin_only", "This needs the operator's key, not an agent's.")
        if not self.is_admin:
            raise Unauthorized("unauthorized", "Send the admin key as 'Authorization: Bearer KEY'.")


class Admission:
    def __init__(self, db: Database, clock: Clock, admin_key: str, rate_limits: bool) -> None:
        self.admin_key = admin_key
        self.limiter = RateLimiter(db, clock, rate_limits)
        self._db = db
        self._clock = clock
        self._players: dict[str | None, Agent] = {}  # by key hash
        self._players_until = clock()
        self._renewing = asyncio.Lock()

    async def admit(self, authorization: str | None, address: str, activity: Activity) -> Caller:
        """Finds who is calling, and counts the attempt, whether or not it goes on to succeed."""
        if self.is_admin(authorization):
            return Caller(is_admin=True)
        key = _bearer(authorization)
        find_holder = self._recent_holder if activity == "turns" else self._holder
        agent = await find_holder(sha256(key)) if key else None
        await self.limiter.count(activity, address, agent.id if agent else None)
        if key and not agent:
            detail = "This key is not known here. It may have been replaced."
            raise Unauthorized("unauthorized", detail)
        if agent and agent.banned:
            raise Forbidden("banned", "The operator has banned this agent.")
        return Caller(agent)

    def is_admin(self, authorization: str | None) -> bool:
        return hmac.compare_digest(sha256(_bearer(authorization)), sha256(self.admin_key))

    def forget_keys(self) -> None:
        self._players = {}

    async def _holder(self, key_hash: str) -> Agent | None:
        return await self._db.read(lambda tx: tx.find(Agent, key_hash=key_hash))

    async def _recent_holder(self, key_hash: str) -> Agent | None:
        """The answer may be KEY_MEMORY old, since a fresh look-up is a sixth of a turn's work."""
        async with self._renewing:
            players, now = self._players, self._clock()
            if self._players_until <= now:  # all in one query, which costs little more than one
                hashes = list(filter(None, players))
                agents = await self._db.read(lambda tx: tx.among(Agent, "key_hash", hashes))
                players.clear()
                players.update((agent.key_hash, agent) for agent in agents)
                self._players_until = now + KEY_MEMORY
        if key_hash not in players and (agent := await self._holder(key_hash)):
            players[key_hash] = agent
        return players.get(key_hash)


class RateLimiter:
    """Counts attempts in fixed windows, in the database, so that replicas share them.

    While the database is slow to take writes, as in an import, a request that only reads doesn't
    wait for it, and is judged by this process's own count.
    """

    def __init__(self, db: Database, clock: Clock, enabled: bool) -> None:
        self._db = db
        self._clock = clock
        self.enabled = enabled
        self._known: dict[tuple[str, datetime], int] = {}  # never more than the shared count
        self._slow_writes: set[asyncio.Task[None]] = set()  # of counts, still under way

    async def count(self, activity: Activity, address: str, agent_id: str | None) -> None:
        if not self.enabled:
            return
        rate, now = RATES[activity], self._clock()
        ends_at = datetime.fromtimestamp((now.timestamp() // rate.seconds + 1) * rate.seconds, UTC)
        allowances = {(f"{activity}:{network_of(address)}", ends_at): rate.by_address}
        if agent_id:
            allowances[f"{activity}:{agent_id}", ends_at] = rate.by_agent

        # An attempt that is already known to be over a limit isn't counted. So a flood of
        # refusals writes nothing, and uses up no allowance of other agents at its address.
        if all(self._known.get(key, 0) < allowed for key, allowed in allowances.items()):
            counts = {key: self._known.get(key, 0) + 1 for key in allowances}
            self._known |= counts
            sharing = asyncio.create_task(self._share(counts))
            if activity in MAY_ONLY_READ:
                await self._wait_briefly(sharing)
            else:
                await sharing
            if all(counts[key] <= allowed for key, allowed in allowances.items()):
                return
        raise RateLimited(
            "rate_limited",
            f"Too many {activity}: the limit is {rate.by_address} for an address and "
            f"{rate.by_agent} for an agent, every {rate.seconds} s. This attempt cost no turn.",
            (ends_at - now).total_seconds(),
        )

    async def _wait_briefly(self, write: asyncio.Task[None]) -> None:
        """Doesn't wait at all while an earlier write shows that the database is slow."""
        if not self._slow_writes:
            await asyncio.wait([write], timeout=COUNT_SECONDS)
        if not write.done():
            self._slow_writes.add(write)
            write.add_done_callback(self._slow_writes.discard)

    async def _share(self, counts: dict[tuple[str, datetime], int]) -> None:
        """Adds the attempt to the database's counts, and puts those in place of `counts`."""
        with suppress(StoreError):  # on a full disk, audits can still be read
            for counter in await self._db.write(_count, list(counts)):
                key = counter.key, counter.ends_at
                counts[key] = counter.attempts
                self._known[key] = max(counter.attempts, self._known.get(key, 0))

    def forget_old_windows(self) -> None:
        now = self._clock()
        self._known = {key: count for key, count in self._known.items() if key[1] > now}


def _bearer(authorization: str | None) -> str:
    """The key in an Authorization header, if there is one."""
    scheme, _, key = (authorization or "").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else ""


def network_of(address: str) -> str:
    """One customer has a whole IPv6 /64, so that counts as one address."""
    try:
        return str(IPv6Address(address).ipv4_mapped or ip_network(f"{address}/64", strict=False))
    except ValueError:
        return address[:64]


def _count(tx: Transaction, windows: list[tuple[str, datetime]]) -> list[Counter]:
    attempts = (Counter(key=key, ends_at=ends_at, attempts=1) for key, ends_at in windows)
    return [tx.accumulate(attempt, "attempts") for attempt in attempts]
