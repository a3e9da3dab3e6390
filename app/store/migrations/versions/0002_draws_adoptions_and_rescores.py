"""Drawn boards, adopted oracles and rescores. A board's subjects and a run's rounds become rows.

Runs' tallies are dropped: the referee sums them again from the turns when it starts.
"""

from collections import Counter

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql.sqltypes import AutoString, UTCDateTime

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _add_columns()
    _move_members()
    _move_rounds()
    op.create_table(
        "adoptions",
        sa.Column("board_id", AutoString(), sa.ForeignKey("boards.id"), primary_key=True),
        sa.Column("oracle_id", AutoString(), sa.ForeignKey("oracles.id"), primary_key=True),
        sa.Column("ranking", AutoString(), sa.ForeignKey("oracles.id"), nullable=False),
        sa.Column("reason", AutoString(), nullable=False),
        sa.Column("created_at", UTCDateTime(), nullable=False),
    )
    op.create_table(
        "rescores",
        sa.Column("dispute_id", AutoString(), sa.ForeignKey("disputes.id"), primary_key=True),
        sa.Column("remedy", AutoString(), nullable=False),
        sa.Column("board_id", AutoString(), sa.ForeignKey("boards.id"), index=True),
        sa.Column("subject_key", AutoString(), sa.ForeignKey("subjects.key"), nullable=False),
        sa.Column(
            "session_id", AutoString(), sa.ForeignKey("sessions.id"), nullable=False, index=True
        ),
        sa.Column("turn", sa.Integer(), nullable=False),
        sa.Column("score", sa.Integer()),
        sa.Column("reason", AutoString(), nullable=False),
        sa.Column("created_at", UTCDateTime(), nullable=False),
    )
    op.create_table(
        "rechecks",
        sa.Column("ruling_id", AutoString(), sa.ForeignKey("rulings.id"), primary_key=True),
        sa.Column("model", AutoString(), primary_key=True),
        sa.Column(
            "oracle_id", AutoString(), sa.ForeignKey("oracles.id"), nullable=False, index=True
        ),
        sa.Column("answer", AutoString(), nullable=False),
        sa.Column("rationale", AutoString(), nullable=False),
        sa.Column("agrees", sa.Boolean(), nullable=False),
        sa.Column("supported", sa.Boolean()),
        sa.Column("created_at", UTCDateTime(), nullable=False),
    )
    op.create_index("ix_disputes_session_id", "disputes", ["session_id"])


def _add_columns() -> None:
    for table, column in (
        ("boards", sa.Column("categories", sa.JSON(), nullable=False, server_default="{}")),
        ("boards", sa.Column("draw", sa.Integer())),
        ("boards", sa.Column("listed", sa.Boolean(), nullable=False, server_default=sa.true())),
        ("boards", sa.Column("opens_at", UTCDateTime())),
        ("boards", sa.Column("closes_at", UTCDateTime())),
        ("runs", sa.Column("ranking", AutoString(), nullable=False, server_default="")),
        ("runs", sa.Column("rounds", sa.Integer(), nullable=False, server_default="0")),
        ("runs", sa.Column("waiting_since", UTCDateTime())),
        ("runs", sa.Column("figures", sa.JSON())),
        ("sessions", sa.Column("spelling", sa.Boolean(), nullable=False, server_default=sa.true())),
    ):
        op.add_column(table, column)
    op.execute("UPDATE runs SET ranking = oracle_id")
    sealed = "SELECT id FROM boards WHERE sealed"
    op.execute(f"UPDATE sessions SET spelling = false WHERE board_id IN ({sealed})")


def _move_members() -> None:
    members = op.create_table(
        "members",
        sa.Column("board_id", AutoString(), sa.ForeignKey("boards.id"), primary_key=True),
        sa.Column("position", sa.Integer(), primary_key=True),
        sa.Column("subject_key", AutoString(), sa.ForeignKey("subjects.key"), nullable=False),
        sa.Column("category", AutoString(), nullable=False),
        sa.Column("place", sa.Integer(), nullable=False),
    )
    op.create_index(
        "ix_members_board_id_category_place", "members", ["board_id", "category", "place"]
    )
    run = op.get_bind().execute
    subjects = sa.table("subjects", sa.column("key"), sa.column("content", sa.JSON))
    boards = sa.table(
        "boards",
        sa.column("id"),
        sa.column("subject_keys", sa.JSON),
        sa.column("categories", sa.JSON),
    )
    for board_id, keys, _ in run(boards.select()).all():
        found = run(subjects.select().where(subjects.c.key.in_(keys)))
        category_of = {key: content["category"] for key, content in found}
        counts: Counter[str] = Counter()
        for position, key in enumerate(keys):
            category = category_of[key]
            run(members.insert().values((board_id, position, key, category, counts[category])))
            counts[category] += 1
        run(boards.update().where(boards.c.id == board_id).values(categories=dict(counts)))
    op.drop_column("boards", "subject_keys")


def _move_rounds() -> None:
    rounds = op.create_table(
        "run_rounds",
        sa.Column("run_id", AutoString(), sa.ForeignKey("runs.id"), primary_key=True),
        sa.Column("run_index", sa.Integer(), primary_key=True),
        sa.Column("subject_key", AutoString(), sa.ForeignKey("subjects.key"), nullable=False),
        sa.Column("round", sa.Integer(), nullable=False),
        sa.Column("result", sa.JSON()),
    )
    run = op.get_bind().execute
    runs = sa.table("runs", sa.column("id"), sa.column("plan", sa.JSON), sa.column("rounds"))
    for run_id, plan, _ in run(runs.select()).all():
        planned = [
            {"run_id": run_id, "run_index": index, "subject_key": key, "round": number}
            for index, (key, number) in enumerate(plan, 1)
        ]
        run(rounds.insert(), planned)
        run(runs.update().where(runs.c.id == run_id).values(rounds=len(plan)))
    op.drop_column("runs", "plan")
    op.drop_column("runs", "tally")
