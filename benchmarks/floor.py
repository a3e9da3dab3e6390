"""The floor for `benchmarks.turns`: bare FastAPI, and one durable SQLite insert a request."""

import sqlite3
import threading

from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool

app = FastAPI()
lock = threading.Lock()
database = sqlite3.connect("floor.sqlite3", isolation_level=None, check_same_thread=False)
database.executescript(
    "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE IF NOT EXISTS moves (raw BLOB)"
)


def insert(raw: bytes) -> None:
    with lock:
        database.execute("INSERT INTO moves VALUES (?)", (raw,))


@app.post("/v1/sessions/{session_id}/actions")
async def act(session_id: str, turn: int, request: Request) -> dict[str, int]:
    await run_in_threadpool(insert, await request.body())
    return {"turn": turn}
