"""The board and the pool whose Guesser is told no category."""

import json
from collections import Counter

from subjects.pools import pool_named
from tests.referee import Round, ok

DEEP = pool_named("deep")


def told(game):
    return json.loads(game.opened["messages"][1]["content"])["category"]


def test_a_run_is_told_nothing_but_gets_the_same_mix_and_a_report_by_category(api, agent):
    run = agent.start_run("deep")
    assert (run["edition"], run["rounds"]) == ("1.1", 40)
    assert {told(agent.deal(run, index)) for index in range(1, 41)} == {"anything"}
    ended = ok(agent.post(f"/v1/runs/{run['id']}/resign"))
    mix = dict.fromkeys(DEEP.categories, 4)
    assert Counter(subject["category"] for subject in ended["subjects"]) == mix
    report = ok(api.get(f"/v1/runs/{run['id']}/report"))
    assert {name: each["rounds"] for name, each in report["categories"].items()} == mix


def test_practice_is_told_a_category_only_if_it_asks_for_one(agent):
    def opened(**choice):
        return told(Round(agent, ok(agent.post("/v1/sessions", choice))))

    assert opened(pool="deep") == opened(pool="deep", split="test", seed=3) == "anything"
    assert opened(pool="deep", category="anything") == "anything"
    assert opened(subject=DEEP.deal(0).name) == "anything"
    assert opened(pool="deep", category="idea") == "idea"
    assert opened(pool="world", seed=0) == "thing"


def test_the_yardsticks_allow_for_the_missing_category(api):
    deep, world = (ok(api.get(f"/v1/boards/{board}"))["yardsticks"] for board in ("deep", "world"))
    assert (round(world["halving"], 1), round(world["guessing"], 1)) == (7.2, 34.4)
    assert 10.5 < deep["halving"] < 11.2
    assert 39.5 < deep["guessing"] < 41
