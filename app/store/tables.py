"""The tables. A change here needs a migration: see `docs/architecture.md`."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, Index, LargeBinary, MetaData, UniqueConstraint, text
from sqlmodel import Field, SQLModel

Json = dict[str, Any]


class Table(SQLModel):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        }
    )


def _only_where(condition: str, name: str, *columns: str, unique: bool = False) -> Index:
    where = text(condition)
    return Index(name, *columns, unique=unique, sqlite_where=where, postgresql_where=where)


class Agent(Table, table=True):
    __tablename__ = "agents"

    id: str = Field(primary_key=True)
    name: str
    name_key: str = Field(unique=True)
    key_hash: str | None = Field(unique=True)  # None for an imported agent
    model: str | None
    url: str | None
    tier: str
    banned: bool = False
    created_at: datetime


class StoredSubject(Table, table=True):
    __tablename__ = "subjects"

    key: str = Field(primary_key=True)
    name_key: str = Field(index=True)
    content: Json = Field(sa_type=JSON)


class StoredOracle(Table, table=True):
    __tablename__ = "oracles"

    id: str = Field(primary_key=True)
    description: Json = Field(sa_type=JSON)


class Board(Table, table=True):
    __tablename__ = "boards"

    id: str = Field(primary_key=True)
    edition: str
    sealed: bool
    rounds: int  # for each subject
    subject_keys: list[str] = Field(sa_type=JSON)
    created_at: datetime
    closed_at: datetime | None


class Invite(Table, table=True):
    __tablename__ = "invites"

    board_id: str = Field(primary_key=True, foreign_key="boards.id")
    agent_id: str = Field(primary_key=True, foreign_key="agents.id")


class Run(Table, table=True):
    __tablename__ = "runs"
    __table_args__ = (
        _only_where("ending IS NULL", "one_unfinished_run", "board_id", "agent_id", unique=True),
        _only_where("ending IS NULL", "unfinished_runs_by_deadline", "deadline"),
        Index(None, "board_id", "created_at"),
    )

    id: str = Field(primary_key=True)
    board_id: str = Field(foreign_key="boards.id")
    agent_id: str = Field(foreign_key="agents.id", index=True)
    oracle_id: str = Field(foreign_key="oracles.id")
    tier: str
    plan: list[Any] = Field(sa_type=JSON)  # [subject key, round number], in the secret order
    created_at: datetime
    deadline: datetime
    ending: str | None
    finished_at: datetime | None
    tally: Json | None = Field(sa_type=JSON)  # summed from its turns when it ends
    void_reason: str | None
    credit: str | None  # whose results these are, if imported


class Standing(Table, table=True):
    """A leaderboard row, pooled from its runs' tallies whenever one of them ends or is voided."""

    __tablename__ = "standings"

    id: str = Field(primary_key=True)
    board_id: str = Field(foreign_key="boards.id", index=True)
    agent_id: str = Field(foreign_key="agents.id")
    oracle_id: str = Field(foreign_key="oracles.id")
    tier: str
    figures: Json = Field(sa_type=JSON)


class Session(Table, table=True):
    __tablename__ = "sessions"
    __table_args__ = (
        UniqueConstraint("run_id", "run_index", name="one_deal_an_index"),
        _only_where("outcome IS NULL AND run_id IS NULL", "open_practice", "expires_at"),
        Index(None, "agent_id", "created_at"),
    )

    id: str = Field(primary_key=True)
    agent_id: str = Field(foreign_key="agents.id")
    subject_key: str = Field(foreign_key="subjects.key", index=True)
    oracle_id: str = Field(foreign_key="oracles.id")
    board_id: str | None = Field(foreign_key="boards.id")
    run_id: str | None = Field(foreign_key="runs.id")
    run_index: int | None
    edition: str
    round: int
    opening: list[Any] = Field(sa_type=JSON)
    salt: str | None  # this and all receipts are None in an imported round
    commitment: str | None
    created_at: datetime
    expires_at: datetime
    # Where the turns have got to, so that the next one needn't read them all.
    next_turn: int = 1
    pending: bool = False
    counted: int = 0
    streak: int = 0
    last_receipt: str | None
    outcome: str | None
    score: int | None
    closing_receipt: str | None
    finished_at: datetime | None
    withheld_reason: str | None
    reported: Json | None = Field(sa_type=JSON)  # an imported round's published costs and time


