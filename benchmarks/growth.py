"""Pages of board `deep` with 100 agents and with 10,000, and ending a run after 1 and after 200.

python -m benchmarks.growth

The two referees are read in turn, so that the machine's load falls on both alike. Their agents'
scores are made up and written to the database, as playing 400,000 rounds would take hours.
"""

import asyncio
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median

from app.clock import system_clock
from app.services.outcomes import standings
from app.services.outcomes.figures import GUESSER, Result, Tally
from app.services.ranking.tables import ROWS_A_PAGE
from app.settings import Settings
from app.store.database import Database
from app.store.tables import Agent, Board, Run, StoredOracle, Tier
from app.store.transaction import Transaction, new_id
from benchmarks.load import Connection, Referee, stand_in_model

BOARD = "deep"
SIZES = (100, 10_000)
HOSTED_ONE_IN = 10
READINGS = 41
RUNS = 200


def add_agent(tx: Transaction, board: Board, oracle_id: str, number: int) -> None:
    """With a row of one run, or of three."""
    chance, now, name = random.Random(number), system_clock(), f"agent {number}"
    tier: Tier = "self-run" if number % HOSTED_ONE_IN else "hosted"
    agent = Agent(id=new_id("agt"), name=name, name_key=name, tier=tier, created_at=now)
    skill, cost, runs = chance.uniform(14, 32), 10 ** chance.uniform(-3, 0), chance.choice((1, 3))
    tally = Tally()
    for _ in range(runs * (board.draw or 0)):
        score = min(max(round(chance.gauss(skill, 10)), 1), 41)
        result = Result(
            subject_key="",
            round=1,
            outcome="success" if score < 41 else "limit_exhausted",
            score=score,
            score_as_played=score,
            questions=score,
            replies=score,
            valid_replies=score,
            guesser_seconds=score * chance.random(),
            costs_usd={GUESSER: cost},
        )
        tally.add(board, result)
    run = Run(
        id=new_id("run"),
        board_id=board.id,
        agent_id=agent.id,
        oracle_id=oracle_id,
        ranking=oracle_id,
        tier=tier,
        rounds=tally.rounds,
        created_at=now,
        deadline=now,
        ending="completed",
        figures=tally.figures(board).model_dump(),
    )
    standings.save(tx, tx.add(agent), tx.add(run), tally, runs)


@contextmanager
def referee_with(agents: int, model: dict[str, str]) -> Iterator[Referee]:
    with tempfile.TemporaryDirectory() as folder, Referee(**model, Q20_DATA_DIR=folder) as referee:
        location = Settings(data_dir=Path(folder)).database()
        with closing(Database(location)) as db, db.transaction() as tx:
            board, (oracle,) = tx.one(Board, id=BOARD), tx.all(StoredOracle)
            for number in range(agents):
                add_agent(tx, board, oracle.id, number)
        yield referee


def paths(agents: int) -> dict[str, str]:
    return {
        "home page": "/",
        "board's first page": f"/boards/{BOARD}",
        "its middle page": f"/boards/{BOARD}?page={agents // ROWS_A_PAGE // 2}",
        "sorted by wins": f"/boards/{BOARD}?sort=success_rate&order=desc",
        "searched": f"/boards/{BOARD}?q=agent",
        "list of boards": "/boards",
        "JSON, 50 rows": f"/v1/leaderboard?board={BOARD}&limit=50",
    }


async def milliseconds(connection: Connection, method: str, path: str) -> float:
    started = time.perf_counter()
    await connection.send(method, path)
    return (time.perf_counter() - started) * 1000


def report(name: str, few: list[float], many: list[float]) -> None:
    print(f"{name:<22}{median(few):>7.1f}{median(many):>7.1f}{median(many) / median(few):>7.2f}")


async def read_pages(ports: list[int]) -> None:
    print(f"{'agents; ms':<22}{SIZES[0]:>7}{SIZES[1]:>7}  ratio")
    readers = [Connection(port) for port in ports]
    for name in paths(SIZES[0]):
        times: list[list[float]] = [[], []]
        for _ in range(READINGS):
            for reader, size, taken in zip(readers, SIZES, times, strict=True):
                taken.append(await milliseconds(reader, "GET", paths(size)[name]))
        report(name, *times)


async def end_runs(port: int) -> None:
    async def give_up_a_run(agent: Connection) -> float:
        run = await agent.post("/v1/runs", {"board": BOARD})
        return await milliseconds(agent, "POST", f"/v1/runs/{run['id']}/resign")

    veteran = Connection(port)
    await veteran.register("veteran")
    for _ in range(RUNS):
        await give_up_a_run(veteran)
    after_one, after_many = [], []
    for number in range(READINGS):
        newcomer = Connection(port)
        await newcomer.register(f"newcomer {number}")
        await give_up_a_run(newcomer)
        after_one.append(await give_up_a_run(newcomer))
        after_many.append(await give_up_a_run(veteran))
        newcomer.close()
    print(f"{'earlier runs; ms':<22}{1:>7}{RUNS:>7}  ratio")
    report("ending a run", after_one, after_many)


if __name__ == "__main__":
    with (
        stand_in_model() as model,
        referee_with(SIZES[0], model) as small,
        referee_with(SIZES[1], model) as large,
    ):
        asyncio.run(read_pages([small.port, large.port]))
        asyncio.run(end_runs(large.port))
