"""Brings a database up to this release's schema.

`python -m app.store.schema "What changes"` drafts the next migration, for a change to the tables.
"""

import sys
import tempfile
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy.exc import DBAPIError

from app.store.database import Database, StoreError
from app.store.transaction import Transaction

MIGRATION_LOCK = 0x713230  # "q20"


def migrate(database: Database) -> None:
    """Safe when several processes start at once: they take turns, and each is all or nothing."""
    try:
        with database.transaction() as tx:
            if not database.file:
                tx.execute(sa.select(sa.func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            if not is_current(tx):
                command.upgrade(_config(tx), "head")
    except DBAPIError as error:
        raise StoreError(database.explain(error)) from error


def is_current(tx: Transaction) -> bool:
    """Whether the schema is this release's. One from a newer release is an error."""
    found = MigrationContext.configure(tx.connection).get_current_revision()
    known = [
        script.revision for script in ScriptDirectory.from_config(_config(tx)).walk_revisions()
    ]
    if found and found not in known:
        raise StoreError(
            f"the database is from a newer release (schema {found}; this one knows {known[0]}): "
            "upgrade q20, or restore a backup"
        )
    return [found] == known[:1]


def _config(tx: Transaction) -> Config:
    config = Config(attributes={"connection": tx.connection})
    config.set_main_option("script_location", "app.store:migrations")
    return config


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Database(Path(folder, "scratch.db"))
        migrate(scratch)
        with scratch.transaction() as draft:
            head = MigrationContext.configure(draft.connection).get_current_revision()
            number = f"{int(head or 0) + 1:04}"
            command.revision(_config(draft), sys.argv[1], autogenerate=True, rev_id=number)
