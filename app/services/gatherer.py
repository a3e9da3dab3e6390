"""Fetches each board's pages ahead of play, and says which pages a run gets.

Were a ranked round to fetch its subject's pages, the fetch would show which subject it has. All
progress is in the database, so a restart, or another replica, goes on where this one stopped.
"""

import asyncio
import logging
from contextlib import suppress
from datetime import timedelta

from app.clock import Clock
from app.services import records
from app.services.errors import Unavailable
from app.store import gathering_queries
from app.store.database import Database, StoreError
from app.store.tables import Board, GatheredPages, Gathering
from app.store.transaction import Transaction, new_id
from retrieval.documents import Findings
from retrieval.extraction import EXTRACTION_VERSION
from retrieval.retriever import Retriever
from subjects.subject import Subject

LOOK_SECONDS = 30  # for work that another replica began, or left
HOLD = timedelta(minutes=2)
FIRST_REST_SECONDS = 2  # after a failure; it doubles with each further one in a row
LONGEST_REST_SECONDS = 300
# A few dead links don't hold a board up. More than this share looks like an outage, which does.
MOST_GIVEN_UP = 0.1
ATTEMPTS = 3
RETRY_SECONDS = 5
GIVEN_UP = "could not be reached when the board's pages were gathered"

log = logging.getLogger("q20")


class NotGathered(Unavailable):
    def __init__(self) -> None:
        detail = (
            "This board's subjects have no dossiers, and their pages are still being gathered. "
            "The board's page shows how far that has got."
        )
        super().__init__("gathering", detail, RETRY_SECONDS)


