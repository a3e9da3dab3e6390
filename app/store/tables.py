"""The tables. A change here needs a migration: see `docs/architecture.md`."""

from dataclasses import field
from datetime import date, datetime
from typing import Any, Literal

from sqlalchemy import Index, UniqueConstraint, text

from app.game.rounds import Outcome
from app.store.rows import METADATA as METADATA  # whole once this module has run
from app.store.rows import Row, column

Json = dict[str, Any]
Tier = Literal["self-run", "hosted", "imported"]
Ending = Literal["completed", "given_up", "deadline", "board_closed", "voided"]
DisputeStatus = Literal["open", "upheld", "rejected"]
Basis = Literal["evidence", "knowledge", "absence", "none"]
Remedy = Literal["won", "round_excluded", "subject_dropped"]


def _only_where(condition: str, name: str, *columns: str, unique: bool = False) -> Index:
    where = text(condition)
    return Index(name, *columns, unique=unique, sqlite_where=where, postgresql_where=where)


class Agent(Row, table="agents"):
    id: str = column(key=True)
    name: str
    name_key: str = column(unique=True)
    key_hash: str | None = column(default=None, unique=True)  # None for an imported agent
    model: str | None = None
    url: str | None = None
    tier: Tier
    banned: bool = False
    created_at: datetime


class StoredSubject(Row, table="subjects"):
    key: str = column(key=True)
    name_key: str = column(index=True)
    content: Json


class StoredOracle(Row, table="oracles"):
    id: str = column(key=True)
    description: Json


class Board(Row, table="boards"):
    id: str = column(key=True)
    edition: str
    sealed: bool
    rounds: int  # for each subject
    categories: dict[str, int]  # how many subjects each has
    draw: int | None = None  # the rounds in a run, if each run draws its own subjects
    listed: bool = True
    opens_at: datetime | None = None
    closes_at: datetime | None = None
    created_at: datetime
    closed_at: datetime | None = None


class Member(Row, table="members", constraints=[Index(None, "board_id", "category", "place")]):
    """One of a board's subjects."""

    board_id: str = column(key=True, refers="boards.id")
    position: int = column(key=True)
    subject_key: str = column(refers="subjects.key", index=True)
    category: str
    place: int  # within its category, so that a draw reads only what it draws


class Adoption(Row, table="adoptions"):
    """An oracle whose runs rank with another's, on one board."""

    board_id: str = column(key=True, refers="boards.id")
    oracle_id: str = column(key=True, refers="oracles.id")
    ranking: str = column(refers="oracles.id")
    reason: str
    created_at: datetime


class Invite(Row, table="invites"):
    board_id: str = column(key=True, refers="boards.id")
    agent_id: str = column(key=True, refers="agents.id")


class Run(
    Row,
    table="runs",
    constraints=(
        _only_where("ending IS NULL", "one_unfinished_run", "board_id", "agent_id", unique=True),
        _only_where("ending IS NULL", "unfinished_runs_by_deadline", "deadline"),
        Index(None, "board_id", "created_at"),
    ),
):
    id: str = column(key=True)
    board_id: str = column(refers="boards.id")
    agent_id: str = column(refers="agents.id", index=True)
    oracle_id: str = column(refers="oracles.id")
    tier: Tier
    ranking: str  # its oracle or, after an adoption, the first of those that rank together
    rounds: int
    created_at: datetime
    deadline: datetime
    ending: Ending | None = None
    finished_at: datetime | None = None
    waiting_since: datetime | None = None  # for a new oracle's adoption; its time stands still
    figures: Json | None = None  # summed from its rounds when it ends
    void_reason: str | None = None
    credit: str | None = None  # whose results these are, if imported


class RunRound(Row, table="run_rounds"):
    """One round of a run's secret order, whether or not it has been dealt."""

    run_id: str = column(key=True, refers="runs.id")
    run_index: int = column(key=True)
    subject_key: str = column(refers="subjects.key")
    round: int
    result: Json | None = None  # summed from its turns when the run ends


class Standing(Row, table="standings"):
    """A leaderboard row, pooled from its runs' results whenever one of them ends or is voided."""

    id: str = column(key=True)
    board_id: str = column(refers="boards.id", index=True)
    agent_id: str = column(refers="agents.id")
    oracle_id: str = column(refers="oracles.id")  # its runs' `ranking`
    tier: Tier
    figures: Json


