"""The referee's peak memory while it exports 20,000 turns, and then 200,000.

python -m benchmarks.export
"""

import asyncio
import tempfile
import time
from contextlib import closing
from pathlib import Path

import httpx

from app.game.contract import Ask
from app.store.database import Database
from app.store.tables import Run, RunRound, Session, Turn
from app.store.transaction import R
from benchmarks.load import Connection, Referee, stand_in_model

SIZES = (20_000, 200_000)
TURNS_A_ROUND = 25
TURNS_A_RUN = 40 * TURNS_A_ROUND


async def play_run(port: int) -> str:
    agent = Connection(port)
    await agent.register("agent")
    run = await agent.post("/v1/runs", {"board": "world"})
    for index in range(1, run["rounds"] + 1):
        session = await agent.post(f"/v1/runs/{run['id']}/sessions?index={index}")
        for turn in range(1, TURNS_A_ROUND + 1):
            await agent.act(session["id"], turn, Ask("Is it found in most kitchens?"))
    await agent.post(f"/v1/runs/{run['id']}/resign")
    return str(run["id"])


def like(row: R, **changes: object) -> R:
    return type(row)(**row.model_dump() | changes)


def copy_run(db: Database, run_id: str, suffix: str) -> None:
    """Playing them all would take several minutes."""
    with db.transaction() as tx:
        copy = tx.add(like(tx.one(Run, id=run_id), id=run_id + suffix))
        for planned in tx.all(RunRound, run_id=run_id):
            played = tx.one(Session, run_id=run_id, run_index=planned.run_index)
            session = tx.add(like(played, id=played.id + suffix, run_id=copy.id))
            result = (planned.result or {}) | {"session_id": session.id}
            tx.add(like(planned, run_id=copy.id, result=result))
            turns = tx.all(Turn, session_id=played.id)
            tx.add_missing([like(turn, session_id=session.id) for turn in turns])


def export(referee: Referee, format: str) -> str:
    url = f"http://127.0.0.1:{referee.port}/v1/boards/world/turns?format={format}"
    lines, peak, started = 0, 0.0, time.perf_counter()
    with httpx.stream("GET", url, trust_env=False) as response:
        for lines, _ in enumerate(response.iter_lines(), 1):
            if lines % TURNS_A_RUN == 0:
                peak = max(peak, referee.megabytes())
    return f"{format:<6}{lines:>8} lines in {time.perf_counter() - started:3.0f} s, {peak:.0f} MB"


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        stand_in_model() as model,
        Referee(**model, Q20_DATA_DIR=folder) as referee,
        closing(Database(Path(folder, "q20.sqlite3"))) as db,
    ):
        run_id = asyncio.run(play_run(referee.port))
        for before, size in zip((TURNS_A_RUN, *SIZES), SIZES, strict=False):
            for number in range(before, size, TURNS_A_RUN):
                copy_run(db, run_id, f"-{number}")
            print(export(referee, "jsonl"), export(referee, "csv"), sep="\n")


if __name__ == "__main__":
    main()
