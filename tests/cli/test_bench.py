"""`q20 bench` as a command: what it prints, how it exits, and what survives its death."""

import json
import signal
import socket
import threading
from dataclasses import replace

import pytest

from subjects.pools import pool_named
from tests import fake_chat
from tests.fake_chat import guesser
from tests.guesser import commands
from tests.guesser.commands import MOVES, ROUNDS, TURNS, invoke
from tests.referee import ok, wait_until

bench, config, model = commands.bench, commands.config, commands.model  # fixtures


def holding_the_last_guess(model):
    """Half of the rounds finish; the rest wait for the model until the event is set."""
    release, play = threading.Event(), guesser(*MOVES)
    model.respond = lambda request: replace(
        play(request), hold=release if len(request.messages) == 6 else None
    )
    return release


def wait_for_half(bench, model):
    wait_until(lambda: model.in_flight == ROUNDS / 2 and len(model.requests) > TURNS)
    wait_until(lambda: bench.runs()[0]["finished_rounds"] == ROUNDS / 2)


def test_a_run_ends_with_its_score_interval_rank_and_url(api, bench):
    result = bench()

    (run,) = bench.runs()
    assert result.exit_code == 0
    assert "Score     1.50 (no interval" in result.stdout
    assert "Rank      1 of 1 (self-run, board small)" in result.stdout
    assert "Provisional" not in result.stdout
    assert f"{api.url}/runs/{run['id']}" in result.stdout
    assert f"Rounds {ROUNDS}/{ROUNDS}  {TURNS} turns  score 1.5" in result.stderr
    assert [(row["agent"], row["model"]) for row in api.rows("small")] == [("tiny", "tiny")]


def test_a_first_run_on_a_drawn_board_is_said_to_be_provisional(api, bench):
    commands.add_board(api, "drawn", draw=2)

    result = bench("--board", "drawn")

    assert "Rank      1 of 1 (self-run, board drawn)" in result.stdout
    assert "Provisional: with only 2 rounds" in result.stdout
    assert "Parts     1.00 questions + 0.50 wasted turns + 0.00 for failed" in result.stdout


def test_a_run_ends_with_where_its_turns_went(api, bench, model):
    model.respond = guesser("Hm.", MOVES[0], *MOVES)

    shown = bench().stdout

    assert "Turns     45: 10 repeated, 10 format errors, 5 wrong guesses, 0 UNKNOWN" in shown
    assert "Category  person: 3.50, 100% of 10 won" in shown
    assert f"Worst     Grace Hopper, success, score 4: {api.url}/sessions/ses_" in shown


def test_a_sealed_run_ends_with_no_report(api, agent, bench):
    commands.add_board(api, "sealed", sealed=True)
    ok(api.admin.post("/v1/boards/sealed/invites", {"agent_id": agent.agent["id"]}))

    summary = bench.report("--board", "sealed", Q20_AGENT_KEY=agent.key)

    assert (summary["status"], summary["report"]) == ("finished", None)


def test_the_world_board_is_practised_on_the_pool_and_played_whole(api, agent, bench, model):
    model.script(*[MOVES[0]] * 42)
    model.respond = guesser(MOVES[0], "Hm.")

    summary = bench.report("--board", "world", "--practice", "1", Q20_AGENT_KEY=agent.key)

    assert [(row["agent"], row["rounds"]) for row in api.rows("world")] == [("tester", 40)]
    assert summary["report"]["turns"]["format_error"] == 5 * 40
    practice = f"/v1/sessions/{summary['practice'][0]['id']}"
    assert ok(agent.get(practice))["spelling"] is False
    assert pool_named("world").named(ok(api.get(f"{practice}/audit"))["subject"]["name"])


def test_json_is_all_of_stdout_and_agrees_with_the_leaderboard(api, bench, model):
    model.script(MOVES[0], MOVES[0], MOVES[0], "oops")

    report = bench.report("--parallel", "1")

    (row,) = api.rows("small")
    assert row["ci_low"] < row["score"] < row["ci_high"]
    for name in ("agent", "rank", "score", "ci_low", "ci_high", "tier"):
        assert report[name] == row[name]
    assert (report["status"], report["error"]) == ("finished", None)


def test_json_has_the_same_keys_when_nothing_could_be_played(bench):
    failed = bench.report("--board", "nowhere", exit_code=1)

    assert failed.keys() == bench.report().keys()
    assert "there is no board nowhere: choose from small" in failed["error"]


def test_rounds_are_played_at_once_up_to_the_limit(bench, model):
    release = threading.Event()
    model.script(MOVES[0])
    model.respond = guesser(*MOVES, hold=release)
    with bench.spawn("--parallel", "4") as process:
        wait_until(lambda: model.in_flight == 4)
        release.set()
        process.communicate()

    assert (process.returncode, model.peak) == (0, 4)


