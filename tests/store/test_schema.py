import asyncio
from concurrent.futures import ThreadPoolExecutor
from types import NoneType

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from app.store.database import Database, StoreError
from app.store.schema import is_current, migrate
from app.store.search import is_declared
from app.store.tables import METADATA, StoredOracle


@pytest.fixture
def connect(tmp_path, database_url):
    opened = []

    def one_more():
        opened.append(Database(database_url or tmp_path / "q20.sqlite3"))
        return opened[-1]

    yield one_more
    for db in opened:
        db.close()


def test_the_migrations_build_exactly_the_tables(connect):
    db = connect()
    migrate(db)
    with db.transaction() as tx:
        context = MigrationContext.configure(tx.connection, opts={"include_name": is_declared})
        assert compare_metadata(context, METADATA) == []


def test_migrating_at_once_is_safe(connect):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(migrate, [connect() for _ in range(4)]))
    with connect().transaction() as tx:
        assert is_current(tx)


def test_a_database_from_a_newer_release_is_refused(connect):
    db = connect()
    migrate(db)
    with db.transaction() as tx:
        tx.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StoreError, match=r"newer release.*upgrade q20"):
        migrate(db)


@pytest.mark.anyio
async def test_work_that_fails_leaves_nothing_and_harms_no_other(connect):
    def half_done(tx):
        tx.add(StoredOracle(id="a", description={}))
        raise ZeroDivisionError

    def whole(tx, name):
        tx.add(StoredOracle(id=name, description={}))

    db = connect()
    migrate(db)
    writes = [db.write(whole, "before"), db.write(half_done), db.write(whole, "later")]
    outcomes = await asyncio.gather(*writes, return_exceptions=True)
    assert [type(outcome) for outcome in outcomes] == [NoneType, ZeroDivisionError, NoneType]
    assert [row.id for row in await db.read(lambda tx: tx.all(StoredOracle))] == ["before", "later"]


def test_commits_are_durable(connect, database_url):
    query, durable = (
        ("SHOW synchronous_commit", "on") if database_url else ("PRAGMA synchronous", 2)
    )
    with connect().transaction() as tx:
        assert tx.execute(sa.text(query)).scalar() == durable
