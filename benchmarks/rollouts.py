"""256 rounds at once on stored rulings, by `AsyncEnv` and by OpenEnv's protocol.

python -m benchmarks.rollouts

Both are timed beside `benchmarks.turns`, in the same run. Any error stops it.
"""

import asyncio
import json
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from functools import partial
from statistics import median
from typing import Any

from websockets.asyncio.client import ClientConnection, connect

from benchmarks import turns
from benchmarks.load import Referee, stand_in_model
from q20_client import AsyncEnv

Ask = Callable[[str], Awaitable[str]]  # one round's way from a question to its answer

ROUNDS = 256
REPEATS = 3
TARGET = 0.8
RULES: dict[str, Any] = {"edition": "1.0", "spelling": True, "replies": "text"}


async def by_env(port: int, closing: AsyncExitStack) -> Ask:
    env = await closing.enter_async_context(AsyncEnv(url=f"http://127.0.0.1:{port}", **RULES))
    await env.reset(options={"subject": "Mario"})

    async def ask(question: str) -> str:
        *_, info = await env.step(question)
        return str(info["reply"])

    return ask


async def by_openenv(port: int, closing: AsyncExitStack) -> Ask:
    dialling = connect(f"ws://127.0.0.1:{port}/openenv/ws", proxy=None, open_timeout=60)
    socket = await closing.enter_async_context(dialling)
    await observe(socket, "reset", subject="Mario", **RULES)
    return lambda question: observe(socket, "step", reply=question)


async def observe(socket: ClientConnection, kind: str, **data: Any) -> str:
    await socket.send(json.dumps({"type": kind, "data": data}))
    answer = json.loads(await socket.recv())
    assert answer["type"] == "observation", answer
    return str(answer["data"]["observation"]["message"])


async def play(ask: Ask) -> None:
    for each in turns.QUESTIONS:
        answer = await ask(each.question)
        assert answer == "YES", answer


async def measure(start: Callable[[AsyncExitStack], Awaitable[Ask]]) -> tuple[float, float]:
    """Turns a second, and this process's CPU seconds for each, from when every round is open."""
    async with AsyncExitStack() as closing:
        rounds: Sequence[Ask] = await asyncio.gather(*(start(closing) for _ in range(ROUNDS)))
        started, spent = time.perf_counter(), time.process_time()
        await asyncio.gather(*map(play, rounds))
        played = ROUNDS * len(turns.QUESTIONS)
        return played / (time.perf_counter() - started), (time.process_time() - spent) / played


def main() -> None:
    ways = {"AsyncEnv": by_env, "OpenEnv": by_openenv}
    bare: list[float] = []
    passes: dict[str, list[tuple[float, float]]] = {name: [] for name in ways}
    with stand_in_model() as model, Referee(**model) as referee:
        asyncio.run(turns.turns_a_second(referee.port, "stores the rulings"))
        for number in range(REPEATS):
            bare.append(asyncio.run(turns.turns_a_second(referee.port, f"pass {number}")))
            for name, way in ways.items():
                passes[name].append(asyncio.run(measure(partial(way, referee.port))))

    print(f"benchmarks.turns: {median(bare):.0f} turns a second")
    ratios = []
    for name, measured in passes.items():
        rate, cpu = (median(figures) for figures in zip(*measured, strict=True))
        ratios.append(rate / median(bare))
        print(
            f"{ROUNDS} by {name}: {rate:.0f} a second with no error, which is {ratios[-1]:.2f} of "
            f"that (target: {TARGET}); {cpu * 1000:.2f} ms of the client's CPU for each"
        )
    sys.exit(min(ratios) < TARGET)


if __name__ == "__main__":
    main()
