"""Drawn boards: each run has its own secret subjects, as many from each category."""

import re
from collections import Counter

import pytest

from subjects.pools import pool_named
from tests.referee import ok, refusal
from tests.walk import walk

NAMES = [f"Zorblax {letter * 3}" for letter in "ABCDEFGH"]
ENTRIES = [
    {"name": name, "category": "person" if number < 2 else "thing", "description": "It is one."}
    for number, name in enumerate(NAMES)
]


def create(api, **shape):
    return api.admin.post("/v1/boards", {"id": "big", "subjects": ENTRIES} | shape)


def given_up(agent, board):
    return ok(agent.post(f"/v1/runs/{agent.start_run(board)['id']}/resign"))["subjects"]


def test_each_run_on_the_world_draws_forty_of_its_own_evenly(api, agent):
    board, pool = ok(api.get("/v1/boards/world")), pool_named("world")
    assert (board["edition"], board["rounds"]) == ("1.1", 40)
    assert board["subject_count"] == len(pool.members())
    assert 6 < board["yardsticks"]["halving"] < 8
    assert board["yardsticks"]["guessing"] > 30
    first, second = given_up(agent, "world"), given_up(agent, "world")
    assert Counter(each["category"] for each in first) == dict.fromkeys(pool.categories, 5)
    assert len({each["name"] for each in first}) == 40
    assert len({each["name"] for each in first + second}) > 60


def test_no_route_tells_of_a_draw_until_its_run_ends(api, agent):
    ok(create(api, draw=4, listed=False))
    run, stranger = agent.start_run("big"), api.register("stranger")
    won, begun = agent.deal(run, 1), agent.deal(run, 2)
    won.win(NAMES, questions=1)
    assert begun.ask("Does its name start with the letter Z?")["reply"] == "UNKNOWN"
    known = dict.fromkeys(("agent_id", "dispute_id", "sha256", "edition_id", "name"), "none")
    known |= {"board_id": "big", "run_id": run["id"], "oracle_id": run["oracle"]}

    def telling():
        said = (
            each
            for game in (won, begun)
            for each in walk(stranger, known | {"session_id": game.id})
        )
        return {route for route, response in said if re.search("zorblax", response.text, re.I)}

    assert telling() == set()
    ok(agent.post(f"/v1/runs/{run['id']}/resign"))
    assert "GET /v1/runs/{run_id}" in telling()
    assert ok(api.get("/v1/boards/big"))["subjects"] is None


@pytest.mark.parametrize(("draw", "cause"), [(3, "such as 4"), (6, "'person' has only 2")])
def test_a_draw_that_cannot_be_even_is_refused_with_the_cause(api, draw, cause):
    refused = create(api, draw=draw)
    assert refusal(refused)[0] == 422
    assert cause in refused.json()["detail"]


def test_rows_rank_by_the_upper_end_and_wins_without_asking_are_marked(api):
    ok(create(api, draw=2, subjects=ENTRIES[:2]))
    lucky, steady = api.register("lucky"), api.register("steady")
    lucky.play_run("big", NAMES)
    for _ in range(3):
        steady.play_run("big", NAMES, questions=2)
    rows = [(row["agent"], row["score"], row["won_without_asking"]) for row in api.rows("big")]
    assert rows == [("steady", 2.5, False), ("lucky", 0.5, True)]
    assert api.rows("big")[0]["ci_high"] == pytest.approx(3.0748, abs=1e-4)  # t over six rounds


def test_a_board_takes_as_many_subjects_as_a_catalog(api, agent):
    about = {"category": "thing", "description": "It is long-winded. " * 10}
    entries = [{"name": f"Part {number}"} | about for number in range(10_000)]
    assert ok(create(api, draw=10, subjects=entries))["subject_count"] == 10_000
    assert len(given_up(agent, "big")) == 10
