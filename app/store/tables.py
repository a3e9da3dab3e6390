"""The tables. A change here needs a migration: see `docs/architecture.md`."""

from datetime import date, datetime
from typing import Any, Literal

from sqlalchemy import JSON, BigInteger, Index, Table, UniqueConstraint, text
from sqlmodel import AutoString, Field, SQLModel

from app.game.rounds import Outcome
from subjects.pools import UNCATEGORISED

Json = dict[str, Any]
Tier = Literal["self-run", "hosted", "imported"]
Ending = Literal["completed", "given_up", "deadline", "board_closed", "voided"]
DisputeStatus = Literal["open", "upheld", "rejected"]
Basis = Literal["evidence", "knowledge", "absence", "none"]
Remedy = Literal["won", "round_excluded", "subject_dropped", "cut_short"]
Undone = Literal["rescores", "correction"]

METADATA = SQLModel.metadata
METADATA.naming_convention = {
    "pk": "pk_%(table_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    "uq": "uq_%(table_name)s_%(column_0_N_name)s",
}


class JsonColumn(JSON):
    """Stores None as SQL's NULL, and not as JSON's, so that queries can test for it."""

    def __init__(self) -> None:
        super().__init__(none_as_null=True)


class Untracked(SQLModel):
    """No ORM session watches these rows, so assigning a field needn't tell one.

    SQLModel's own assignment would take a tenth of a stored turn's time.
    """

    def __setattr__(self, name: str, value: object) -> None:
        vars(self)[name] = value


def table_of(model: type[SQLModel]) -> Table:
    return METADATA.tables[str(model.__tablename__)]


def _only_where(condition: str, name: str, *columns: str, unique: bool = False) -> Index:
    where = text(condition)
    return Index(name, *columns, unique=unique, sqlite_where=where, postgresql_where=where)


class Agent(Untracked, table=True):
    __tablename__ = "agents"

    id: str = Field(primary_key=True)
    name: str
    name_key: str = Field(unique=True)
    key_hash: str | None = Field(default=None, unique=True)  # None if imported, or a guest
    model: str | None = None
    url: str | None = None
    tier: Tier = Field(sa_type=AutoString)
    banned: bool = False
    created_at: datetime


class StoredSubject(Untracked, table=True):
    __tablename__ = "subjects"

    key: str = Field(primary_key=True)
    name_key: str = Field(index=True)
    identity: str  # shared by its versions: see `Subject.identity`
    content: Json = Field(sa_type=JsonColumn)


class StoredOracle(Untracked, table=True):
    __tablename__ = "oracles"

    id: str = Field(primary_key=True)
    description: Json = Field(sa_type=JsonColumn)


class Board(Untracked, table=True):
    __tablename__ = "boards"

    id: str = Field(primary_key=True)
    edition: str
    sealed: bool
    rounds: int  # for each subject
    categories: dict[str, int] = Field(sa_type=JsonColumn)  # how many subjects each has
    draw: int | None = None  # the rounds in a run, if each run draws its own subjects
    listed: bool = True
    pool: str | None = None  # whose bundled board it is
    dossiers: bool  # whether all of its subjects have one
    opens_at: datetime | None = None
    closes_at: datetime | None = None
    created_at: datetime
    closed_at: datetime | None = None

    @property
    def tells_category(self) -> bool:
        return self.pool not in UNCATEGORISED

    @property
    def hides_subjects(self) -> bool:
        """Whether its rounds must leave no trace that another round could find."""
        return self.sealed or self.draw is not None


class Member(Untracked, table=True):
    """One of a board's subjects."""

    __tablename__ = "members"
    __table_args__ = (Index(None, "board_id", "category", "number"),)

    board_id: str = Field(primary_key=True, foreign_key="boards.id")
    position: int = Field(primary_key=True)
    subject_key: str = Field(foreign_key="subjects.key", index=True)
    category: str
    number: int  # within its category, so that a draw reads only what it draws


