"""Whether a run, all in parallel and on stored rulings, takes little more than its longest round.

python -m benchmarks.parallel_run
"""

import json
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from subjects.bundled import edition_subjects
from tests import fake_chat
from tests.processes import Server, environment, q20

BOARD = "1.0"
REPLY_SECONDS = 1
QUESTIONS = 10
TARGET = 1.5


def stand_in(delay: float) -> Any:
    """Asks its questions, then guesses the board's subjects in turn."""
    questions = [fake_chat.ask(f"Is it known for thing {number}?") for number in range(QUESTIONS)]
    guesses = [fake_chat.guess(subject.name) for subject in edition_subjects(BOARD)]
    return fake_chat.guesser(*questions, *guesses, delay=delay)


def bench(referee_url: str, delay: float, env: dict[str, str]) -> tuple[str, float]:
    """The run's id, and the seconds of the whole command: start-up and the trial call too."""
    with fake_chat.FakeChat(stand_in(delay)) as model:
        options = ("--url", referee_url, "--board", BOARD, "--base-url", model.url)
        started = time.perf_counter()
        done = q20("bench", *options, "--model", f"wait-{delay}", "--self-run", "--json", env=env)
        seconds = time.perf_counter() - started
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout)["id"], seconds


def main() -> None:
    with TemporaryDirectory() as folder, fake_chat.FakeChat(fake_chat.referee()) as oracle:
        env = environment(Path(folder), oracle, XDG_CONFIG_HOME=folder, Q20_RATE_LIMITS="on")
        with Server(env) as server:
            api = server.ready()
            bench(api.url, 0, env)  # stores the rulings
            oracle.requests.clear()
            run_id, seconds = bench(api.url, REPLY_SECONDS, env)
            _, *audits = map(json.loads, api.get(f"/v1/runs/{run_id}/export").content.splitlines())

    replies = [len(audit["turns"]) for audit in audits]
    longest = max(audit["duration_seconds"] for audit in audits)
    floor = max(replies) * REPLY_SECONDS
    print(f"{len(audits)} rounds, {sum(replies)} replies of {REPLY_SECONDS} s each")
    print(f"Calls to the referee's model: {len(oracle.requests)}")
    print(f"The whole command: {seconds:.1f} s")
    print(f"Its longest round: {longest:.1f} s, of which the model took {floor} s")
    print(f"Command / longest round: {seconds / longest:.2f} (target: {TARGET} or less)")
    print(f"Command / the model's time in that round: {seconds / floor:.2f}")
    sys.exit(bool(oracle.requests) or seconds / longest > TARGET)


if __name__ == "__main__":
    main()
