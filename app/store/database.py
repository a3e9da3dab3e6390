"""Transactions, on SQLite or PostgreSQL."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Semaphore
from typing import Any, TypeVar, TypeVarTuple

import sqlalchemy as sa
import tenacity
from pydantic_core import from_json
from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError

from app.store.batching import Batcher
from app.store.transaction import Transaction

Result = TypeVar("Result")
Args = TypeVarTuple("Args")

READERS = 4
POSTGRES_WRITERS = 8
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
        self._readers = ThreadPoolExecutor(READERS, "q20-read")
        self._writers = ThreadPoolExecutor(writers, "q20-write")
        self._write = Batcher(self._commit).submit if self.file else self._commit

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
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._readers, self._run, False, work, args)

    async def write(self, work: Callable[[Transaction, *Args], Result], *args: *Args) -> Result:
        """As `read`. On SQLite, those that arrive together share one commit."""
        result: Result = await self._write(work, *args)
        return result

    def explain(self, error: DBAPIError) -> str:
        cause = str(error.orig).partition("\n")[0]
        if self.file:
            return f"can't use {self.file} ({cause}); check Q20_DATA_DIR and its disk"
        return f"can't use PostgreSQL ({cause}); check the server and Q20_DATABASE_URL"

    def close(self) -> None:
        self._readers.shutdown()
        self._writers.shutdown()
        self.engine.dispose()

    async def _commit(self, work: Callable[..., Any], *args: Any) -> Any:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._writers, self._run, True, work, args)

    def _run(self, write: bool, work: Callable[..., Result], args: tuple[Any, ...]) -> Result:
        with self.transaction(write) as tx:
            return work(tx, *args)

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
    connection.execute("PRAGMA foreign_keys=ON")
    connection.execute("PRAGMA temp_store=MEMORY")  # for savepoints' journals