class Gathering(Untracked, table=True):
    """The fetching of a board's pages, ahead of play."""

    __tablename__ = "gatherings"

    board_id: str = Field(primary_key=True, foreign_key="boards.id")
    recipe: str = Field(primary_key=True)  # the sources, and the version of the extraction
    skip_unreachable: bool = False
    finished_at: datetime | None = None
    # The process that is at it, so that replicas don't fetch the same pages.
    held_by: str | None = None
    held_until: datetime | None = None


class GatheredPages(Untracked, table=True):
    """One subject's pages, for one board. Frozen once the gathering has finished."""

    __tablename__ = "gathered_pages"

    board_id: str = Field(primary_key=True, foreign_key="boards.id")
    recipe: str = Field(primary_key=True)
    subject_key: str = Field(primary_key=True, foreign_key="subjects.key")
    documents: list[Json] = Field(sa_type=JsonColumn)
    failure: str | None = None  # what went wrong on the last attempt
    missing: dict[str, str] = Field(default_factory=dict, sa_type=JsonColumn)  # as a ruling's
    attempts: int


class Adoption(Untracked, table=True):
    """An oracle whose runs rank with another's, on one board."""

    __tablename__ = "adoptions"

    board_id: str = Field(primary_key=True, foreign_key="boards.id")
    oracle_id: str = Field(primary_key=True, foreign_key="oracles.id")
    ranking: str = Field(foreign_key="oracles.id")
    reason: str
    created_at: datetime


class Invite(Untracked, table=True):
    __tablename__ = "invites"

    board_id: str = Field(primary_key=True, foreign_key="boards.id")
    agent_id: str = Field(primary_key=True, foreign_key="agents.id")


class Run(Untracked, table=True):
    __tablename__ = "runs"
    __table_args__ = (
        _only_where("ending IS NULL", "one_unfinished_run", "board_id", "agent_id", unique=True),
        _only_where("ending IS NULL", "unfinished_runs_by_deadline", "deadline"),
        Index(None, "board_id", "created_at"),
        Index(None, "agent_id", "board_id"),
    )

    id: str = Field(primary_key=True)
    board_id: str = Field(foreign_key="boards.id")
    agent_id: str = Field(foreign_key="agents.id")
    oracle_id: str = Field(foreign_key="oracles.id")
    tier: Tier = Field(sa_type=AutoString)
    ranking: str  # its oracle or, after an adoption, the first of those that rank together
    rounds: int
    recipe: str | None = None  # of the gathering whose pages its rounds get
    created_at: datetime
    deadline: datetime
    ending: Ending | None = Field(default=None, sa_type=AutoString)
    finished_at: datetime | None = None
    waiting_since: datetime | None = None  # for a new oracle's adoption; its time stands still
    figures: Json | None = Field(
        default=None, sa_type=JsonColumn
    )  # summed from its rounds when it ends
    void_reason: str | None = None
    credit: str | None = None  # whose results these are, if imported


class RunRound(Untracked, table=True):
    """One round of a run's secret order, whether or not it has been dealt."""

    __tablename__ = "run_rounds"

    run_id: str = Field(primary_key=True, foreign_key="runs.id")
    run_index: int = Field(primary_key=True)
    subject_key: str = Field(foreign_key="subjects.key")
    round: int
    result: Json | None = Field(
        default=None, sa_type=JsonColumn
    )  # summed from its turns when the run ends


_LEAGUE = "board_id", "oracle_id", "tier"  # standings that share these rank against each other


class Standing(Untracked, table=True):
    """What a leaderboard row is ordered and found by. Kept narrow, since a sort reads them all."""

    __tablename__ = "standings"
    __table_args__ = (
        Index("standings_by_rank", *_LEAGUE, "provisional", "rank_by", "tie_break", "name", "id"),
        Index("standings_by_cost", *_LEAGUE, "cost_per_round_usd", "score"),
        Index(None, "agent_id", "board_id"),
    )

    id: str = Field(primary_key=True)
    board_id: str = Field(foreign_key="boards.id")
    agent_id: str = Field(foreign_key="agents.id")
    oracle_id: str = Field(foreign_key="oracles.id")  # its runs' `ranking`
    tier: Tier = Field(sa_type=AutoString)
    provisional: bool
    rank_by: float
    tie_break: float
    name: str  # its agent's, case-folded
    search_text: str
    score: float
    success_rate: float | None
    format_compliance: float | None
    cost_per_round_usd: float | None
    seconds_per_round: float | None
    runs: int


