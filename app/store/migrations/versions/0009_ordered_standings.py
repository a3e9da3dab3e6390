"""Standings that the database can order and page. The next start sums every run up again."""

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql.sqltypes import AutoString

revision = "0009"
down_revision = "0008"

LEAGUE = ["board_id", "oracle_id", "tier"]


def upgrade() -> None:
    op.drop_table("standings")  # it is derived from the runs
    op.execute("UPDATE runs SET figures = NULL")
    op.create_table(
        "standings",
        sa.Column("id", AutoString(), primary_key=True),
        sa.Column("board_id", AutoString(), sa.ForeignKey("boards.id"), nullable=False),
        sa.Column("agent_id", AutoString(), sa.ForeignKey("agents.id"), nullable=False),
        sa.Column("oracle_id", AutoString(), sa.ForeignKey("oracles.id"), nullable=False),
        sa.Column("tier", AutoString(), nullable=False),
        sa.Column("provisional", sa.Boolean(), nullable=False),
        sa.Column("rank_by", sa.Float(), nullable=False),
        sa.Column("tie_break", sa.Float(), nullable=False),
        sa.Column("name", AutoString(), nullable=False),
        sa.Column("search_text", AutoString(), nullable=False),
        sa.Column("score", sa.Float(), nullable=False),
        sa.Column("success_rate", sa.Float()),
        sa.Column("format_compliance", sa.Float()),
        sa.Column("cost_per_round_usd", sa.Float()),
        sa.Column("seconds_per_round", sa.Float()),
        sa.Column("runs", sa.Integer(), nullable=False),
    )
    by_rank = [*LEAGUE, "provisional", "rank_by", "tie_break", "name", "id"]
    op.create_index("standings_by_rank", "standings", by_rank)
    op.create_index("standings_by_cost", "standings", [*LEAGUE, "cost_per_round_usd", "score"])
    op.create_index("ix_standings_agent_id_board_id", "standings", ["agent_id", "board_id"])
    op.create_table(
        "tallies",
        sa.Column("standing_id", AutoString(), sa.ForeignKey("standings.id"), primary_key=True),
        sa.Column("figures", sa.JSON(), nullable=False),
        sa.Column("sums", sa.JSON(), nullable=False),
    )

    op.drop_index("ix_runs_agent_id", "runs")
    op.create_index("ix_runs_agent_id_board_id", "runs", ["agent_id", "board_id"])

    op.drop_index("ix_members_board_id_category_place", "members")
    op.alter_column("members", "place", new_column_name="number")
    op.create_index(
        "ix_members_board_id_category_number", "members", ["board_id", "category", "number"]
    )