@pytest.mark.parametrize(("how", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_run_killed_half_way_finishes_on_the_second_call(api, bench, model, how, status):
    release = holding_the_last_guess(model)
    with bench.spawn() as process:
        wait_for_half(bench, model)
        process.send_signal(how)
        _, stderr = process.communicate()
    assert process.returncode == status
    assert "Traceback" not in stderr
    release.set()
    model.requests.clear()

    report = bench.report()

    assert [run["id"] for run in bench.runs()] == [report["id"]]
    assert [(row["runs"], row["score"]) for row in api.rows("small")] == [(1, 1.5)]
    assert len(bench.turns(report)) == TURNS
    assert len(model.requests) == ROUNDS / 2  # only the replies that were never delivered


def test_a_kill_while_the_referee_rules_costs_no_second_reply(api, bench, model, chat):
    release = threading.Event()
    chat.respond = fake_chat.referee(hold=release)
    with bench.spawn("--parallel", "1") as process:
        wait_until(lambda: chat.in_flight)
        process.kill()
    with bench.spawn("--json") as process:
        wait_until(lambda: len(model.requests) == 1 + ROUNDS)
        release.set()
        report = json.loads(process.communicate()[0])

    assert len(bench.turns(report)) == TURNS
    assert len(model.requests) == 1 + TURNS


def test_a_second_command_leaves_a_run_to_the_first(bench, model):
    release = holding_the_last_guess(model)
    with bench.spawn() as first:
        wait_for_half(bench, model)
        second = bench()
        release.set()
        first.communicate()

    assert (first.returncode, second.exit_code) == (0, 1)
    assert "another q20 bench is playing board small as tiny" in second.stderr
    assert len(model.requests) == 1 + TURNS


def test_commands_that_start_together_lose_no_key(bench):
    commands.add_board(bench.api, "other")
    options = [("--board", "small"), ("--board", "other"), ("--seed", "1"), ("--seed", "2")]
    for process in [bench.spawn(*each) for each in options]:
        _, stderr = process.communicate()
        assert process.returncode == 0, stderr

    for each in options:
        assert "Registered" not in bench(*each).stderr
    assert len(bench.agents()) == 3


def test_another_call_after_the_end_adds_a_run_to_the_same_row(api, bench):
    bench()

    assert "over 2 runs" in bench().stdout
    assert [row["runs"] for row in api.rows("small")] == [2]


def test_a_run_that_ended_meanwhile_is_reported_before_another_starts(api, bench, model):
    model.respond = guesser(*MOVES, cost=1)
    stopped = bench.report("--max-cost", "5", exit_code=3)
    ok(api.admin.post(f"/v1/runs/{stopped['id']}/void", {"reason": "A mistake."}))

    assert "voided: A mistake." in bench.report(exit_code=1)["error"]
    assert bench.report()["id"] != stopped["id"]


def test_practice_comes_before_the_run(api, bench):
    report = bench.report("--practice", "2")

    assert [each["outcome"] for each in report["practice"]] == ["limit_exhausted"] * 2
    assert [row["rounds"] for row in api.rows("small")] == [ROUNDS]


def test_practice_without_a_board_starts_no_run(api, bench):
    result = invoke(*bench.practice, "--practice", "1", "--edition", "1.1")

    assert result.exit_code == 0
    assert "Practice  limit_exhausted, score 41" in result.stdout
    assert all(not ok(api.get(f"/v1/boards/{b}/runs"))["items"] for b in ("1.0", "1.1", "small"))


def test_practice_that_is_all_format_errors_saves_the_run(bench, model):
    model.respond = "Is it a cat?"

    result = bench("--practice", "2")

    assert result.exit_code == 1
    assert "trial reply was a format error" in result.stderr
    assert "no run was started" in result.stderr
    assert bench.runs() == []


def test_stopped_practice_leaves_no_session_open(api, bench, model):
    agent = api.register()
    model.respond = guesser(*MOVES, cost=1)

    bench.report("--practice", "3", "--max-cost", "6", exit_code=1, Q20_AGENT_KEY=agent.key)

    assert [each["outcome"] for each in ok(agent.get("/v1/sessions"))["items"]] == ["resigned"] * 3


@pytest.fixture
def dead_url():
    with socket.socket() as bound:  # ours, and not listening
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}"


@pytest.mark.parametrize(
    ("option", "value", "cure"),
    [
        ("--url", "{dead}", "check --url"),
        ("--url", "{model}/elsewhere", "check --url"),
        ("--url", "{referee}/elsewhere", "check --url"),
        ("--url", "127.0.0.1:8000", "the referee's URL is not usable"),
        ("--url", "http://me:secret@127.0.0.1", "can't hold a password"),
        ("--base-url", "{dead}/v1", "check the base URL"),
        ("--base-url", "{model}/elsewhere", "the base URL (most end in /v1)"),
        ("--base-url", "{referee}/v1", "is the referee's address"),
        ("--base-url", "http://[", "--base-url is not a usable URL"),
        ("--max-cost", "5", "give --price-in and --price-out"),
    ],
)
def test_a_wrong_option_is_one_line_and_starts_nothing(bench, model, dead_url, option, value, cure):
    result = bench(option, value.format(dead=dead_url, model=model.url, referee=bench.api.url))

    assert (result.exit_code, result.stdout) == (1, "")
    assert cure in result.stderr and result.stderr.count("\n") == 1
    assert bench.agents() == []


@pytest.mark.parametrize(
    ("complaint", "cure"),
    [
        (fake_chat.error(401, "Incorrect API key."), "Q20_GUESSER_API_KEY"),
        (fake_chat.error(404, "No such model.\x1b[2J"), "check the model's name"),
        (fake_chat.error(400, "Unsupported.", param="response_format"), "--no-schema"),
        (fake_chat.out_of_credit(), "out of credit"),
    ],
)
def test_a_providers_refusal_is_found_before_a_run_starts(bench, model, complaint, cure):
    bench()
    model.respond = complaint

    result = bench()

    assert result.exit_code == 1
    assert cure in result.stderr and "\x1b" not in result.stderr
    assert len(bench.runs()) == 1


@pytest.mark.parametrize(
    "options", [("--parallel", "0"), ("--max-cost", "nan"), ("--name", " "), ("--model", "\udcff")]
)
def test_nonsense_is_a_usage_error(bench, options):
    assert bench(*options).exit_code == 2