class StoredTally(Untracked, table=True):
    """The rest of a standing: the figures that its row shows, and the sums that a run adds to."""

    __tablename__ = "tallies"

    standing_id: str = Field(primary_key=True, foreign_key="standings.id")
    figures: Json = Field(sa_type=JsonColumn)
    sums: Json = Field(sa_type=JsonColumn)


class Session(Untracked, table=True):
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
    board_id: str | None = Field(default=None, foreign_key="boards.id")
    run_id: str | None = Field(default=None, foreign_key="runs.id")
    run_index: int | None = None
    edition: str
    round: int
    spelling: bool = True  # whether questions about it are answered
    opening: list[dict[str, str]] = Field(sa_type=JsonColumn)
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
    outcome: Outcome | None = Field(default=None, sa_type=AutoString)
    score: int | None = None
    closing_receipt: str | None = None
    finished_at: datetime | None = None
    withheld_reason: str | None = None
    reported: Json | None = Field(
        default=None, sa_type=JsonColumn
    )  # an imported round's published costs and time


class StoredRuling(Untracked, table=True):
    """Never edited, except to retire it once it has lapsed."""

    __tablename__ = "rulings"
    __table_args__ = (
        _only_where("live_key IS NOT NULL", "one_live_ruling", "live_key", unique=True),
        Index(None, "subject_key", "created_at"),
    )

    id: str = Field(primary_key=True)
    key: str = Field(index=True)
    live_key: str | None = None  # the key again, for as long as this is the ruling that play reuses
    subject_key: str = Field(foreign_key="subjects.key")
    oracle_id: str = Field(foreign_key="oracles.id")
    asked_in: str | None = None  # "session id/turn" of the turn that paid for it
    move_key: str | None = Field(default=None, index=True)  # as a correction's; None if imported
    search_text: str  # the words of the question or the guess: see `search.py`
    quoted_text: str = ""  # and those of its excerpts
    answer: str
    basis: Basis | None = Field(default=None, sa_type=AutoString)
    rationale: str
    excerpts: list[Json] = Field(default_factory=list, sa_type=JsonColumn)
    uncited: list[Json] = Field(default_factory=list, sa_type=JsonColumn)
    opinions: list[Json] = Field(default_factory=list, sa_type=JsonColumn)
    unreachable: list[str] = Field(default_factory=list, sa_type=JsonColumn)
    # By source, why it gave no page of the subject's own.
    missing: dict[str, str] = Field(default_factory=dict, sa_type=JsonColumn)
    flags: list[str] = Field(default_factory=list, sa_type=JsonColumn)
    created_at: datetime
    lapses_at: datetime | None = None
    took_seconds: float | None = None


class Turn(Untracked, table=True):
    """Bound when it is inserted; committed once it has `answered_at`."""

    __tablename__ = "turns"

    session_id: str = Field(primary_key=True, foreign_key="sessions.id")
    turn: int = Field(primary_key=True)
    raw: bytes
    raw_size: int
    finish_reason: str | None = None
    tokens: int | None = Field(default=None, sa_type=BigInteger)
    cost_usd: float | None = None
    bound_at: datetime
    answered_at: datetime | None = None
    violation: str | None = None
    reply: str | None = None
    counted: int | None = None
    ruling_id: str | None = Field(default=None, foreign_key="rulings.id", index=True)
    reused: bool = False
    receipt: str | None = None


class Snapshot(Untracked, table=True):
    __tablename__ = "snapshots"
    __table_args__ = (_only_where("withheld_reason IS NOT NULL", "withheld_snapshots", "sha256"),)

    sha256: str = Field(primary_key=True)
    content: bytes  # UTF-8; PostgreSQL's text can't hold NUL
    withheld_reason: str | None = None