class StoredRuling(Table, table=True):
    """Never edited, except to retire it: a correction is a new row."""

    __tablename__ = "rulings"
    __table_args__ = (
        _only_where("live_key IS NOT NULL", "one_live_ruling", "live_key", unique=True),
        Index(None, "subject_key", "created_at"),
    )

    id: str = Field(primary_key=True)
    key: str = Field(index=True)
    live_key: str | None  # the key again, for as long as this is the ruling that play reuses
    subject_key: str = Field(foreign_key="subjects.key")
    oracle_id: str = Field(foreign_key="oracles.id")
    asked_in: str | None  # "session id/turn" of the turn that paid for it
    search_text: str  # the question, or the guess, in lower case
    answer: str
    basis: str | None
    rationale: str
    excerpts: list[Json] = Field(default_factory=list, sa_type=JSON)
    uncited: list[Json] = Field(default_factory=list, sa_type=JSON)
    opinions: list[Json] = Field(default_factory=list, sa_type=JSON)
    unreachable: list[str] = Field(default_factory=list, sa_type=JSON)
    flags: list[str] = Field(default_factory=list, sa_type=JSON)
    created_at: datetime
    lapses_at: datetime | None
    superseded_by: str | None


class Turn(Table, table=True):
    """Bound when it is inserted; committed once it has `answered_at`."""

    __tablename__ = "turns"

    session_id: str = Field(primary_key=True, foreign_key="sessions.id")
    turn: int = Field(primary_key=True)
    raw: bytes = Field(sa_type=LargeBinary)
    raw_size: int
    finish_reason: str | None
    tokens: int | None = Field(sa_type=BigInteger)
    cost_usd: float | None
    bound_at: datetime
    answered_at: datetime | None
    violation: str | None
    reply: str | None
    counted: int | None
    ruling_id: str | None = Field(foreign_key="rulings.id", index=True)
    reused: bool = False
    receipt: str | None


class Snapshot(Table, table=True):
    __tablename__ = "snapshots"

    sha256: str = Field(primary_key=True)
    content: bytes = Field(sa_type=LargeBinary)  # UTF-8; PostgreSQL's text can't hold NUL
    withheld_reason: str | None


class StoredSource(Table, table=True):
    """What a source last gave."""

    __tablename__ = "shelf"

    key: str = Field(primary_key=True)
    documents: list[Json] = Field(sa_type=JSON)
    fetched_at: datetime


class Dispute(Table, table=True):
    __tablename__ = "disputes"

    id: str = Field(primary_key=True)
    ruling_id: str = Field(foreign_key="rulings.id", index=True)
    session_id: str = Field(foreign_key="sessions.id")
    turn: int
    agent_id: str | None = Field(foreign_key="agents.id")
    reason: str
    created_at: datetime = Field(index=True)
    status: str = "open"
    decision: str | None
    new_answer: str | None
    decided_at: datetime | None


class Spending(Table, table=True):
    __tablename__ = "spending"

    day: date = Field(primary_key=True)
    role: str = Field(primary_key=True)
    agent_id: str = Field(primary_key=True, foreign_key="agents.id")
    calls: int
    tokens: int = Field(sa_type=BigInteger)
    cost_usd: float


class BudgetDay(Table, table=True):
    __tablename__ = "budget_days"

    day: date = Field(primary_key=True)
    spent_usd: float = 0
    dearest_usd: float | None  # the most that one ruling cost


class Hold(Table, table=True):
    """Money set aside for a ruling in flight."""

    __tablename__ = "holds"

    id: str = Field(primary_key=True)
    day: date
    usd: float
    lapses_at: datetime


class Counter(Table, table=True):
    """Attempts in one window of one rate limit."""

    __tablename__ = "counters"

    key: str = Field(primary_key=True)
    ends_at: datetime = Field(primary_key=True)
    attempts: int