class Gatherer:
    def __init__(self, db: Database, clock: Clock, retriever: Retriever) -> None:
        self.retriever = retriever
        # Pages that were gathered from other sources, or extracted otherwise, are gathered again.
        self.recipe = " ".join([*retriever.page_sources, str(EXTRACTION_VERSION)])
        self._db = db
        self._clock = clock
        self._name = new_id("gat")
        self._tasks: dict[str, asyncio.Task[None]] = {}  # by board
        self._woken = asyncio.Event()
        self._loop: asyncio.AbstractEventLoop | None = None

    def gathering_of(self, tx: Transaction, board: Board) -> Gathering | None:
        return tx.find(Gathering, board_id=board.id, recipe=self.recipe)

    def has_dossiers(self, board: Board) -> bool:
        return board.dossiers and self.retriever.uses_dossiers

    def must_wait(self, board: Board) -> bool:
        """Whether the board can't be played until it is gathered."""
        return bool(self.retriever.page_sources) and not self.has_dossiers(board)

    def recipe_for_run(self, tx: Transaction, board: Board) -> str | None:
        """Names the pages that a run gets, if it starts now. None leaves it with the dossiers."""
        gathering = self.gathering_of(tx, board)
        if gathering and gathering.finished_at:
            return self.recipe
        if self.must_wait(board):
            raise NotGathered
        return None

    def begin(self, board_id: str) -> None:
        """From any thread. It does nothing to a gathering that has begun."""
        if self.retriever.page_sources:
            with self._db.transaction() as tx:
                tx.add_if_new(Gathering(board_id=board_id, recipe=self.recipe))
            self._wake()

    def resume(self, board_id: str, skip_unreachable: bool) -> None:
        """Takes the gathering over from any other process, and goes on with it at once."""
        self.begin(board_id)
        with self._db.transaction() as tx:
            if gathering := tx.find(Gathering, board_id=board_id, recipe=self.recipe, lock=True):
                with tx.changing(gathering):
                    gathering.held_by, gathering.skip_unreachable = None, skip_unreachable
        if self._loop and (task := self._tasks.pop(board_id, None)):
            self._loop.call_soon_threadsafe(task.cancel)  # it may be resting after failures
        self._wake()

    async def run(self) -> None:
        """Keeps one task going for each unfinished gathering, until it is cancelled."""
        self._loop = asyncio.get_running_loop()
        async with asyncio.TaskGroup() as group:
            while self.retriever.page_sources:
                self._woken.clear()
                try:
                    waiting = await self._db.read(gathering_queries.unfinished, self.recipe)
                except StoreError:
                    waiting = []
                for board_id in waiting:
                    if board_id not in self._tasks or self._tasks[board_id].done():
                        self._tasks[board_id] = group.create_task(self._gather(board_id))
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._woken.wait(), LOOK_SECONDS)

    def _wake(self) -> None:
        if self._loop:
            self._loop.call_soon_threadsafe(self._woken.set)

    async def _gather(self, board_id: str) -> None:
        rest = FIRST_REST_SECONDS
        try:
            while subject := await self._db.write(self._next_subject, board_id):
                found, failures = await self.retriever.gather(subject)
                failure = "; ".join(f"{source} {why}" for source, why in failures.items())
                kept = board_id, subject, found, failure or None
                gathering = await self._db.write(self._keep, *kept)
                if failure and not gathering.skip_unreachable:
                    await asyncio.sleep(rest)
                rest = min(2 * rest, LONGEST_REST_SECONDS) if failure else FIRST_REST_SECONDS
        except Exception:
            log.exception("gathering board %s failed, and will be tried again", board_id)

    def _next_subject(self, tx: Transaction, board_id: str) -> Subject | None:
        """None if there is no more for this process to do. It finishes the gathering if it can."""
        board, now = tx.one(Board, id=board_id), self._clock()
        gathering = tx.one(Gathering, board_id=board_id, recipe=self.recipe, lock=True)
        held = gathering.held_until is not None and gathering.held_until > now
        if gathering.finished_at or board.closed_at:
            return None
        if held and gathering.held_by not in (None, self._name):
            return None
        key = gathering_queries.next_untried(tx, gathering) or _next_retry(tx, board, gathering)
        with tx.changing(gathering):
            gathering.held_by, gathering.held_until = self._name, now + HOLD
            gathering.finished_at = None if key else now
        return records.load_subject(tx, key) if key else None

    def _keep(
        self,
        tx: Transaction,
        board_id: str,
        subject: Subject,
        found: Findings,
        failure: str | None,
    ) -> Gathering:
        gathering = tx.one(Gathering, board_id=board_id, recipe=self.recipe, lock=True)
        if gathering.finished_at:
            return gathering  # another replica finished it, and runs may be reading the pages
        records.save_snapshots(tx, found.documents)
        key = {"board_id": board_id, "recipe": self.recipe, "subject_key": subject.key}
        tx.add_if_new(GatheredPages(**key, documents=[], missing={}, attempts=0))
        pages = tx.one(GatheredPages, lock=True, **key)
        # A source that answered before, and failed this time, keeps its page.
        by_kind = {each["kind"]: each for each in pages.documents}
        by_kind |= {each.kind: records.source_record(each) for each in found.documents}
        missing = dict.fromkeys(found.unreachable, GIVEN_UP) | dict(found.missing)
        with tx.changing(pages):
            pages.documents, pages.failure = list(by_kind.values()), failure
            pages.missing = {
                source: why for source, why in missing.items() if source not in by_kind
            }
            pages.attempts += 1
        return gathering


def _next_retry(tx: Transaction, board: Board, gathering: Gathering) -> str | None:
    failed = gathering_queries.failed(tx, gathering)
    if not failed or gathering.skip_unreachable:
        return None
    few = len(failed) <= MOST_GIVEN_UP * sum(board.categories.values())
    return None if few and failed[0].attempts >= ATTEMPTS else failed[0].subject_key


def load_pages(tx: Transaction, board_id: str, recipe: str, subject_key: str) -> Findings:
    pages = tx.one(GatheredPages, board_id=board_id, recipe=recipe, subject_key=subject_key)
    return Findings(records.load_documents(tx, pages.documents), missing=pages.missing)
