"""A pool's bundled board names its pool, which an operator's board of the same id doesn't."""

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql.sqltypes import AutoString

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("boards", sa.Column("pool", AutoString()))
    op.execute("UPDATE boards SET pool = id WHERE id = 'world' AND draw IS NOT NULL")
