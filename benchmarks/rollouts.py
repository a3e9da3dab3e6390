"""256 `AsyncEnv` rounds at once on stored rulings, beside `benchmarks.turns` in the same run.

python -m benchmarks.rollouts
"""

import asyncio
import sys
import time
from statistics import median

from app.game.contract import serialise
from benchmarks import turns
from benchmarks.load import Referee, stand_in_model
from q20_client import AsyncEnv

ROUNDS = 256
REPEATS = 3
TARGET = 0.8


async def turns_a_second(port: int) -> float:
    """Timed as `benchmarks.turns` is: from when every session is open."""
    envs = [
        AsyncEnv(edition="1.0", spelling=True, url=f"http://127.0.0.1:{port}")
        for _ in range(ROUNDS)
    ]
    await asyncio.gather(*(env.reset(options={"subject": "Mario"}) for env in envs))

    async def play(env: AsyncEnv) -> None:
        for question in turns.QUESTIONS:
            *_, info = await env.step(serialise(question))
            assert info["reply"] == "YES", info

    started = time.perf_counter()
    await asyncio.gather(*map(play, envs))
    seconds = time.perf_counter() - started
    await asyncio.gather(*(env.close() for env in envs))
    return ROUNDS * len(turns.QUESTIONS) / seconds


def main() -> None:
    with stand_in_model() as model, Referee(**model) as referee:
        asyncio.run(turns.turns_a_second(referee.port, "stores the rulings"))
        passes = [
            (
                asyncio.run(turns.turns_a_second(referee.port, f"pass {number}")),
                asyncio.run(turns_a_second(referee.port)),
            )
            for number in range(REPEATS)
        ]
    bare, ours = (median(rates) for rates in zip(*passes, strict=True))
    print(f"benchmarks.turns  {bare:6.0f} turns a second")
    print(f"{ROUNDS} of AsyncEnv   {ours:6.0f} turns a second, with no error")
    print(f"Ratio: {ours / bare:.2f} (target: {TARGET} or more)")
    sys.exit(ours / bare < TARGET)


if __name__ == "__main__":
    main()
