"""A ranked turn's time beside an agent that keeps the model's queue full, against its time alone.

python -m benchmarks.fairness
"""

import asyncio
import time
from contextlib import suppress
from itertools import count
from statistics import median

from app.game.contract import Ask
from benchmarks.load import Connection, Referee, stand_in_model

MODEL_SECONDS = 0.5
CAPACITY = {"Q20_MODEL_CONCURRENCY": "8", "Q20_MODEL_QUEUE": "72"}
FLOOD = 100  # sessions, so that some are always being refused
TURNS = 10


async def flood(greedy: Connection) -> None:
    session_id = await greedy.practise()
    for turn in count(1):
        while True:
            with suppress(RuntimeError):
                await greedy.act(session_id, turn, Ask(f"Is it part {turn} of {session_id}?"))
                break
            await asyncio.sleep(0.5)


async def ranked_seconds(port: int, name: str) -> list[float]:
    agent = Connection(port)
    await agent.register(name)
    run = await agent.post("/v1/runs", {"board": "1.0"})
    session = await agent.post(f"/v1/runs/{run['id']}/sessions?index=1")
    seconds = []
    for turn in range(1, TURNS + 1):
        started = time.perf_counter()
        await agent.act(session["id"], turn, Ask(f"Is it known for {name} part {turn}?"))
        seconds.append(time.perf_counter() - started)
    agent.close()
    return seconds


async def measure(port: int) -> tuple[list[float], list[float]]:
    alone, greedy = await ranked_seconds(port, "alone"), Connection(port)
    await greedy.register("greedy")
    connections = [Connection(port, greedy.key) for _ in range(FLOOD)]
    flooding = [asyncio.create_task(flood(each)) for each in connections]
    await asyncio.sleep(3)
    beside = await ranked_seconds(port, "beside")
    assert not any(task.done() for task in flooding)
    for task, connection in zip(flooding, connections, strict=True):
        task.cancel()
        connection.close()
    greedy.close()
    return alone, beside


def main() -> None:
    # With these prices, the budget has room for the holds of three rulings.
    tight = {"Q20_BUDGET_USD": "2", "Q20_LLM_PRICE_IN": "0", "Q20_LLM_PRICE_OUT": "120"}
    with stand_in_model(MODEL_SECONDS, cost=0.001) as model:
        for label, settings in ("no budget", {}), ("tight budget", tight):
            with Referee(**model, **CAPACITY, **settings) as referee:
                alone, beside = asyncio.run(measure(referee.port))
            usual = median(alone)
            ratios = f"median {median(beside) / usual:.1f}x, slowest {max(beside) / usual:.1f}x"
            print(f"{label:<13} alone {usual:.2f} s; beside the flood: {ratios}")


if __name__ == "__main__":
    main()
