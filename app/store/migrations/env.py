"""Alembic's entry point. `app.store.schema` hands it a connection that is in a transaction."""

from alembic import context

from app.store.search import is_declared
from app.store.tables import METADATA

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=METADATA,
    include_name=is_declared,
    render_as_batch=True,
    user_module_prefix="sqltypes.",
)
context.run_migrations()
