"""The first tables."""

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql import sqltypes

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "agents",
        sa.Column("id", sqltypes.AutoString(), nullable=False),
        sa.Column("name", sqltypes.AutoString(), nullable=False),
        sa.Column("name_key", sqltypes.AutoString(), nullable=False),
        sa.Column("key_hash", sqltypes.AutoString(), nullable=True),
        sa.Column("model", sqltypes.AutoString(), nullable=True),
        sa.Column("url", sqltypes.AutoString(), nullable=True),
        sa.Column("tier", sqltypes.AutoString(), nullable=False),
        sa.Column("banned", sa.Boolean(), nullable=False),
        sa.Column("created_at", sqltypes.UTCDateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_agents")),
        sa.UniqueConstraint("key_hash", name=op.f("uq_agents_key_hash")),
        sa.UniqueConstraint("name_key", name=op.f("uq_agents_name_key")),
    )
    op.create_table(
        "boards",
        sa.Column("id", sqltypes.AutoString(), nullable=False),
        sa.Column("edition", sqltypes.AutoString(), nullable=False),
        sa.Column("sealed", sa.Boolean(), nullable=False),
        sa.Column("rounds", sa.Integer(), nullable=False),
        sa.Column("subject_keys", sa.JSON(), nullable=False),
        sa.Column("created_at", sqltypes.UTCDateTime(), nullable=False),
        sa.Column("closed_at", sqltypes.UTCDateTime(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_boards")),
    )
    op.create_table(
        "budget_days",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("spent_usd", sa.Float(), nullable=False),
        sa.Column("dearest_usd", sa.Float(), nullable=True),
        sa.PrimaryKeyConstraint("day", name=op.f("pk_budget_days")),
    )
    op.create_table(
        "counters",
        sa.Column("key", sqltypes.AutoString(), nullable=False),
        sa.Column("ends_at", sqltypes.UTCDateTime(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("key", "ends_at", name=op.f("pk_counters")),
    )
    op.create_table(
        "holds",
        sa.Column("id", sqltypes.AutoString(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("usd", sa.Float(), nullable=False),
        sa.Column("lapses_at", sqltypes.UTCDateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_holds")),
    )
    op.create_table(
        "oracles",
        sa.Column("id", sqltypes.AutoString(), nullable=False),
        sa.Column("description", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_oracles")),
    )
    op.create_table(
        "shelf",
        sa.Column("key", sqltypes.AutoString(), nullable=False),
        sa.Column("documents", sa.JSON(), nullable=False),
        sa.Column("fetched_at", sqltypes.UTCDateTime(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_shelf")),
    )
    op.create_table(
        "snapshots",
        sa.Column("sha256", sqltypes.AutoString(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.Column("withheld_reason", sqltypes.AutoString(), nullable=True),
        sa.PrimaryKeyConstraint("sha256", name=op.f("pk_snapshots")),
    )
    op.create_table(
        "subjects",
        sa.Column("key", sqltypes.AutoString(), nullable=False),
        sa.Column("name_key", sqltypes.AutoString(), nullable=False),
        sa.Column("content", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_subjects")),
    )
    with op.batch_alter_table("subjects", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_subjects_name_key"), ["name_key"], unique=False)

    op.create_table(
        "invites",
        sa.Column("board_id", sqltypes.AutoString(), nullable=False),
        sa.Column("agent_id", sqltypes.AutoString(), nullable=False),
        sa.ForeignKeyConstraint(["agent_id"], ["agents.id"], name=op.f("fk_invites_agent_id")),
        sa.ForeignKeyConstraint(["board_id"], ["boards.id"], name=op.f("fk_invites_board_id")),
        sa.PrimaryKeyConstraint("board_id", "agent_id", name=op.f("pk_invites")),
    )
    op.create_table(
        "rulings",
        sa.Column("id", sqltypes.AutoString(), nullable=False),
        sa.Column("key", sqltypes.AutoString(), nullable=False),
        sa.Column("live_key", sqltypes.AutoString(), nullable=True),
        sa.Column("subject_key", sqltypes.AutoString(), nullable=False),
        sa.Column("oracle_id", sqltypes.AutoString(), nullable=False),
        sa.Column("asked_in", sqltypes.AutoString(), nullable=True),
        sa.Column("search_text", sqltypes.AutoString(), nullable=False),
        sa.Column("answer", sqltypes.AutoString(), nullable=False),
        sa.Column("basis", sqltypes.AutoString(), nullable=True),
        sa.Column("rationale", sqltypes.AutoString(), nullable=False),
        sa.Column("excerpts", sa.JSON(), nullable=False),
        sa.Column("uncited", sa.JSON(), nullable=False),
        sa.Column("opinions", sa.JSON(), nullable=False),
        sa.Column("unreachable", sa.JSON(), nullable=False),
        sa.Column("flags", sa.JSON(), nullable=False),
        sa.Column("created_at", sqltypes.UTCDateTime(), nullable=False),
        sa.Column("lapses_at", sqltypes.UTCDateTime(), nullable=True),
        sa.Column("superseded_by", sqltypes.AutoString(), nullable=True),
        sa.ForeignKeyConstraint(["oracle_id"], ["oracles.id"], name=op.f("fk_rulings_oracle_id")),
        sa.ForeignKeyConstraint(
            ["subject_key"], ["subjects.key"], name=op.f("fk_rulings_subject_key")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_rulings")),
    )
    with op.batch_alter_table("rulings", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_rulings_key"), ["key"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_rulings_subject_key_created_at"),
            ["subject_key", "created_at"],
            unique=False,
        )
        batch_op.create_index(
            "one_live_ruling",
            ["live_key"],
            unique=True,
            sqlite_where=sa.text("live_key IS NOT NULL"),
            postgresql_where=sa.text("live_key IS NOT NULL"),
        )

    op.create_table(
        "runs",
        sa.Column("id", sqltypes.AutoString(), nullable=False),
        sa.Column("board_id", sqltypes.AutoString(), nullable=False),
        sa.Column("agent_id", sqltypes.AutoString(), nullable=False),
        sa.Column("oracle_id", sqltypes.AutoString(), nullable=False),
        sa.Column("tier", sqltypes.AutoString(), nullable=False),
        sa.Column("plan", sa.JSON(), nullable=False),
        sa.Column("created_at", sqltypes.UTCDateTime(), nullable=False),
        sa.Column("deadline", sqltypes.UTCDateTime(), nullable=False),
        sa.Column("ending", sqltypes.AutoString(), nullable=True),
        sa.Column("finished_at", sqltypes.UTCDateTime(), nullable=True),
        sa.Column("tally", sa.JSON(), nullable=True),
        sa.Column("void_reason", sqltypes.AutoString(), nullable=True),
        sa.Column("credit", sqltypes.AutoString(), nullable=True),
        sa.ForeignKeyConstraint(["agent_id"], ["agents.id"], name=op.f("fk_runs_agent_id")),
        sa.ForeignKeyConstraint(["board_id"], ["boards.id"], name=op.f("fk_runs_board_id")),
        sa.ForeignKeyConstraint(["oracle_id"], ["oracles.id"], name=op.f("fk_runs_oracle_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_runs")),
    )
    with op.batch_alter_table("runs", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_runs_agent_id"), ["agent_id"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_runs_board_id_created_at"), ["board_id", "created_at"], unique=False
        )
        batch_op.create_index(
            "one_unfinished_run",
            ["board_id", "agent_id"],
            unique=True,
            sqlite_where=sa.text("ending IS NULL"),
            postgresql_where=sa.text("ending IS NULL"),
        )
        batch_op.create_index(
            "unfinished_runs_by_deadline",
            ["deadline"],
            unique=False,
            sqlite_where=sa.text("ending IS NULL"),
            postgresql_where=sa.text("ending IS NULL"),
        )

    op.create_table(
        "spending",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("role", sqltypes.AutoString(), nullable=False),
        sa.Column("agent_id", sqltypes.AutoString(), nullable=False),
        sa.Column("calls", sa.Integer(), nullable=False),
        sa.Column("tokens", sa.BigInteger(), nullable=False),
        sa.Column("cost_usd", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(["agent_id"], ["agents.id"], name=op.f("fk_spending_agent_id")),
        sa.PrimaryKeyConstraint("day", "role", "agent_id", name=op.f("pk_spending")),
    )
    op.create_table(
        "standings",
        sa.Column("id", sqltypes.AutoString(), nullable=False),
        sa.Column("board_id", sqltypes.AutoString(), nullable=False),
        sa.Column("agent_id", sqltypes.AutoString(), nullable=False),
        sa.Column("oracle_id", sqltypes.AutoString(), nullable=False),
        sa.Column("tier", sqltypes.AutoString(), nullable=False),
        sa.Column("figures", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["agent_id"], ["agents.id"], name=op.f("fk_standings_agent_id")),
        sa.ForeignKeyConstraint(["board_id"], ["boards.id"], name=op.f("fk_standings_board_id")),
        sa.ForeignKeyConstraint(["oracle_id"], ["oracles.id"], name=op.f("fk_standings_oracle_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_standings")),
    )
    with op.batch_alter_table("standings", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_standings_board_id"), ["board_id"], unique=False)

    op.create_table(
        "sessions",
        sa.Column("id", sqltypes.AutoString(), nullable=False),
        sa.Column("agent_id", sqltypes.AutoString(), nullable=False),
        sa.Column("subject_key", sqltypes.AutoString(), nullable=False),
        sa.Column("oracle_id", sqltypes.AutoString(), nullable=False),
        sa.Column("board_id", sqltypes.AutoString(), nullable=True),
        sa.Column("run_id", sqltypes.AutoString(), nullable=True),
        sa.Column("run_index", sa.Integer(), nullable=True),
        sa.Column("edition", sqltypes.AutoString(), nullable=False),
        sa.Column("round", sa.Integer(), nullable=False),
        sa.Column("opening", sa.JSON(), nullable=False),
        sa.Column("salt", sqltypes.AutoString(), nullable=True),
        sa.Column("commitment", sqltypes.AutoString(), nullable=True),
        sa.Column("created_at", sqltypes.UTCDateTime(), nullable=False),
        sa.Column("expires_at", sqltypes.UTCDateTime(), nullable=False),
        sa.Column("next_turn", sa.Integer(), nullable=False),
        sa.Column("pending", sa.Boolean(), nullable=False),
        sa.Column("counted", sa.Integer(), nullable=False),
        sa.Column("streak", sa.Integer(), nullable=False),
        sa.Column("last_receipt", sqltypes.AutoString(), nullable=True),
        sa.Column("outcome", sqltypes.AutoString(), nullable=True),
        sa.Column("score", sa.Integer(), nullable=True),
        sa.Column("closing_receipt", sqltypes.AutoString(), nullable=True),
        sa.Column("finished_at", sqltypes.UTCDateTime(), nullable=True),
        sa.Column("withheld_reason", sqltypes.AutoString(), nullable=True),
        sa.Column("reported", sa.JSON(), nullable=True),
        sa.ForeignKeyConstraint(["agent_id"], ["agents.id"], name=op.f("fk_sessions_agent_id")),
        sa.ForeignKeyConstraint(["board_id"], ["boards.id"], name=op.f("fk_sessions_board_id")),
        sa.ForeignKeyConstraint(["oracle_id"], ["oracles.id"], name=op.f("fk_sessions_oracle_id")),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_sessions_run_id")),
        sa.ForeignKeyConstraint(
            ["subject_key"], ["subjects.key"], name=op.f("fk_sessions_subject_key")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_sessions")),
        sa.UniqueConstraint("run_id", "run_index", name="one_deal_an_index"),
    )
    with op.batch_alter_table("sessions", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_sessions_agent_id_created_at"), ["agent_id", "created_at"], unique=False
        )
        batch_op.create_index(batch_op.f("ix_sessions_subject_key"), ["subject_key"], unique=False)
        batch_op.create_index(
            "open_practice",
            ["expires_at"],
            unique=False,
            sqlite_where=sa.text("outcome IS NULL AND run_id IS NULL"),
            postgresql_where=sa.text("outcome IS NULL AND run_id IS NULL"),
        )

    op.create_table(
        "disputes",
        sa.Column("id", sqltypes.AutoString(), nullable=False),
        sa.Column("ruling_id", sqltypes.AutoString(), nullable=False),
        sa.Column("session_id", sqltypes.AutoString(), nullable=False),
        sa.Column("turn", sa.Integer(), nullable=False),
        sa.Column("agent_id", sqltypes.AutoString(), nullable=True),
        sa.Column("reason", sqltypes.AutoString(), nullable=False),
        sa.Column("created_at", sqltypes.UTCDateTime(), nullable=False),
        sa.Column("status", sqltypes.AutoString(), nullable=False),
        sa.Column("decision", sqltypes.AutoString(), nullable=True),
        sa.Column("new_answer", sqltypes.AutoString(), nullable=True),
        sa.Column("decided_at", sqltypes.UTCDateTime(), nullable=True),
        sa.ForeignKeyConstraint(["agent_id"], ["agents.id"], name=op.f("fk_disputes_agent_id")),
        sa.ForeignKeyConstraint(["ruling_id"], ["rulings.id"], name=op.f("fk_disputes_ruling_id")),
        sa.ForeignKeyConstraint(
            ["session_id"], ["sessions.id"], name=op.f("fk_disputes_session_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_disputes")),
    )
    with op.batch_alter_table("disputes", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_disputes_created_at"), ["created_at"], unique=False)
        batch_op.create_index(batch_op.f("ix_disputes_ruling_id"), ["ruling_id"], unique=False)

    op.create_table(
        "turns",
        sa.Column("session_id", sqltypes.AutoString(), nullable=False),
        sa.Column("turn", sa.Integer(), nullable=False),
        sa.Column("raw", sa.LargeBinary(), nullable=False),
        sa.Column("raw_size", sa.Integer(), nullable=False),
        sa.Column("finish_reason", sqltypes.AutoString(), nullable=True),
        sa.Column("tokens", sa.BigInteger(), nullable=True),
        sa.Column("cost_usd", sa.Float(), nullable=True),
        sa.Column("bound_at", sqltypes.UTCDateTime(), nullable=False),
        sa.Column("answered_at", sqltypes.UTCDateTime(), nullable=True),
        sa.Column("violation", sqltypes.AutoString(), nullable=True),
        sa.Column("reply", sqltypes.AutoString(), nullable=True),
        sa.Column("counted", sa.Integer(), nullable=True),
        sa.Column("ruling_id", sqltypes.AutoString(), nullable=True),
        sa.Column("reused", sa.Boolean(), nullable=False),
        sa.Column("receipt", sqltypes.AutoString(), nullable=True),
        sa.ForeignKeyConstraint(["ruling_id"], ["rulings.id"], name=op.f("fk_turns_ruling_id")),
        sa.ForeignKeyConstraint(["session_id"], ["sessions.id"], name=op.f("fk_turns_session_id")),
        sa.PrimaryKeyConstraint("session_id", "turn", name=op.f("pk_turns")),
    )
    with op.batch_alter_table("turns", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_turns_ruling_id"), ["ruling_id"], unique=False)
