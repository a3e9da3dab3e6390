"""A referee that is slow, down or far away costs no turn and no second reply."""

import threading

import pytest

from tests import fake_chat
from tests.fake_chat import ask, guesser
from tests.guesser.commands import MOVES, TURNS, Bench
from tests.referee import Round, ok, wait_until
from tests.relay import BAD_GATEWAY, HANG_UP, RATE_LIMITED


@pytest.mark.parametrize("fault", [HANG_UP, BAD_GATEWAY, RATE_LIMITED])
def test_a_lost_answer_is_asked_for_again_and_nothing_happens_twice(bench, model, relay, fault):
    relay.faults = {f"POST {route}": [fault] for route in ("runs", "sessions", "actions")}

    report = bench.report("--url", relay.url)

    assert not any(relay.faults.values())
    assert len(bench.runs()) == 1
    assert len(bench.turns(report)) == len(model.requests) - 1 == TURNS


def test_a_pending_turn_is_sent_again_without_asking_the_model(bench, model, chat):
    chat.respond = fake_chat.out_of_credit()
    stopped = bench("--patience", "5")
    assert stopped.exit_code == 3
    assert "model_unavailable" in stopped.stderr and "same command" in stopped.stderr
    chat.respond = fake_chat.referee()

    report = bench.report()

    assert len(bench.turns(report)) == len(model.requests) - 1 == TURNS


def test_a_spent_budget_stops_the_run_until_another_day(serve, model, chat, clock):
    chat.respond = fake_chat.referee(cost=1)
    bench = Bench(serve(budget_usd=3), model)
    stopped = bench.report("--patience", "1000000", exit_code=3)
    assert "budget_exhausted" in stopped["error"]
    clock.advance(days=1)
    chat.respond = fake_chat.referee(cost=0)

    assert bench.report()["id"] == stopped["id"]


def test_a_changed_oracle_stops_the_run_with_the_referees_words(serve, api, bench, model, chat):
    key = api.register().key
    model.respond = guesser(*MOVES, cost=1)
    bench.report("--max-cost", "3", exit_code=3, Q20_AGENT_KEY=key)
    changed = serve(llm={"base_url": chat.url, "model": "another"})

    report = bench.report("--url", changed.url, exit_code=3, Q20_AGENT_KEY=key)

    assert "oracle_changed" in report["error"]


def paused_on_its_first_turn(bench, model, agent):
    release = threading.Event()
    model.script(MOVES[0], guesser(*MOVES, hold=release))
    process = bench.spawn("--parallel", "1", Q20_AGENT_KEY=agent.key)
    wait_until(lambda: len(model.requests) == 2)
    return process, release


def test_a_turn_played_elsewhere_is_caught_up_with(api, agent, bench, model):
    process, release = paused_on_its_first_turn(bench, model, agent)
    ok(Round(agent, ok(agent.get("/v1/sessions"))["items"][0]).send(ask("Is she tall?")))
    release.set()
    process.communicate()

    assert process.returncode == 0
    assert "Is she tall?" in model.requests[2].messages[2]["content"]


def test_a_run_that_is_given_up_under_the_command_is_not_called_a_success(agent, bench, model):
    process, release = paused_on_its_first_turn(bench, model, agent)
    ok(agent.post(f"/v1/runs/{bench.runs()[0]['id']}/resign"))
    release.set()
    _, stderr = process.communicate()

    assert process.returncode == 1
    assert "the run ended early (given_up)" in stderr


def test_a_redirect_is_reported_and_not_followed(api, bench, relay):
    relay.faults = {"GET small": [(308, {"Location": f"{api.url}/v1/boards/small"}, b"")]}

    assert f"redirects to {api.url}" in bench.report("--url", relay.url, exit_code=1)["error"]
