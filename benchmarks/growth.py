"""Pages and turns with 100, then 1,000, finished runs.

python -m benchmarks.growth [ROUNDS]

Each run plays ROUNDS rounds (default 5) and gives up the rest. All 35 take about ten minutes.
"""

import asyncio
import random
import sys
import time
from statistics import median

from app.game.contract import Ask, Guess
from benchmarks.load import Connection, Referee, stand_in_model
from benchmarks.turns import turns_a_second
from subjects.bundled import edition_subjects

SIZES = (100, 1000)
PLAYERS_AT_ONCE = 20
READINGS = 21
ROUNDS = int(sys.argv[1]) if sys.argv[1:] else 5


async def play_runs(port: int, numbers: range) -> None:
    """One agent and one run each, so that every run is a row."""
    waiting = iter(numbers)

    async def player() -> None:
        for number in waiting:
            agent, names = Connection(port), [each.name for each in edition_subjects("1.0")]
            await agent.register(f"agent {number}")
            run = await agent.post("/v1/runs", {"board": "1.0"})
            for index in range(1, ROUNDS + 1):
                session = await agent.post(f"/v1/runs/{run['id']}/sessions?index={index}")
                random.shuffle(names)
                for turn, name in enumerate(names, 1):
                    if (await agent.act(session["id"], turn, Guess(name, "Famous")))["outcome"]:
                        break
            await agent.post(f"/v1/runs/{run['id']}/resign")
            agent.close()

    await asyncio.gather(*(player() for _ in range(PLAYERS_AT_ONCE)))


async def longest_round(port: int) -> str:
    agent = Connection(port)
    await agent.register("talker")
    session_id = await agent.practise()
    for turn in range(1, 51):
        await agent.act(session_id, turn, Ask(f"Is the character known for game {turn}?"))
    await agent.act(session_id, 51, Guess("Mario", "A plumber"))
    agent.close()
    return session_id


async def milliseconds(port: int, path: str) -> float:
    reader, times = Connection(port), []
    for _ in range(READINGS):
        started = time.perf_counter()
        await reader.send("GET", path)
        times.append(time.perf_counter() - started)
    reader.close()
    return median(times) * 1000


async def measure(port: int) -> None:
    paths = {
        "leaderboard JSON, ms": "/v1/leaderboard?board=1.0",
        "front page, ms": "/",
        "board page, ms": "/boards/1.0",
        "51-turn round's page, ms": f"/sessions/{await longest_round(port)}",
    }
    figures: dict[str, list[float]] = {name: [] for name in (*paths, "turns a second")}
    await turns_a_second(port, "first")  # stores the rulings
    for before, size in zip((0, *SIZES), SIZES, strict=False):
        await play_runs(port, range(before, size))
        for name, path in paths.items():
            figures[name].append(await milliseconds(port, path))
        rates = [await turns_a_second(port, f"at {size}, pass {n}") for n in range(3)]
        figures["turns a second"].append(median(rates))
    print(f"{'finished runs':<26}{SIZES[0]:>7}{SIZES[1]:>7}  ratio")
    for name, (few, many) in figures.items():
        print(f"{name:<26}{few:>7.0f}{many:>7.0f}{many / few:>7.2f}")


if __name__ == "__main__":
    with stand_in_model() as model, Referee(**model) as referee:
        asyncio.run(measure(referee.port))
