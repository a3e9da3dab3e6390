"""The embedded model behind the API: a warm start, fresh questions, and memory.

python -m benchmarks.embedded [QUESTIONS.jsonl]

The default is the shipped labelled set. Q20_SUBJECTS and Q20_SOURCES are passed on.
"""

import asyncio
import json
import os
import sys
import time
from importlib.resources import files
from pathlib import Path
from statistics import median, quantiles

from app.game.contract import Ask
from benchmarks.load import Connection, Referee

QUESTIONS = 200
DEEP20BENCH_SECONDS = 11.5  # its published time for a question


async def ask_all(referee: Referee, lines: list[str]) -> tuple[list[float], float]:
    agent, seconds, peak = Connection(referee.port), [], 0.0
    await agent.register("benchmark")
    for row in map(json.loads, lines):
        session_id = await agent.practise(row["subject"])
        started = time.perf_counter()
        await agent.act(session_id, 1, Ask(row["question"]))
        seconds.append(time.perf_counter() - started)
        peak = max(peak, referee.megabytes())
    agent.close()
    return seconds, peak


def main() -> None:
    file = Path(sys.argv[1]) if sys.argv[1:] else files("app.oracle") / "labelled/questions.jsonl"
    lines = file.read_text("utf-8").splitlines()[:QUESTIONS]
    settings = {"Q20_SOURCES": os.environ.get("Q20_SOURCES", "dossier")}
    with Referee(**settings):
        pass  # downloads the model, if need be
    with Referee(**settings) as referee:
        seconds, peak = asyncio.run(ask_all(referee, lines))
    typical = median(seconds)
    print(f"warm start      {referee.start_seconds:.1f} s")
    print(f"fresh question  median {typical:.2f} s, p90 {quantiles(seconds, n=10)[8]:.2f} s")
    print(f"                {typical / DEEP20BENCH_SECONDS:.3f} of Deep20Bench's time")
    print(f"peak memory     {peak:.0f} MB")


if __name__ == "__main__":
    main()
