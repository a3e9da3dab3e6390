"""Boards: an edition and a frozen list of subjects. Open or sealed; played whole, or drawn from."""

import logging
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic import AwareDatetime, BaseModel, Field

from app.game.editions import DEFAULT_EDITION, EDITIONS
from app.services.errors import Conflict, Invalid, found
from app.services.fields import Line, Reason, Request
from app.services.limits import MAX_DRAW, MAX_LISTED_SUBJECTS
from app.services.outcomes import adoptions, endings
from app.services.outcomes.adoptions import AdoptionView
from app.services.paging import Page, Window, paged
from app.services.play.sessions import edition_named
from app.services.ranking import draws, evidence, yardsticks
from app.services.ranking.evidence import Evidence, GatheringReport, Resumption
from app.services.ranking.yardsticks import Yardsticks
from app.services.records import SubjectView, load_subjects, save_subjects
from app.services.referee import Referee
from app.store import queries, ranking_queries
from app.store.tables import Board
from app.store.transaction import Transaction
from subjects.bundled import edition_subjects
from subjects.catalog import MAX_SUBJECTS, CatalogError, parse_entries
from subjects.pools import DEEP, POOLS, WORLD, pool_named
from subjects.subject import Subject

POOL_EDITION = "1.1"
POOL_DRAW = 40
EXAMPLE_ENTRY = {"name": "Ada Lovelace", "category": "person", "description": "A mathematician."}

log = logging.getLogger("q20")


class Schedule(Request):
    opens_at: AwareDatetime | None = Field(default=None, description="No run starts before it.")
    closes_at: AwareDatetime | None = Field(default=None, description="It then closes for good.")


class NewBoard(Schedule):
    id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$", examples=["winter-cup"])
    edition: Line = DEFAULT_EDITION
    sealed: bool = False
    draw: int | None = Field(
        default=None,
        ge=1,
        le=MAX_DRAW,
        description="The rounds in a run, drawn for it: the same number from each category.",
    )
    listed: bool = Field(default=True, description="Whether its list of subjects is public.")
    subjects: list[dict[str, Any]] = Field(
        min_length=1, max_length=MAX_SUBJECTS, examples=[[EXAMPLE_ENTRY]]
    )


class NewAdoption(Request):
    reason: Reason = Field(description="Shown on the board's page.")


class BoardView(BaseModel):
    id: str
    edition: str
    sealed: bool
    closed: bool
    draw: int | None
    listed: bool
    pool: str | None = Field(description="The pool that it draws from, if it is a bundled one.")
    tells_category: bool = Field(description="If false, each round's category is `anything`.")
    subject_count: int
    rounds_per_subject: int
    rounds: int = Field(description="In a run.")
    categories: dict[str, int] | None = Field(description="Null while the board is sealed.")
    yardsticks: Yardsticks | None = Field(description="Null while the board is sealed.")
    subjects: list[SubjectView] | None = Field(
        description="Null while the board is sealed, if it is unlisted, and in a list of boards "
        f"if it has over {MAX_LISTED_SUBJECTS}."
    )
    dropped: list[str] | None = Field(description="Subjects dropped on appeal, if they are listed.")
    evidence: Evidence
    adoptions: list[AdoptionView]
    created_at: datetime
    opens_at: datetime | None
    closes_at: datetime | None
    closed_at: datetime | None


def install_defaults(tx: Transaction, now: datetime) -> None:
    """Each edition's board, and each pool's. Once made, a board keeps its subjects for good."""
    for edition in EDITIONS:
        if not tx.find(Board, id=edition):
            new = NewBoard.model_construct(id=edition, edition=edition)
            _add(tx, new, edition_subjects(edition), now)
    for pool in POOLS:
        if (taken := tx.find(Board, id=pool)) and not taken.pool:
            log.warning("your own board has the id %s, so the pool's board is not added", pool)
        elif not taken:
            new = NewBoard.model_construct(id=pool, edition=POOL_EDITION, draw=POOL_DRAW)
            _add(tx, new, pool_named(pool).members(), now, pool)


def create(referee: Referee, new: NewBoard) -> BoardView:
    edition_named(new.edition)
    _check_schedule(new, referee.clock())
    try:
        subjects = parse_entries(new.subjects)
    except CatalogError as error:
        raise Invalid(f"subjects: {error}", "invalid_catalog") from error
    if new.draw:
        draws.check_draw(new.draw, Counter(subject.category for subject in subjects))
    with referee.writing() as tx:
        if not _add(tx, new, subjects, referee.clock()):
            raise Conflict("board_exists", "A board already has this id. Choose another.")
    referee.gatherer.begin(new.id)
    return read(referee, new.id)


def schedule(referee: Referee, board_id: str, new: Schedule) -> BoardView:
    """Changes the times that are given. Null removes one."""
    with referee.writing() as tx:
        board = still_open(board_named(tx, board_id, lock=True))
        tx.update(board, new.model_dump(exclude_unset=True))
        _check_schedule(board, referee.clock())
        for run in ranking_queries.unfinished_runs(tx, board.id, lock=True):
            endings.set_deadline(tx, run, run.deadline)
        return _view(tx, referee, board)


