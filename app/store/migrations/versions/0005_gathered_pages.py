"""A board's pages, gathered ahead of play; and how long each ruling took."""

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql.sqltypes import AutoString, UTCDateTime

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "gatherings",
        sa.Column("board_id", AutoString(), sa.ForeignKey("boards.id"), primary_key=True),
        sa.Column("recipe", AutoString(), primary_key=True),
        sa.Column("skip_unreachable", sa.Boolean(), nullable=False),
        sa.Column("finished_at", UTCDateTime()),
        sa.Column("held_by", AutoString()),
        sa.Column("held_until", UTCDateTime()),
    )
    op.create_table(
        "gathered_pages",
        sa.Column("board_id", AutoString(), sa.ForeignKey("boards.id"), primary_key=True),
        sa.Column("recipe", AutoString(), primary_key=True),
        sa.Column("subject_key", AutoString(), sa.ForeignKey("subjects.key"), primary_key=True),
        sa.Column("documents", sa.JSON(), nullable=False),
        sa.Column("failure", AutoString()),
        sa.Column("attempts", sa.Integer(), nullable=False),
    )
    op.add_column("runs", sa.Column("recipe", AutoString()))
    op.add_column("rulings", sa.Column("took_seconds", sa.Float()))
    op.add_column(
        "boards", sa.Column("dossiers", sa.Boolean(), nullable=False, server_default=sa.true())
    )
    _mark_boards_that_lack_dossiers()


def _mark_boards_that_lack_dossiers() -> None:
    boards = sa.table("boards", sa.column("id"), sa.column("dossiers", sa.Boolean))
    members = sa.table("members", sa.column("board_id"), sa.column("subject_key"))
    subjects = sa.table("subjects", sa.column("key"), sa.column("content", sa.JSON))
    listed = sa.select(members.c.board_id, subjects.c.content).where(
        members.c.subject_key == subjects.c.key
    )
    lacking = {row.board_id for row in op.get_bind().execute(listed) if not row.content["dossier"]}
    op.get_bind().execute(boards.update().where(boards.c.id.in_(lacking)).values(dossiers=False))
