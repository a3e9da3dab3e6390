"""A correction is tied to its subject and move, and no longer to one stored ruling."""

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql.sqltypes import AutoString, UTCDateTime

from app.game.contract import Violation, parse
from app.store.correction_queries import move_key, topic_key
from subjects.subject import Subject

revision = "0006"
down_revision = "0005"

ROWS_A_BATCH = 1000
# Each upheld answer, with the ruling that the earlier release made of it for later play.
UPHELD = sa.text("""
    SELECT d.id, d.session_id, d.new_answer, d.decided_at, t.raw, s.spelling, old.flags, j.identity,
        (SELECT fix.id FROM rulings fix
         WHERE fix.key = old.key AND fix.asked_in IS NULL AND fix.answer = d.new_answer
         ORDER BY fix.created_at DESC LIMIT 1) AS ruling_id
    FROM disputes d
    JOIN turns t ON t.session_id = d.session_id AND t.turn = d.turn
    JOIN sessions s ON s.id = d.session_id
    JOIN subjects j ON j.key = s.subject_key
    JOIN rulings old ON old.id = d.ruling_id
    WHERE d.new_answer IS NOT NULL
""").columns(decided_at=UTCDateTime, raw=sa.LargeBinary, spelling=sa.Boolean, flags=sa.JSON)
# One turn that met each of this referee's rulings. Imported rounds have no salt.
MOVES = sa.text("""
    SELECT r.id, (SELECT t.raw FROM turns t JOIN sessions s ON s.id = t.session_id
                  WHERE t.ruling_id = r.id AND s.salt IS NOT NULL LIMIT 1) AS raw
    FROM rulings r WHERE r.id > :last ORDER BY r.id LIMIT :batch
""").columns(raw=sa.LargeBinary)


def upgrade() -> None:
    corrections = op.create_table(
        "corrections",
        sa.Column("dispute_id", AutoString(), sa.ForeignKey("disputes.id"), primary_key=True),
        sa.Column("session_id", AutoString(), sa.ForeignKey("sessions.id"), nullable=False),
        sa.Column("ruling_id", AutoString(), sa.ForeignKey("rulings.id"), nullable=False),
        sa.Column("identity", AutoString(), nullable=False),
        sa.Column("move_key", AutoString(), nullable=False, index=True),
        sa.Column("topic_key", AutoString(), nullable=False, index=True),
        sa.Column("answer", AutoString(), nullable=False),
        sa.Column("spelling", sa.Boolean(), nullable=False),
        sa.Column("created_at", UTCDateTime(), nullable=False),
    )
    op.add_column(
        "subjects", sa.Column("identity", AutoString(), nullable=False, server_default="")
    )
    op.add_column("rulings", sa.Column("move_key", AutoString()))
    _identify_subjects()
    _key_moves()
    op.create_index("ix_rulings_move_key", "rulings", ["move_key"])
    _list_corrections(corrections)
    # Both now follow from the new table.
    op.execute("UPDATE rulings SET live_key = NULL WHERE asked_in IS NULL")
    op.execute("ALTER TABLE rulings DROP COLUMN superseded_by")


def _identify_subjects() -> None:
    run = op.get_bind().execute
    subjects = sa.table("subjects", sa.column("key"), sa.column("content", sa.JSON))
    changes = [
        {"key": row.key, "identity": Subject.of(row.content).identity}
        for row in run(subjects.select())
    ]
    if changes:
        run(sa.text("UPDATE subjects SET identity = :identity WHERE key = :key"), changes)


def _key_moves() -> None:
    run, last = op.get_bind().execute, ""
    while batch := run(MOVES, {"last": last, "batch": ROWS_A_BATCH}).all():
        moves = ((row.id, parse(row.raw)) for row in batch if row.raw)
        changes = [
            {"id": ruling_id, "move_key": move_key(move)}
            for ruling_id, move in moves
            if not isinstance(move, Violation)
        ]
        if changes:
            run(sa.text("UPDATE rulings SET move_key = :move_key WHERE id = :id"), changes)
        last = batch[-1].id


def _list_corrections(corrections: sa.Table) -> None:
    run = op.get_bind().execute
    for upheld in run(UPHELD).all():
        move = parse(upheld.raw)
        assert not isinstance(move, Violation)  # only a turn with a ruling can be disputed
        correction = corrections.insert().values(
            dispute_id=upheld.id,
            session_id=upheld.session_id,
            ruling_id=upheld.ruling_id,
            identity=upheld.identity,
            move_key=move_key(move),
            topic_key=topic_key(move),
            answer=upheld.new_answer,
            spelling=upheld.spelling and "spelling" in upheld.flags,
            created_at=upheld.decided_at,
        )
        run(correction)
        keyed = {"id": upheld.ruling_id, "move_key": move_key(move)}
        run(sa.text("UPDATE rulings SET move_key = :move_key WHERE id = :id"), keyed)
