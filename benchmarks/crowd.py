"""100 and 1,000 sessions at once, on a stand-in model that takes 2 s a call, on both databases.

python -m benchmarks.crowd
"""

import asyncio
import resource
import time
from statistics import quantiles

from app.game.contract import Ask, Guess
from benchmarks.load import Connection, Referee, stand_in_model
from tests.postgres import Postgres

MODEL_SECONDS = 2
QUESTIONS = 3  # a session, each new to the referee, so each is an Oracle's call and a Reviewer's


async def crowd(referee: Referee, size: int) -> tuple[list[float], float]:
    """Each question's seconds, and the peak memory. Any error ends the benchmark."""
    agents = [Connection(referee.port) for _ in range(size)]
    await asyncio.gather(*(agent.register(f"agent {n}") for n, agent in enumerate(agents)))
    seconds = []

    async def play(agent: Connection) -> None:
        session_id = await agent.practise()
        for turn in range(1, QUESTIONS + 1):
            started = time.perf_counter()
            await agent.act(session_id, turn, Ask(f"Is it known for {session_id} part {turn}?"))
            seconds.append(time.perf_counter() - started)
        last = await agent.act(session_id, QUESTIONS + 1, Guess("Mario", "A plumber"))
        assert last["score"] == QUESTIONS
        agent.close()

    playing, peak = asyncio.gather(*map(play, agents)), 0.0
    while not playing.done():
        peak = max(peak, referee.megabytes())
        await asyncio.wait([playing], timeout=0.5)
    await playing
    return seconds, peak


def main() -> None:
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    )
    print("database    sessions  p50 (x the model's 4 s)  p99      memory")
    with stand_in_model(MODEL_SECONDS) as model, Postgres() as postgres:
        for database in ("SQLite", "PostgreSQL"):
            for size in (100, 1000):
                url = postgres.new_database() if database == "PostgreSQL" else ""
                with Referee(Q20_DATABASE_URL=url, **model) as server:
                    seconds, peak = asyncio.run(crowd(server, size))
                cuts = quantiles(seconds, n=100)
                print(
                    f"{database:<11} {size:>8}  {cuts[49]:5.1f} s "
                    f"({cuts[49] / (2 * MODEL_SECONDS):.1f}x){cuts[98]:>15.1f} s  {peak:5.0f} MB"
                )


if __name__ == "__main__":
    main()