class StoredSource(Untracked, table=True):
    """What a source last gave."""

    __tablename__ = "shelf"

    key: str = Field(primary_key=True)
    documents: list[Json] = Field(sa_type=JsonColumn)
    fetched_at: datetime


class Dispute(Untracked, table=True):
    __tablename__ = "disputes"

    id: str = Field(primary_key=True)
    ruling_id: str = Field(foreign_key="rulings.id", index=True)
    session_id: str = Field(foreign_key="sessions.id", index=True)
    turn: int
    agent_id: str | None = Field(default=None, foreign_key="agents.id")
    reason: str
    created_at: datetime = Field(index=True)
    status: DisputeStatus = Field(default="open", sa_type=AutoString)
    decision: str | None = None
    new_answer: str | None = None
    decided_at: datetime | None = None


class Correction(Untracked, table=True):
    """The answer that an upheld dispute gave to a move, as a fact about its subject."""

    __tablename__ = "corrections"

    dispute_id: str = Field(primary_key=True, foreign_key="disputes.id")
    session_id: str = Field(foreign_key="sessions.id")  # the disputed round
    ruling_id: str = Field(foreign_key="rulings.id")  # the ruling that later turns get
    identity: str = Field(index=True)  # the subject's
    move_key: str = Field(index=True)  # the move, whatever its letter case
    topic_key: str = Field(index=True)  # the same, less a guess's description
    answer: str
    spelling: bool  # it tells of the name's letters, which some rounds must not be told
    created_at: datetime


class Rescore(Untracked, table=True):
    """What an upheld dispute did to a round's score. Never edited, but a reversal may undo it."""

    __tablename__ = "rescores"

    dispute_id: str = Field(primary_key=True, foreign_key="disputes.id")
    # The disputed round, or another that sent the same move.
    session_id: str = Field(primary_key=True, foreign_key="sessions.id", index=True)
    turn: int = Field(primary_key=True)
    remedy: Remedy = Field(primary_key=True, sa_type=AutoString)
    board_id: str | None = Field(foreign_key="boards.id", index=True)
    subject_key: str = Field(foreign_key="subjects.key")
    score: int | None  # of a round that is won
    reason: str
    created_at: datetime


class Reversal(Untracked, table=True):
    """Takes back one of the things that an upheld dispute did."""

    __tablename__ = "reversals"

    dispute_id: str = Field(primary_key=True, foreign_key="disputes.id")
    undoes: Undone = Field(primary_key=True, sa_type=AutoString)
    reason: str
    created_at: datetime


class SigningKey(Untracked, table=True):
    """In the database, so that replicas share it and backups keep it."""

    __tablename__ = "signing_keys"

    algorithm: str = Field(primary_key=True)
    private_key: bytes


class Recheck(Untracked, table=True):
    """What a second model made of a ruling."""

    __tablename__ = "rechecks"

    ruling_id: str = Field(primary_key=True, foreign_key="rulings.id")
    model: str = Field(primary_key=True)
    oracle_id: str = Field(foreign_key="oracles.id", index=True)
    answer: str
    rationale: str
    agrees: bool
    supported: bool | None  # by its excerpts, if it has any
    created_at: datetime


class Spending(Untracked, table=True):
    __tablename__ = "spending"

    day: date = Field(primary_key=True)
    role: str = Field(primary_key=True)
    agent_id: str = Field(primary_key=True, foreign_key="agents.id")
    calls: int
    tokens: int = Field(sa_type=BigInteger)
    cost_usd: float


class BudgetDay(Untracked, table=True):
    __tablename__ = "budget_days"

    day: date = Field(primary_key=True)
    spent_usd: float = 0
    dearest_usd: float | None = None  # the most that one ruling cost


class Hold(Untracked, table=True):
    """Money set aside for a ruling in flight."""

    __tablename__ = "holds"

    id: str = Field(primary_key=True)
    agent_id: str | None = None
    day: date
    usd: float
    lapses_at: datetime


class Counter(Untracked, table=True):
    """Attempts in one window of one rate limit."""

    __tablename__ = "counters"

    key: str = Field(primary_key=True)
    ends_at: datetime = Field(primary_key=True)
    attempts: int
