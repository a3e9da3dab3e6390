"""The embedded model behind the API: fresh questions in real rounds, rollouts, and memory.

python -m benchmarks.embedded [CHECKOUT]

With the folder of another commit, whose packages must be installed too, that one is asked the same.
"""

import asyncio
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from statistics import fmean, median

from app.game.contract import Ask
from benchmarks.accuracy import SETS
from benchmarks.load import Connection, Referee
from subjects.pools import WORLD

LONE_ROUNDS, GROUPS, ROLLOUTS, OPEN_ROUNDS = 10, 2, 8, 40


def played_rounds() -> dict[str, list[str]]:
    rounds = defaultdict(list)
    for row in SETS["play"]():
        rounds[row.subject.name].append(row.question or "")
    return {subject: list(dict.fromkeys(questions)) for subject, questions in rounds.items()}


async def play(referee: Referee, key: str, subject: str, questions: list[str]) -> list[float]:
    """The seconds that each question took."""
    agent, seconds = Connection(referee.port, key), []
    session = await agent.post("/v1/sessions", {"pool": WORLD, "subject": subject})
    for turn, question in enumerate(questions, 1):
        started = time.perf_counter()
        await agent.act(session["id"], turn, Ask(question))
        seconds.append(time.perf_counter() - started)
    agent.close()
    return seconds


async def measure(referees: dict[str, Referee]) -> None:
    """The referees take turns, so that a busy machine slows them alike."""
    rounds, keys = played_rounds(), {}
    subjects, scripts = list(rounds), list(rounds.values())
    for name, referee in referees.items():
        agent = Connection(referee.port)
        await agent.register("benchmark")
        keys[name] = agent.key
        agent.close()

    alone: dict[str, list[float]] = defaultdict(list)
    for subject in subjects[:LONE_ROUNDS]:
        for name, referee in referees.items():
            alone[name] += await play(referee, keys[name], subject, rounds[subject])

    # No two rollouts share a question, so that none is answered from the store.
    distinct = list(dict.fromkeys(question for script in scripts for question in script))
    shares = [distinct[at::ROLLOUTS][: len(scripts[0])] for at in range(ROLLOUTS)]
    together: dict[str, float] = defaultdict(float)
    for subject in subjects[LONE_ROUNDS:][:GROUPS]:
        for name, referee in referees.items():
            started = time.perf_counter()
            await asyncio.gather(*(play(referee, keys[name], subject, each) for each in shares))
            together[name] += time.perf_counter() - started

    for name, referee in referees.items():
        peak = 0.0
        for subject in subjects[:OPEN_ROUNDS]:
            await play(referee, keys[name], subject, ["Have most people heard of it?"])
            peak = max(peak, referee.megabytes())
        mean = fmean(alone[name])
        rate = GROUPS * sum(map(len, shares)) / together[name]
        print(f"{name}: starts in {referee.start_seconds:.1f} s")
        print(f"  a fresh question: median {median(alone[name]):.3f} s, mean {mean:.3f} s")
        print(f"  groups of {ROLLOUTS} rollouts: {rate:.1f} fresh questions a second")
        print(f"  {OPEN_ROUNDS} rounds open: {peak:.0f} MB")


def main() -> None:
    checkouts: dict[str, dict[str, str]] = {"referee": {}}
    checkouts |= {each: {"PYTHONPATH": each} for each in sys.argv[1:]}
    with ExitStack() as running:
        for settings in checkouts.values():
            with Referee(**settings):
                pass  # downloads the model, if need be
        referees = {name: running.enter_context(Referee(**s)) for name, s in checkouts.items()}
        asyncio.run(measure(referees))


if __name__ == "__main__":
    main()