def close(referee: Referee, board_id: str) -> BoardView:
    """Ends its unfinished runs and, if it is sealed, reveals it. There is no way back."""
    with referee.writing() as tx:
        board = board_named(tx, board_id, lock=True)
        if not board.closed_at:
            endings.close_board(tx, board, referee.clock())
    return read(referee, board_id)


def adopt_oracle(referee: Referee, board_id: str, new: NewAdoption) -> BoardView:
    """Does nothing where there is no other oracle to join, so it is safe to send twice."""
    with referee.writing() as tx:
        board = board_named(tx, board_id, lock=True)
        adoptions.adopt(tx, board, referee.oracle_id, new.reason, referee.clock())
        return _view(tx, referee, board)


def gather(referee: Referee, board_id: str, new: Resumption) -> GatheringReport:
    with referee.reading() as tx:
        still_open(board_named(tx, board_id))
    referee.gatherer.resume(board_id, new.skip_unreachable)
    return read_gathering(referee, board_id)


def read_gathering(referee: Referee, board_id: str) -> GatheringReport:
    with referee.reading() as tx:
        return evidence.report(tx, referee.gatherer, board_named(tx, board_id))


def begin_gathering(referee: Referee, bundled_too: bool) -> None:
    """At a start. A laptop that is only trying q20 shouldn't fetch thousands of articles."""
    with referee.db.transaction(write=False) as tx:
        playable = [board for board in tx.all(Board) if not board.closed_at]
    for board in playable:
        bundled = board.id in EDITIONS or board.pool is not None
        if bundled_too or not bundled:
            referee.gatherer.begin(board.id)


def read(referee: Referee, board_id: str, most_subjects: int = MAX_SUBJECTS) -> BoardView:
    with referee.reading() as tx:
        return _view(tx, referee, board_named(tx, board_id), most_subjects)


def listing(
    referee: Referee, window: Window, most_subjects: int = MAX_LISTED_SUBJECTS
) -> Page[BoardView]:
    with referee.reading() as tx:
        return paged(tx, Board, window, lambda board: _view(tx, referee, board, most_subjects))


def bundled(referee: Referee) -> list[BoardView]:
    """The main board, and then the other pool's. An operator's board may have taken an id."""
    with referee.reading() as tx:
        named = [board_named(tx, pool) for pool in (DEEP, WORLD)]
        return [_view(tx, referee, board, most_subjects=0) for board in named if board.pool]


def board_named(tx: Transaction, board_id: str, lock: bool = False) -> Board:
    return found(tx.find(Board, id=board_id, lock=lock), "board", "GET /v1/boards lists them.")


def still_open(board: Board) -> Board:
    if board.closed_at:
        raise Conflict("board_closed", "This board is closed.")
    return board


def _check_schedule(times: Schedule | Board, now: datetime) -> None:
    if times.closes_at and times.closes_at <= max(now, times.opens_at or now):
        raise Invalid("closes_at: give a time that is still to come, and after opens_at")


def _view(
    tx: Transaction, referee: Referee, board: Board, most_subjects: int = MAX_LISTED_SUBJECTS
) -> BoardView:
    revealed, count = queries.is_revealed(tx, Board, board.id), sum(board.categories.values())
    listed, gone = revealed and board.listed, draws.dropped(tx, board)
    keys = draws.subject_keys(tx, board) if listed and count <= most_subjects else []
    subjects = load_subjects(tx, {*keys, *gone})
    return BoardView(
        id=board.id,
        edition=board.edition,
        sealed=board.sealed,
        draw=board.draw,
        listed=board.listed,
        created_at=board.created_at,
        opens_at=board.opens_at,
        closes_at=board.closes_at,
        closed_at=board.closed_at,
        closed=board.closed_at is not None,
        pool=board.pool,
        tells_category=board.tells_category,
        subject_count=count,
        rounds_per_subject=board.rounds,
        rounds=board.draw or (count - len(gone)) * board.rounds,
        categories=board.categories if revealed else None,
        yardsticks=yardsticks.of(board) if revealed else None,
        subjects=[SubjectView.of(subjects[key]) for key in keys] or None,
        dropped=sorted(subjects[key].name for key in gone) if listed else None,
        evidence=evidence.public(tx, referee.gatherer, board),
        adoptions=adoptions.listing(tx, board.id),
    )


def _add(
    tx: Transaction,
    new: NewBoard,
    subjects: Sequence[Subject],
    now: datetime,
    pool: str | None = None,
) -> bool:
    board = Board(
        **new.model_dump(exclude={"subjects"}),
        # A second round on a secret subject would be played knowing the first.
        rounds=1 if new.sealed or new.draw else EDITIONS[new.edition].rounds,
        categories=dict(Counter(subject.category for subject in subjects)),
        pool=pool,
        dossiers=all(subject.dossier for subject in subjects),
        created_at=now,
    )
    if added := tx.add_if_new(board):
        save_subjects(tx, subjects)
        draws.add_members(tx, board.id, subjects)
    return added
