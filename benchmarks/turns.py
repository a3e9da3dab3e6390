"""Turns a second on stored rulings, beside a floor measured in the same run.

python -m benchmarks.turns [CHECKOUT]

With the folder of another commit, whose packages must be installed too, it measures both in turn.
"""

import asyncio
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

from app.game.contract import Ask
from benchmarks.load import Connection, Referee, stand_in_model

AGENTS = 50
QUESTIONS = [Ask(f"Is it famous for thing {number}?") for number in range(35)]
REPEATS = 5


async def turns_a_second(port: int, label: str | None) -> float:
    """With a label, each agent registers and opens a session first; the floor needs neither."""
    agents = [Connection(port) for _ in range(AGENTS)]
    sessions = ["floor"] * AGENTS
    if label:
        for number, agent in enumerate(agents):
            await agent.register(f"{label} {number}")
            sessions[number] = await agent.practise()

    async def play(agent: Connection, session_id: str) -> None:
        for turn, question in enumerate(QUESTIONS, 1):
            await agent.act(session_id, turn, question)
        agent.close()

    started = time.perf_counter()
    await asyncio.gather(*map(play, agents, sessions))
    return AGENTS * len(QUESTIONS) / (time.perf_counter() - started)


@contextmanager
def floor() -> Iterator[int]:
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        command = [sys.executable, "-m", "uvicorn", "benchmarks.floor:app", "--log-level", "error"]
        command += ["--app-dir", str(Path(__file__).parents[1]), "--fd", str(listener.fileno())]
        with subprocess.Popen(command, cwd=folder, pass_fds=[listener.fileno()]) as process:
            try:
                yield listener.getsockname()[1]
            finally:
                process.kill()


def main() -> None:
    with ExitStack() as running:
        model = running.enter_context(stand_in_model())
        ports = {"referee": running.enter_context(Referee(**model)).port}
        for checkout in sys.argv[1:]:
            ports[checkout] = running.enter_context(Referee(**model, PYTHONPATH=checkout)).port
        ports["floor"] = running.enter_context(floor())
        rates: dict[str, list[float]] = {name: [] for name in ports}
        # The first pass stores the rulings and warms the servers. The rest alternate.
        for number in range(REPEATS + 1):
            for name, port in ports.items():
                label = None if name == "floor" else f"pass {number}"
                rates[name].append(asyncio.run(turns_a_second(port, label)))
    for name, passes in rates.items():
        rate = median(passes[1:])
        print(f"{name}: {rate:.0f} a second, {rate / median(rates['floor'][1:]):.2f} of the floor")


if __name__ == "__main__":
    main()
