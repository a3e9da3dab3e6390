"""Deleting what nothing needs any more. Each step is short, so that play goes on meanwhile."""

from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa

from app.store import tables
from app.store.queries import (
    counters,
    disputes,
    holds,
    lapsed,
    rescores,
    rulings,
    sessions,
    snapshots,
    turns,
)
from app.store.tables import table_of
from app.store.transaction import Transaction

gathered = table_of(tables.GatheredPages)
rechecks = table_of(tables.Recheck)
sources = table_of(tables.StoredSource)

BATCH = 200


def purge(tx: Transaction, now: datetime) -> None:
    tx.execute(counters.delete().where(counters.c.ends_at <= now))
    tx.execute(holds.delete().where(holds.c.day < now.date(), holds.c.lapses_at <= now))


def delete_practice(tx: Transaction, before: datetime) -> int:
    """Some ended practice rounds: none that is disputed, rescored, withheld or rechecked."""
    rechecked = turns.join(rechecks, rechecks.c.ruling_id == turns.c.ruling_id)
    old = sa.select(sessions.c.id).where(
        sessions.c.run_id.is_(None),
        sessions.c.finished_at < before,
        sessions.c.withheld_reason.is_(None),
        ~sa.exists().where(disputes.c.session_id == sessions.c.id),
        ~sa.exists().where(rescores.c.session_id == sessions.c.id),
        ~sa.exists().select_from(rechecked).where(turns.c.session_id == sessions.c.id),
    )
    ids = tx.execute(old.limit(BATCH)).scalars().all()
    # A dispute or a rescore locks its turn, so after this none is on its way.
    tx.execute(sa.select(turns.c.turn).where(turns.c.session_id.in_(ids)).with_for_update())
    ids = tx.execute(old.where(sessions.c.id.in_(ids))).scalars().all()
    tx.execute(turns.delete().where(turns.c.session_id.in_(ids)))
    return tx.execute(sessions.delete().where(sessions.c.id.in_(ids))).rowcount


def delete_rulings(tx: Transaction, before: datetime) -> int:
    """Some that play no longer reuses, and that nothing refers to."""
    users = (turns, disputes, rechecks)
    old = sa.select(rulings.c.id).where(
        rulings.c.created_at < before,
        rulings.c.live_key.is_(None) | lapsed(before),
        rulings.c.asked_in.is_not(None),  # which a correction lacks
        *(~sa.exists().where(each.c.ruling_id == rulings.c.id) for each in users),
    )
    ids = tx.execute(old.limit(BATCH)).scalars().all()
    return tx.execute(rulings.delete().where(rulings.c.id.in_(ids))).rowcount


def delete_sources(tx: Transaction, before: datetime) -> int:
    return tx.execute(sources.delete().where(sources.c.fetched_at < before)).rowcount


def unused_snapshots(tx: Transaction) -> list[str]:
    """A withheld one stays, or its page would come back with the next fetch."""
    shown = sa.select(snapshots.c.sha256).where(snapshots.c.withheld_reason.is_(None))
    return sorted(set(tx.execute(shown).scalars()) - _used(tx, sa.true()))


def delete_snapshots(tx: Transaction, unused: Collection[str], since: datetime) -> int:
    """`unused` was so at `since`."""
    if tx.dialect != "sqlite":  # waits for any ruling that has just found one here
        tx.execute(sa.text("LOCK TABLE snapshots IN ACCESS EXCLUSIVE MODE"))
    still = set(unused) - _used(tx, rulings.c.created_at >= since)
    gone = snapshots.c.sha256.in_(still) & snapshots.c.withheld_reason.is_(None)
    return tx.execute(snapshots.delete().where(gone)).rowcount


def _used(tx: Transaction, of_rulings: sa.ColumnElement[bool]) -> set[str]:
    cited = sa.select(rulings.c.excerpts, rulings.c.uncited).where(of_rulings)
    queries = (cited, sa.select(sources.c.documents), sa.select(gathered.c.documents))
    rows = (row for each in queries for row in tx.execute(each.execution_options(yield_per=BATCH)))
    return {each["snapshot"] for row in rows for part in row for each in part}
