"""Alembic's entry point. `app.store.schema` hands it a connection that is in a transaction."""

from alembic import context

from app.store.tables import Table

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Table.metadata,
    render_as_batch=True,
    user_module_prefix="sqltypes.",
)
context.run_migrations()
