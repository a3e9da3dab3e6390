"""Turns under the default sources, beside the same turns on `dossier` alone.

python -m benchmarks.sources [embedded]

A whole run of `world` meets a stand-in Wikimedia that enforces its limits, with no contact set.
Then practice meets no network: Wikimedia's address refuses connections.
"""

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from benchmarks.load import Referee, stand_in_model
from tests.postgres import free_port
from tests.referee import connect, ok
from tests.wikimedia import Wikimedia

ROUNDS = 40
QUESTIONS = ["Is it alive?", "Is it found in Europe?", "Is it older than a century?", "Is it blue?"]


def ratio(deal: Callable[[int], list[Any]]) -> float:
    """The first referee's time over the second's. They take each question in turn."""
    seconds = [0.0, 0.0]
    for index in range(1, ROUNDS + 1):
        games = deal(index)
        for question in QUESTIONS:
            for side, game in enumerate(games):
                started = time.perf_counter()
                game.ask(question)
                seconds[side] += time.perf_counter() - started
    return seconds[0] / seconds[1]


def main() -> None:
    with ExitStack() as running:
        embedded = sys.argv[1:] == ["embedded"]
        model = {} if embedded else running.enter_context(stand_in_model(delay=0.05))

        def agent(**settings: str) -> Any:
            named = {f"Q20_{name.upper()}": value for name, value in settings.items()}
            referee = running.enter_context(Referee(**model, **named))
            return running.enter_context(connect(f"http://127.0.0.1:{referee.port}")).register()

        wikimedia = running.enter_context(Wikimedia())
        online, plain = agent(**wikimedia.settings()), agent()
        runs = [(each, each.start_run("world")) for each in (online, plain)]
        ranked = ratio(lambda index: [each.deal(run, index) for each, run in runs])
        flags = ok(online.post(f"/v1/runs/{runs[0][1]['id']}/resign"))["flags"]
        print(
            f"a run: {ranked:.2f} of the time, {flags['degraded']} degraded rulings, "
            f"{len(wikimedia.requests)} requests to Wikimedia"
        )

        nowhere = f"http://127.0.0.1:{free_port()}/w/api.php"
        offline = agent(
            **wikimedia.settings() | {"wikipedia_url": nowhere, "wikidata_url": nowhere}
        )
        practice = ratio(
            lambda seed: [each.practise(None, pool="world", seed=seed) for each in (offline, plain)]
        )
        print(f"practice with no network: {practice:.2f} of the time")


if __name__ == "__main__":
    main()
