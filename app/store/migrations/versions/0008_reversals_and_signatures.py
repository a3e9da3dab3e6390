"""Reversals, rescores of several rounds for one dispute, the signing key, and missing pages."""

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql.sqltypes import AutoString, UTCDateTime

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    _widen_the_key_of_rescores()
    op.create_table(
        "reversals",
        sa.Column("dispute_id", AutoString(), sa.ForeignKey("disputes.id"), primary_key=True),
        sa.Column("undoes", AutoString(), primary_key=True),
        sa.Column("reason", AutoString(), nullable=False),
        sa.Column("created_at", UTCDateTime(), nullable=False),
    )
    op.create_table(
        "signing_keys",
        sa.Column("algorithm", AutoString(), primary_key=True),
        sa.Column("private_key", sa.LargeBinary(), nullable=False),
    )
    for table in ("rulings", "gathered_pages"):
        op.add_column(table, sa.Column("missing", sa.JSON(), nullable=False, server_default="{}"))
    op.create_index("ix_corrections_identity", "corrections", ["identity"])


def _widen_the_key_of_rescores() -> None:
    """SQLite can't alter a key, so the table is made again. An operator wrote each row by hand."""
    kept = op.get_bind().execute(sa.text("SELECT * FROM rescores").columns(created_at=UTCDateTime))
    rows = [dict(row) for row in kept.mappings()]
    op.drop_table("rescores")
    rescores = op.create_table(
        "rescores",
        sa.Column("dispute_id", AutoString(), sa.ForeignKey("disputes.id"), primary_key=True),
        sa.Column(
            "session_id", AutoString(), sa.ForeignKey("sessions.id"), primary_key=True, index=True
        ),
        sa.Column("turn", sa.Integer(), primary_key=True),
        sa.Column("remedy", AutoString(), primary_key=True),
        sa.Column("board_id", AutoString(), sa.ForeignKey("boards.id"), index=True),
        sa.Column("subject_key", AutoString(), sa.ForeignKey("subjects.key"), nullable=False),
        sa.Column("score", sa.Integer()),
        sa.Column("reason", AutoString(), nullable=False),
        sa.Column("created_at", UTCDateTime(), nullable=False),
    )
    op.bulk_insert(rescores, rows)
