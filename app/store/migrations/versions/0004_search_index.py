"""An index of the words in each ruling's move and excerpts."""

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql.sqltypes import AutoString

from app.store.search import words

revision = "0004"
down_revision = "0003"

ROWS_A_BATCH = 1000
TERMS = "subject_key || ' ' || search_text || ' ' || quoted_text"
ON_POSTGRESQL = [f"CREATE INDEX ruling_words ON rulings USING gin (string_to_array({TERMS}, ' '))"]
# Joined by id, since VACUUM may change a rowid. The indexed columns are never updated.
ON_SQLITE = [
    "CREATE VIRTUAL TABLE ruling_words USING fts5(id, terms, tokenize = 'ascii')",
    f"INSERT INTO ruling_words SELECT id, {TERMS} FROM rulings",
    "CREATE TRIGGER ruling_added AFTER INSERT ON rulings BEGIN "
    f"INSERT INTO ruling_words SELECT id, {TERMS} FROM rulings WHERE id = new.id; END",
    "CREATE TRIGGER ruling_removed AFTER DELETE ON rulings BEGIN "
    """DELETE FROM ruling_words WHERE id MATCH '"' || old.id || '"'; END""",
]


def upgrade() -> None:
    op.add_column(
        "rulings", sa.Column("quoted_text", AutoString(), nullable=False, server_default="")
    )
    _cut_into_words()
    for statement in ON_SQLITE if op.get_bind().dialect.name == "sqlite" else ON_POSTGRESQL:
        op.execute(statement)
    withheld = sa.text("withheld_reason IS NOT NULL")
    op.create_index(
        "withheld_snapshots",
        "snapshots",
        ["sha256"],
        sqlite_where=withheld,
        postgresql_where=withheld,
    )
    op.create_index("ix_members_subject_key", "members", ["subject_key"])


def _cut_into_words() -> None:
    run, last = op.get_bind().execute, ""
    rulings = sa.table(
        "rulings",
        sa.column("id"),
        sa.column("search_text"),
        sa.column("quoted_text"),
        sa.column("excerpts", sa.JSON),
    )
    in_order = rulings.select().order_by(rulings.c.id).limit(ROWS_A_BATCH)
    while batch := run(in_order.where(rulings.c.id > last)).all():
        changes = [
            {
                "ruling": row.id,
                "search_text": words(row.search_text),
                "quoted_text": words(*(excerpt["text"] for excerpt in row.excerpts)),
            }
            for row in batch
        ]
        run(rulings.update().where(rulings.c.id == sa.bindparam("ruling")), changes)
        last = batch[-1].id
