"""Copies a whole database, as it stood at one moment, while others go on using it."""

import os
from pathlib import Path

from app.store.database import Database, StoreError
from app.store.schema import is_current, migrate
from app.store.tables import METADATA, Agent

ROWS_A_BATCH = 200


def copy(source: Database, target: Database) -> int:
    """All or nothing. Returns the number of rows."""
    copied = 0
    with source.transaction(write=False) as reading:
        if not is_current(reading):
            raise StoreError("the database is empty or from an older release: run q20 serve once")
        migrate(target)
        with target.transaction() as writing:
            if writing.find(Agent):
                raise StoreError("the target database already has agents: copy into an empty one")
            # A referee that was only started has made its own default boards.
            for table in reversed(METADATA.sorted_tables):
                writing.execute(table.delete())
            for table in METADATA.sorted_tables:
                rows = reading.execute(table.select().execution_options(yield_per=ROWS_A_BATCH))
                for batch in rows.mappings().partitions():
                    writing.execute(table.insert(), [dict(row) for row in batch])
                    copied += len(batch)
    return copied


def back_up(source: Database, file: Path) -> int:
    """Writes an SQLite file, whichever database the source is. It appears only when whole."""
    if file.exists():
        raise StoreError(f"{file} exists: name a new file")
    partial = file.with_name(f"{file.name}.{os.getpid()}.partial")
    target = Database(partial)
    try:
        partial.touch(mode=0o600)  # it holds salts, sealed subjects and the signing key
        copied = copy(source, target)
        target.close()
        partial.rename(file)
    except OSError as error:
        raise StoreError(f"can't write {file}: {error.strerror}") from error
    finally:
        target.close()
        partial.unlink(missing_ok=True)
    return copied
