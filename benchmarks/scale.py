"""What the pool `deep` adds to a start, and a drawn board of 10,000 subjects beside one of 10.

Then a run's page on an undrawn board of 10,000, beside one whose subjects just fill a page.

python -m benchmarks.scale
"""

import asyncio
import tempfile
import time
from collections import defaultdict
from collections.abc import Awaitable
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import psutil

from app.clock import system_clock
from app.game.contract import Ask
from app.services.limits import MAX_LISTED_SUBJECTS
from app.services.ranking.boards import install_defaults
from app.store.database import Database
from app.store.schema import migrate
from benchmarks.load import Connection, Referee, stand_in_model
from subjects.pools import WORLD
from tests.referee import ADMIN_KEY

SIZES = (10, 10_000)
DRAW = 10
RUNS = 15
STEPS = ("start a run", "deal", "turn", "leaderboard")


def cost_of_pool() -> tuple[float, float, float]:
    """Seconds, CPU seconds and megabytes to load it and add its board, as a first start does."""
    with tempfile.TemporaryDirectory() as folder, closing(Database(Path(folder, "db"))) as db:
        migrate(db)
        with patch("app.services.ranking.boards.POOLS", [WORLD]), db.transaction() as tx:
            install_defaults(tx, system_clock())  # all the other boards
        before = psutil.Process().memory_info().rss
        started, cpu_started = time.perf_counter(), time.process_time()
        with db.transaction() as tx:
            install_defaults(tx, system_clock())
        seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
        return seconds, cpu_seconds, (psutil.Process().memory_info().rss - before) / 1e6


async def measure(port: int) -> None:
    admin, agent, times = Connection(port, ADMIN_KEY), Connection(port), defaultdict(list)
    about = {"category": "thing", "description": "A part.", "dossier": ["It is made of steel."]}
    for size in SIZES:
        entries = [{"name": f"Part {number}"} | about for number in range(size)]
        await admin.post("/v1/boards", {"id": str(size), "draw": DRAW, "subjects": entries})
    await agent.register("agent")

    async def timed(step: str, size: int, request: Awaitable[Any]) -> Any:
        started = time.perf_counter()
        reply = await request
        times[step, size].append(1000 * (time.perf_counter() - started))
        return reply

    for number in range(RUNS):
        for size in SIZES:
            run = await timed("start a run", size, agent.post("/v1/runs", {"board": str(size)}))
            for index in range(1, DRAW + 1):
                dealing = agent.post(f"/v1/runs/{run['id']}/sessions?index={index}")
                session = await timed("deal", size, dealing)
                await timed("turn", size, agent.act(session["id"], 1, Ask(f"Is it new {number}?")))
            await agent.post(f"/v1/runs/{run['id']}/resign")
            await timed("leaderboard", size, agent.send("GET", f"/v1/leaderboard?board={size}"))
    print(f"{'subjects':<16}{SIZES[0]:>7}{SIZES[1]:>7}  ratio")
    for step in STEPS:
        few, many = (median(times[step, size]) for size in SIZES)
        print(f"{step + ', ms':<16}{few:>7.1f}{many:>7.1f}{many / few:>7.2f}")

    for size in (MAX_LISTED_SUBJECTS, SIZES[1]):
        # The referee closes a connection that has been idle.
        admin, agent = Connection(port, ADMIN_KEY), Connection(port, agent.key)
        await admin.post("/v1/boards", {"id": f"all-{size}", "subjects": entries[:size]})
        run = await agent.post("/v1/runs", {"board": f"all-{size}"})
        await agent.post(f"/v1/runs/{run['id']}/resign")
        for _ in range(3):
            await timed("page", size, agent.send("GET", f"/runs/{run['id']}"))
        print(f"a run's page, {size} subjects: {median(times['page', size]):.0f} ms")


if __name__ == "__main__":
    seconds, cpu_seconds, megabytes = cost_of_pool()
    print(f"pool deep: {seconds:.2f} s ({cpu_seconds:.2f} s of CPU), {megabytes:.0f} MB")
    with stand_in_model() as model, Referee(**model) as referee:
        print(f"that is {seconds / referee.start_seconds:.2f} of a first start")
        asyncio.run(measure(referee.port))
