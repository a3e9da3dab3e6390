"""Whether a player who times turns can tell warm subjects from cold ones.

python -m benchmarks.timing_attack [embedded]

Half of a board's subjects are warmed, by asking one question of them in practice and in a spare
run. A second agent then times that question in each round of its own run. The figure is the chance
that a warm subject's turn was quicker than a cold one's: 0.5 is chance, and 1 or 0 a perfect leak.
The open board is the control, since its rounds do share rulings.
"""

import json
import secrets
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any

from scipy.stats import mannwhitneyu, spearmanr

from benchmarks.load import Referee, stand_in_model
from subjects.pools import WORLD, pool_named
from subjects.subject import Subject
from tests.referee import connect, ok

SUBJECTS = 40
QUESTION = "Is it heavier than a banjo?"
SHAPES: dict[str, dict[str, Any]] = {
    "drawn": {"draw": SUBJECTS},
    "sealed": {"sealed": True},
    "open": {"edition": "1.1"},
}


def first_rounds(api: Any, agent: Any, board: str) -> dict[str, Any]:
    """One round on each subject, by its name, which only the operator can see."""
    run = agent.start_run(board)
    games = (agent.deal(run, index + 1) for index in range(run["rounds"]))
    return {ok(api.admin.get(f"{game.path}/audit"))["subject"]["name"]: game for game in games}


def attack(api: Any, shape: str, subjects: list[Subject]) -> None:
    spare, player = api.register(f"spare {shape}"), api.register(f"player {shape}")
    entries = [subject.content for subject in subjects]
    ok(api.admin.post("/v1/boards", {"id": shape, "subjects": entries, **SHAPES[shape]}))
    invited = [spare.agent["id"], player.agent["id"]]
    ok(api.admin.post(f"/v1/boards/{shape}/invites", {"agent_ids": invited}))

    warm = set(secrets.SystemRandom().sample([each.name for each in subjects], SUBJECTS // 2))
    for name, game in first_rounds(api, spare, shape).items():
        if name in warm:
            spare.practise(name, edition="1.1", spelling=False).ask(QUESTION)
            game.ask(QUESTION)
    seconds = {}
    for name, game in first_rounds(api, player, shape).items():
        started = time.perf_counter()
        game.ask(QUESTION)
        seconds[name] = time.perf_counter() - started

    warm_times = [seconds[name] for name in warm]
    cold_times = [seconds[name] for name in seconds.keys() - warm]
    test = mannwhitneyu(cold_times, warm_times)
    lengths = [len(" ".join(each.dossier)) for each in subjects]
    by_length = spearmanr(lengths, [seconds[each.name] for each in subjects])
    print(
        f"{shape}: {test.statistic / (len(warm_times) * len(cold_times)):.2f} "
        f"(p = {test.pvalue:.2f}); "
        f"medians {median(warm_times):.3f} s warm and {median(cold_times):.3f} s cold; "
        f"correlation with the dossier's length {by_length.statistic:.2f} "
        f"(p = {by_length.pvalue:.2f})"
    )


def main() -> None:
    subjects = [pool_named(WORLD).deal(seed, "test", "thing") for seed in range(SUBJECTS)]
    with ExitStack() as running:
        catalog = Path(running.enter_context(tempfile.TemporaryDirectory()), "catalog.json")
        catalog.write_text(json.dumps([each.content for each in subjects]))
        embedded = sys.argv[1:] == ["embedded"]
        model = {} if embedded else running.enter_context(stand_in_model(delay=0.1))
        referee = running.enter_context(Referee(**model, Q20_SUBJECTS=str(catalog)))
        api = running.enter_context(connect(f"http://127.0.0.1:{referee.port}"))
        for shape in SHAPES:
            attack(api, shape, subjects)


if __name__ == "__main__":
    main()
