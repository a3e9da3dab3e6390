"""Transactions, on SQLite or PostgreSQL.

On SQLite, writes that arrive together share one transaction, and one fsync. Each has its own
savepoint, so one that fails takes no other with it. No caller hears back before the commit.
"""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Semaphore
from typing import Any, TypeVar, TypeVarTuple

import sqlalchemy as sa
import tenacity
from pydantic_core import from_json
from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError

from app.store.transaction import Transaction

Result = TypeVar("Result")
Args = TypeVarTuple("Args")
Work = Callable[[Transaction], Any]

READERS = 4
POSTGRES_WRITERS = 8
MAX_BATCH = 64
GATHERING_PASSES = 4  # of the event loop: enough to send replies and read the next requests
LOCK_WAIT_SECONDS = 30
CONNECT_SECONDS = 5


class StoreError(Exception):
    """The database can't be used. The message is one line for the operator."""


class Database:
    def __init__(self, location: Path | str) -> None:
        """`location` is an SQLite file or a PostgreSQL URL."""
        self.file = location if isinstance(location, Path) else None
        self.write_failure: str | None = None  # the latest, until a health check clears it
        writers = 1 if self.file else POSTGRES_WRITERS
        self.engine = _engine(location, pool_size=READERS + writers)
        # Threads queue here, in order, and not on the pool or on SQLite's lock, which is polled.
        self._connections = {False: Semaphore(READERS), True: Semaphore(writers)}
        self._threads = {False: ThreadPoolExecutor(READERS), True: ThreadPoolExecutor(writers)}
        self._waiting: list[tuple[Work, asyncio.Future[Any]]] = []
        self._flusher: asyncio.Task[None] | None = None

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[Transaction]:
        """Sees one consistent state, and ends once its commit is durable. It blocks its thread."""
        try:
            with self._connections[write], self.engine.connect() as connection:
                self._begin(connection, write)
                yield Transaction(connection)
                connection.commit()
        except DBAPIError as error:
            if error.connection_invalidated or isinstance(error, OperationalError | InterfaceError):
                if write:
                    self.write_failure = self.explain(error)
                raise StoreError(self.explain(error)) from error
            raise

    async def read(self, work: Callable[[Transaction, *Args], Result], *args: *Args) -> Result:
        """A transaction for code on the event loop, as a turn is."""
        return await self._on_thread(lambda tx: work(tx, *args), write=False)

    async def write(self, work: Callable[[Transaction, *Args], Result], *args: *Args) -> Result:
        if not self.file:
            return await self._on_thread(lambda tx: work(tx, *args), write=True)
        done: asyncio.Future[Result] = asyncio.Future()
        self._waiting.append((lambda tx: work(tx, *args), done))
        if self._flusher is None or self._flusher.done():
            self._flusher = asyncio.create_task(self._flush())
        return await done

    def explain(self, error: DBAPIError) -> str:
        cause = str(error.orig).partition("\n")[0]
        if self.file:
            return f"can't use {self.file} ({cause}); check Q20_DATA_DIR and its disk"
        return f"can't use PostgreSQL ({cause}); check the server and Q20_DATABASE_URL"

    def close(self) -> None:
        for threads in self._threads.values():
            threads.shutdown()
        self.engine.dispose()

    async def _on_thread(self, work: Callable[[Transaction], Result], write: bool) -> Result:
        def run() -> Result:
            with self.transaction(write) as tx:
                return work(tx)

        return await asyncio.get_running_loop().run_in_executor(self._threads[write], run)

    async def _flush(self) -> None:
        while self._waiting:
            # Requests under way join this batch. Left out, they fight its thread for the GIL.
            for _ in range(GATHERING_PASSES):
                await asyncio.sleep(0)
            batch, self._waiting = self._waiting[:MAX_BATCH], self._waiting[MAX_BATCH:]
            together = partial(_in_savepoints, [work for work, _ in batch])
            try:
                outcomes = await self._on_thread(together, write=True)
            except Exception as error:
                outcomes = [error] * len(batch)
            for (_, done), outcome in zip(batch, outcomes, strict=True):
                if done.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    done.set_exception(outcome)
                else:
                    done.set_result(outcome)

    def _begin(self, connection: sa.Connection, write: bool) -> None:
        if self.file:
            begin = "BEGIN IMMEDIATE" if write else "BEGIN"
        else:
            begin = "BEGIN" if write else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        try:
            connection.exec_driver_sql(begin)
        except DBAPIError as error:
            if not error.connection_invalidated:
                raise
            connection.rollback()  # it died in the pool, as after a restart; this opens another
            connection.exec_driver_sql(begin)


def _in_savepoints(batch: list[Work], tx: Transaction) -> list[Any]:
    driver: Any = tx.connection.connection.driver_connection
    outcomes = []
    for work in batch:
        driver.execute("SAVEPOINT one")
        try:
            outcomes.append(work(tx))
        except OperationalError:
            raise  # such as a full disk, which ends the whole transaction
        except Exception as error:
            driver.execute("ROLLBACK TO one")
            outcomes.append(error)
        driver.execute("RELEASE one")
    return outcomes


def _engine(location: Path | str, pool_size: int) -> sa.Engine:
    # Parameters hold hidden subjects, so they stay out of error messages.
    options = {"isolation_level": "AUTOCOMMIT", "hide_parameters": True, "pool_size": pool_size}
    options["json_deserializer"] = from_json  # a turn reads seven JSON columns; this is quicker
    if isinstance(location, Path):
        url = sa.URL.create("sqlite", database=str(location))
        engine = sa.create_engine(url, connect_args={"timeout": LOCK_WAIT_SECONDS}, **options)
        sa.event.listen(engine, "connect", _prepare_sqlite)
        return engine
    try:
        url = sa.make_url(location).set(drivername="postgresql+psycopg")
    except (sa.exc.ArgumentError, ValueError) as error:
        raise StoreError("write the URL as postgresql://user:password@host:5432/name") from error
    defaults = {"connect_timeout": CONNECT_SECONDS, "tcp_user_timeout": LOCK_WAIT_SECONDS * 1000}
    unset = {name: value for name, value in defaults.items() if name not in url.query}
    # Behind PgBouncer, a prepared statement may not be on the next transaction's connection.
    fixed = {"client_encoding": "utf8", "prepare_threshold": None}
    return sa.create_engine(url, connect_args=unset | fixed, **options)


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # Switching a new file to WAL doesn't wait for another process that is doing the same.
    wait, stop = tenacity.wait_random(0.1, 0.5), tenacity.stop_after_attempt(5)
    retrying = tenacity.Retrying(wait=wait, stop=stop, reraise=True)
    retrying(connection.execute, "PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("PRAGMA fullfsync=ON")  # on macOS, fsync leaves data in the drive's cache
    connection.execute("PRAGMA foreign_keys=ON")
    connection.execute("PRAGMA temp_store=MEMORY")  # for savepoints' journals
