import asyncio
from contextlib import closing

import pytest

from app.store.database import Database


@pytest.mark.anyio
async def test_on_sqlite_writes_already_under_way_share_a_transaction(tmp_path):
    async def write_after(passes):
        for _ in range(passes):
            await asyncio.sleep(0)
        return await db.write(lambda tx: tx)

    with closing(Database(tmp_path / "q20.sqlite3")) as db:
        together = await asyncio.gather(*map(write_after, range(4)))
        later = await write_after(0)
    assert len(set(together)) == 1
    assert later not in together


def test_on_sqlite_a_commit_waits_for_the_drive_on_macos_too(tmp_path):
    with closing(Database(tmp_path / "q20.sqlite3")) as db, db.engine.connect() as connection:
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2  # FULL
        assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1
