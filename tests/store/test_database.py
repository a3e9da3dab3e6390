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