class Session(
    Row,
    table="sessions",
    constraints=(
        UniqueConstraint("run_id", "run_index", name="one_deal_an_index"),
        _only_where("outcome IS NULL AND run_id IS NULL", "open_practice", "expires_at"),
        Index(None, "agent_id", "created_at"),
    ),
):
    id: str = column(key=True)
    agent_id: str = column(refers="agents.id")
    subject_key: str = column(refers="subjects.key", index=True)
    oracle_id: str = column(refers="oracles.id")
    board_id: str | None = column(default=None, refers="boards.id")
    run_id: str | None = column(default=None, refers="runs.id")
    run_index: int | None = None
    edition: str
    round: int
    spelling: bool = True  # whether questions about it are answered
    opening: list[dict[str, str]]
    salt: str | None = None  # this and all receipts are None in an imported round
    commitment: str | None = None
    created_at: datetime
    expires_at: datetime
    # Where the turns have got to, so that the next one needn't read them all.
    next_turn: int = 1
    pending: bool = False
    counted: int = 0
    streak: int = 0
    last_receipt: str | None = None
    outcome: Outcome | None = None
    score: int | None = None
    closing_receipt: str | None = None
    finished_at: datetime | None = None
    withheld_reason: str | None = None
    reported: Json | None = None  # an imported round's published costs and time


class StoredRuling(
    Row,
    table="rulings",
    constraints=(
        _only_where("live_key IS NOT NULL", "one_live_ruling", "live_key", unique=True),
        Index(None, "subject_key", "created_at"),
    ),
):
    """Never edited, except to retire it: a correction is a new row."""

    id: str = column(key=True)
    key: str = column(index=True)
    live_key: str | None = None  # the key again, for as long as this is the ruling that play reuses
    subject_key: str = column(refers="subjects.key")
    oracle_id: str = column(refers="oracles.id")
    asked_in: str | None = None  # "session id/turn" of the turn that paid for it
    search_text: str  # the words of the question or the guess: see `search.py`
    quoted_text: str = ""  # and those of its excerpts
    answer: str
    basis: Basis | None = None
    rationale: str
    excerpts: list[Json] = field(default_factory=list)
    uncited: list[Json] = field(default_factory=list)
    opinions: list[Json] = field(default_factory=list)
    unreachable: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    created_at: datetime
    lapses_at: datetime | None = None
    superseded_by: str | None = None


class Turn(Row, table="turns"):
    """Bound when it is inserted; committed once it has `answered_at`."""

    session_id: str = column(key=True, refers="sessions.id")
    turn: int = column(key=True)
    raw: bytes
    raw_size: int
    finish_reason: str | None = None
    tokens: int | None = column(default=None, big=True)
    cost_usd: float | None = None
    bound_at: datetime
    answered_at: datetime | None = None
    violation: str | None = None
    reply: str | None = None
    counted: int | None = None
    ruling_id: str | None = column(default=None, refers="rulings.id", index=True)
    reused: bool = False
    receipt: str | None = None


class Snapshot(
    Row,
    table="snapshots",
    constraints=[_only_where("withheld_reason IS NOT NULL", "withheld_snapshots", "sha256")],
):
    sha256: str = column(key=True)
    content: bytes  # UTF-8; PostgreSQL's text can't hold NUL
    withheld_reason: str | None = None


class StoredSource(Row, table="shelf"):
    """What a source last gave."""

    key: str = column(key=True)
    documents: list[Json]
    fetched_at: datetime


class Dispute(Row, table="disputes"):
    id: str = column(key=True)
    ruling_id: str = column(refers="rulings.id", index=True)
    session_id: str = column(refers="sessions.id", index=True)
    turn: int
    agent_id: str | None = column(default=None, refers="agents.id")
    reason: str
    created_at: datetime = column(index=True)
    status: DisputeStatus = "open"
    decision: str | None = None
    new_answer: str | None = None
    decided_at: datetime | None = None


class Rescore(Row, table="rescores"):
    """What an upheld dispute did to a score. Never edited."""

    dispute_id: str = column(key=True, refers="disputes.id")
    remedy: Remedy
    board_id: str | None = column(refers="boards.id", index=True)
    subject_key: str = column(refers="subjects.key")
    session_id: str = column(refers="sessions.id", index=True)
    turn: int
    score: int | None  # of a round that is won
    reason: str
    created_at: datetime


class Recheck(Row, table="rechecks"):
    """What a second model made of a ruling."""

    ruling_id: str = column(key=True, refers="rulings.id")
    model: str = column(key=True)
    oracle_id: str = column(refers="oracles.id", index=True)
    answer: str
    rationale: str
    agrees: bool
    supported: bool | None  # by its excerpts, if it has any
    created_at: datetime


class Spending(Row, table="spending"):
    day: date = column(key=True)
    role: str = column(key=True)
    agent_id: str = column(key=True, refers="agents.id")
    calls: int
    tokens: int = column(big=True)
    cost_usd: float


class BudgetDay(Row, table="budget_days"):
    day: date = column(key=True)
    spent_usd: float = 0
    dearest_usd: float | None = None  # the most that one ruling cost


class Hold(Row, table="holds"):
    """Money set aside for a ruling in flight."""

    id: str = column(key=True)
    agent_id: str | None = None
    day: date
    usd: float
    lapses_at: datetime


class Counter(Row, table="counters"):
    """Attempts in one window of one rate limit."""

    key: str = column(key=True)
    ends_at: datetime = column(key=True)
    attempts: int
