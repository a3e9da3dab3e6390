"""Keeping the database fit: whether it takes writes, and pruning."""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

from pydantic import BaseModel, Field

from app.services.fields import Request
from app.services.referee import Referee
from app.store import pruning
from app.store.database import StoreError
from app.store.tables import Counter, Snapshot
from app.store.transaction import IDS_A_QUERY, Transaction

PROBE_SECONDS = 1
PROBE_BYTES = 256 * 1024
IN_FLIGHT = timedelta(hours=1)  # a ruling as new as this may be on its way to its turn


class Pruning(Request):
    days: float = Field(default=30, ge=0, le=36500, description="What is newer than this is kept.")


class Pruned(BaseModel):
    sessions: int
    rulings: int
    snapshots: int


async def check_health(referee: Referee) -> None:
    """Raises `StoreError` unless turns can be stored. A long import is only a delay."""
    await referee.db.read(lambda tx: tx.find(Counter, key="health"))
    probe = asyncio.create_task(referee.see_through(_probe(referee)))
    await asyncio.wait([probe], timeout=PROBE_SECONDS)
    if referee.db.write_failure:
        raise StoreError(referee.db.write_failure)


async def _probe(referee: Referee) -> None:
    """A full disk may still take one small row, so after a failure the test writes more."""
    db, now = referee.db, referee.clock().replace(second=0, microsecond=0)
    with suppress(StoreError):  # which the database notes
        if db.write_failure:
            filler = Snapshot(
                sha256=secrets.token_hex(32), content=secrets.token_bytes(PROBE_BYTES)
            )
            await db.write(Transaction.add, filler)
            await db.write(Transaction.remove, filler)
            db.write_failure = None
        await db.write(
            Transaction.accumulate, Counter(key="health", ends_at=now, attempts=1), "attempts"
        )


def prune(referee: Referee, options: Pruning) -> Pruned:
    now = referee.clock()
    before = now - timedelta(days=options.days)

    def repeat(delete: Callable[[Transaction, datetime], int], until: datetime) -> int:
        total = 0
        while True:
            with referee.writing() as tx:
                if not (deleted := delete(tx, until)):
                    return total
            total += deleted

    sessions = repeat(pruning.delete_practice, before)
    rulings = repeat(pruning.delete_rulings, min(before, now - IN_FLIGHT))
    repeat(pruning.delete_sources, min(before, now - referee.adjudicator.snapshot_max_age))
    with referee.reading() as tx:
        unused = pruning.unused_snapshots(tx)
    snapshots = 0
    for at in range(0, len(unused), IDS_A_QUERY):
        with referee.writing() as tx:
            snapshots += pruning.delete_snapshots(
                tx, unused[at : at + IDS_A_QUERY], now - IN_FLIGHT
            )
    return Pruned(sessions=sessions, rulings=rulings, snapshots=snapshots)
