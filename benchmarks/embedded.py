"""The embedded model behind the API: a warm start, fresh questions, and memory.

python -m benchmarks.embedded [CHECKOUT]

It asks published questions, so needs ../shared/data. With the folder of another commit, whose
packages must be installed too, it asks that one each question as well.
"""

import asyncio
import sys
import time
from contextlib import ExitStack
from statistics import fmean, median, quantiles

from app.game.contract import Ask
from benchmarks.accuracy import published
from benchmarks.load import Connection, Referee
from subjects.bundled import bundled_subjects

QUESTIONS = 100
DEEP20BENCH_SECONDS = 11.5  # its published time for a question


async def ask_all(referees: dict[str, Referee]) -> tuple[dict[str, list[float]], dict[str, float]]:
    """Each one's seconds for each question, and its peak memory."""
    agents = {name: Connection(referee.port) for name, referee in referees.items()}
    seconds: dict[str, list[float]] = {name: [] for name in referees}
    peaks = dict.fromkeys(referees, 0.0)
    for agent in agents.values():
        await agent.register("benchmark")
    for row in published(list(bundled_subjects()), QUESTIONS):
        for name, agent in agents.items():
            session_id = await agent.practise(row.subject.name)
            started = time.perf_counter()
            await agent.act(session_id, 1, Ask(row.question or ""))
            seconds[name].append(time.perf_counter() - started)
            peaks[name] = max(peaks[name], referees[name].megabytes())
    for agent in agents.values():
        agent.close()
    return seconds, peaks


def main() -> None:
    checkouts: dict[str, dict[str, str]] = {"referee": {}}
    checkouts |= {each: {"PYTHONPATH": each} for each in sys.argv[1:]}
    with ExitStack() as running:
        for settings in checkouts.values():
            with Referee(**settings):
                pass  # downloads the model, if need be
        referees = {name: running.enter_context(Referee(**s)) for name, s in checkouts.items()}
        times, peaks = asyncio.run(ask_all(referees))
        for name, seconds in times.items():
            referee, typical = referees[name], median(seconds)
            print(f"{name}: starts in {referee.start_seconds:.1f} s; {peaks[name]:.0f} MB at most")
            print(
                f"  a fresh question: mean {fmean(seconds):.2f} s, median {typical:.2f} s "
                f"({typical / DEEP20BENCH_SECONDS:.3f} of Deep20Bench's), "
                f"p90 {quantiles(seconds, n=10)[8]:.2f} s"
            )


if __name__ == "__main__":
    main()
