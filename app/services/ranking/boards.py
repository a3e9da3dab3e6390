"""Boards: an edition and a frozen list of subjects, open to all or sealed."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from app.game.editions import DEFAULT_EDITION, EDITIONS
from app.services import accounts
from app.services.errors import Conflict, Invalid, NotFound
from app.services.fields import Line, Request
from app.services.limits import MAX_BOARD_SUBJECTS
from app.services.paging import Page, Window, paged
from app.services.play.sessions import edition_named
from app.services.ranking import endings
from app.services.records import load_subject, save_subject
from app.services.referee import Referee
from app.store import queries
from app.store.tables import Board, Invite, Run
from app.store.transaction import Transaction, columns
from subjects.bundled import edition_subjects
from subjects.catalog import CatalogError, parse_entries
from subjects.subject import Subject

EXAMPLE_ENTRY = {"name": "Ada Lovelace", "category": "person", "description": "A mathematician."}


class NewBoard(Request):
    id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$", examples=["winter-cup"])
    edition: Line = DEFAULT_EDITION
    sealed: bool = False
    subjects: list[dict[str, Any]] = Field(
        min_length=1, max_length=MAX_BOARD_SUBJECTS, examples=[[EXAMPLE_ENTRY]]
    )


class Invitation(Request):
    agent_id: Line


class SubjectView(BaseModel):
    name: str
    category: str
    aliases: list[str]
    description: str
    reference_url: str | None

    @classmethod
    def of(cls, subject: Subject) -> "SubjectView":
        return cls.model_validate(subject, from_attributes=True)


class BoardView(BaseModel):
    id: str
    edition: str
    sealed: bool
    closed: bool
    subject_count: int
    rounds_per_subject: int
    subjects: list[SubjectView] | None = Field(description="Null while the board is sealed.")
    created_at: datetime
    closed_at: datetime | None


def install_defaults(tx: Transaction, now: datetime) -> None:
    """Each edition's open board. Once made, a board keeps its subjects across releases."""
    for edition in EDITIONS:
        if not tx.find(Board, id=edition):
            _add(tx, edition, edition, False, edition_subjects(edition), now)


def create(referee: Referee, new: NewBoard) -> BoardView:
    with referee.writing() as tx:
        edition = edition_named(new.edition)
        try:
            subjects = parse_entries(new.subjects)
        except CatalogError as error:
            raise Invalid(f"subjects: {error}", "invalid_catalog") from error
        if not _add(tx, new.id, edition.id, new.sealed, subjects, referee.clock()):
            raise Conflict("board_exists", "A board already has this id. Choose another.")
        return view(tx, board_named(tx, new.id))


def invite(referee: Referee, board_id: str, agent_id: str) -> Invitation:
    with referee.writing() as tx:
        board = board_named(tx, board_id)
        tx.add_if_new(Invite, board_id=board.id, agent_id=accounts.player(tx, agent_id).id)
        return Invitation(agent_id=agent_id)


def close(referee: Referee, board_id: str) -> BoardView:
    """Ends its unfinished runs and, if it is sealed, reveals it. There is no way back."""
    with referee.writing() as tx:
        board, now = board_named(tx, board_id, lock=True), referee.clock()
        if not board.closed_at:
            tx.change(Board, {"id": board.id}, closed_at=now)
            for unfinished in queries.unfinished_runs(tx, board.id):
                run = tx.one(Run, id=unfinished.id, lock=True)
                if not run.ending:
                    endings.end_run(tx, run, "board_closed", now)
        return view(tx, board_named(tx, board_id))


def read(referee: Referee, board_id: str) -> BoardView:
    with referee.reading() as tx:
        return view(tx, board_named(tx, board_id))


def listing(referee: Referee, window: Window) -> Page[BoardView]:
    with referee.reading() as tx:
        return paged(tx, Board, window, lambda board: view(tx, board))


def board_named(tx: Transaction, board_id: str, lock: bool = False) -> Board:
    board = tx.find(Board, id=board_id, lock=lock)
    if board is None:
        raise NotFound("board", "GET /v1/boards lists them.")
    return board


def view(tx: Transaction, board: Board) -> BoardView:
    subjects = None
    if queries.is_revealed(tx, Board, board.id):
        subjects = [SubjectView.of(load_subject(tx, key)) for key in board.subject_keys]
    return BoardView.model_validate(
        columns(board)
        | {
            "closed": board.closed_at is not None,
            "subject_count": len(board.subject_keys),
            "rounds_per_subject": board.rounds,
            "subjects": subjects,
        }
    )


def _add(
    tx: Transaction,
    board_id: str,
    edition: str,
    sealed: bool,
    subjects: Sequence[Subject],
    now: datetime,
) -> bool:
    return tx.add_if_new(
        Board,
        id=board_id,
        edition=edition,
        sealed=sealed,
        # A second round on a secret subject would be played knowing the first.
        rounds=1 if sealed else EDITIONS[edition].rounds,
        subject_keys=[save_subject(tx, subject) for subject in subjects],
        created_at=now,
    )
