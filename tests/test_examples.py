"""Every example, the guide's commands and /llms.txt's, against a live server."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from app.cli.main import cli
from app.services.ranking import draws
from subjects.bundled import bundled_subjects, edition_subjects
from subjects.pools import pool_named
from tests import fake_chat
from tests.fake_chat import FakeChat, ask, guess, guesser
from tests.guesser import commands
from tests.referee import ok

ROOT = Path(__file__).parents[1]
GUIDE = (ROOT / "docs" / "write-an-agent.md").read_text("utf-8")

config = commands.config  # a fixture


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {' and '.join(missing)}")


AGENTS = [
    pytest.param(("python", "examples/agent.py"), id="python"),
    pytest.param(("node", "examples/agent.mjs"), id="javascript", marks=needs("node")),
]


@pytest.fixture
def model():
    """Wins any round, by naming each subject of its category; the board's first."""
    subjects = (*edition_subjects("1.0"), *bundled_subjects())

    def respond(request):
        category = json.loads(request.messages[1]["content"].splitlines()[0])["category"]
        names = dict.fromkeys(each.name for each in subjects if each.category == category)
        return guesser(ask("Is it naïve?"), *map(guess, names))(request)

    with FakeChat(respond) as server:
        yield server


def run(*command, exit_code=0, **env):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path} | env
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == exit_code, done.stdout + done.stderr
    return done.stderr + done.stdout


@pytest.mark.parametrize("example", AGENTS)
def test_an_example_agent_wins_through_outages_and_a_format_error(api, chat, model, example):
    model.script(fake_chat.outage(1), "not JSON")
    chat.script(*[fake_chat.outage(1)] * 3)

    output = run(*example, api.url, model.url, "tiny", Q20_GUESSER_API_KEY="sk-secret")

    audit = ok(api.get(output.split()[-1]))
    assert audit["outcome"] == "success"
    assert [turn["reply"] for turn in audit["turns"]].count("FORMAT_ERROR") == 1
    assert model.requests[-1].headers["authorization"] == "Bearer sk-secret"


@pytest.mark.parametrize("example", AGENTS)
def test_an_example_agent_passes_on_a_providers_complaint(api, model, example):
    model.respond = fake_chat.error(404, "No such model.")

    assert "No such model." in run(*example, api.url, model.url, "tiny", exit_code=1)


def test_the_baseline_resumes_and_finishes_a_run_with_no_model(api, agent, chat):
    started = agent.start_run("1.1")
    chat.script(fake_chat.out_of_credit())
    assert agent.deal(started, 1).send(ask("Is it big?")).status_code == 503

    run("python", "examples/baseline.py", api.url, "1.1", Q20_AGENT_KEY=agent.key)

    (row,) = api.rows("1.1")
    assert (row["latest_run"], row["success_rate"]) == (started["id"], 1)


def test_guessing_down_the_list_loses_on_the_world_board(api, monkeypatch):
    monkeypatch.setattr(draws, "_random", random.Random(0))  # one draw in a hundred is luckier

    run("python", "examples/baseline.py", api.url)

    (row,) = api.rows("world")
    assert row["rounds"] == 40
    assert row["score"] >= 30
    assert ok(api.get("/v1/boards/world"))["yardsticks"]["guessing"] >= 30


def test_halving_lists_of_names_comes_close_to_its_yardstick(api, chat):
    def truthfully(request):
        if "guess" in request.data:
            return fake_chat.referee()(request)
        listed = request.data["question"].removesuffix("?").partition(": ")[2].split("; ")
        return fake_chat.says("YES" if request.data["subject"] in listed else "NO")

    chat.respond = truthfully

    run("python", "examples/halving.py", api.url)

    (row,) = api.rows("world")
    assert row["success_rate"] == 1
    assert row["score"] < ok(api.get("/v1/boards/world"))["yardsticks"]["halving"] + 0.5
    assert row["lists_names"]


def test_rollouts_come_in_groups_that_share_a_subject(api, model, tmp_path):
    world, out = pool_named("world"), tmp_path / "rollouts.jsonl"
    moves = ("Hm.", *(guess(world.deal(seed, "train").name) for seed in (0, 1)))
    model.respond = fake_chat.insisting_on_alternation(guesser(*moves))
    model.script(fake_chat.outage(1))
    options = ("--base-url", model.url, "--model", "tiny", "--groups", "2", "--group-size", "3")

    run("python", "examples/rollouts.py", *options, "--out", out, Q20_URL=api.url)

    lines = [json.loads(line) for line in out.read_text().splitlines()]
    played = sorted((each["seed"], each["score"], len(each["replies"])) for each in lines)
    assert played == [(0, 1, 2)] * 3 + [(1, 2, 3)] * 3
    assert all(each["reward"] == 1 - each["score"] / 41 for each in lines)
    assert all(each["messages"][-2]["role"] == "assistant" for each in lines)


def test_the_questioner_wins_by_asking_and_writes_the_rounds_as_chats(api, chat, tmp_path):
    def respond(request):  # each subject gets answers of its own, and always the same
        lot = random.Random(f"{request.data['subject']} {request.data.get('question')}")
        return fake_chat.referee(lot.choice(["YES", "NO"]))(request)

    chat.respond, out = respond, tmp_path / "won.jsonl"
    options = ("--category", "food", "--subjects", "4", "--out", out)

    run("python", "examples/questioner.py", *options, Q20_URL=api.url)

    rounds = [json.loads(line) for line in out.read_text().splitlines()]
    names = [pool_named("world").deal(seed, "train", "food").name for seed in range(4)]
    last = [{"role": "assistant", "content": f"GUESS: {name}"} for name in names]
    assert [each["messages"][-1] for each in rounds] == last
    assert [each["score"] for each in rounds] == [2] * 4


def test_the_training_page_opens_with_a_working_loop(api):
    page = (ROOT / "docs" / "training.md").read_text("utf-8")
    loop = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    move = f"GUESS: {pool_named('world').deal(3, 'train').name}"

    output = run("python", "-c", f"my_model = lambda messages: {move!r}\n{loop}", Q20_URL=api.url)

    assert output.startswith("1.0 success ")


def test_the_guide_opens_with_a_working_loop(api):
    loop = re.search(r"```python\n(.*?)```", GUIDE, re.DOTALL)[1]
    move = json.dumps(guess(pool_named("world").deal(3, "train").name))

    output = run("python", "-c", f"my_model = lambda messages: {move!r}\n{loop}", Q20_URL=api.url)

    assert output.startswith(f"1.0 success {api.url}/v1/sessions/")


@needs("bash", "curl", "jq")
def test_the_guides_commands_work_as_written(api, model, tmp_path):
    model.respond = guesser(ask("Is it naïve?"), guess("Nobody"), "Hm.")
    blocks = re.findall(r"```sh\n(.*?)```", GUIDE, re.DOTALL)
    script = "".join(block for block in blocks if not block.startswith("export "))
    script = script.replace("/tmp/", f"{tmp_path}/")
    # So that a refusal fails the script, where a reader would see it.
    strict = 'set -euo pipefail\ncurl() { command curl --fail-with-body "$@"; }\n'

    output = run("bash", "-c", strict + script, Q20_URL=api.url, BASE_URL=model.url, MODEL="tiny")

    for shown in ('"outcome": "success"', "invalid_json", "200 format errors", "You won!"):
        assert shown in output
    rows = [*api.rows("1.0"), *api.rows("world")]
    won = {row["agent"].split("-")[0]: row["success_rate"] for row in rows}
    assert won == {"my": 0, "baseline": 1, "tiny": 0}


def test_the_guide_names_every_option_of_bench_and_play():
    for command in ("bench", "play"):
        for option in get_command(cli).commands[command].params:
            assert any(name in GUIDE for name in option.opts + option.secondary_opts), option.name


@needs("bash", "curl")
def test_llms_txt_alone_is_enough_to_play(api):
    text = api.get("/llms.txt").text
    register, open_session, *moves, read_audit = re.findall(r"^ +(curl .*)", text, re.MULTILINE)

    def send(command):
        return json.loads(run("bash", "-c", f"{command} --silent --fail-with-body"))

    key = send(register)["api_key"]
    session_id = send(open_session.replace("KEY", key))["id"]

    def filled(command):
        return re.sub(r"\b(KEY|ID)\b", lambda m: key if m[0] == "KEY" else session_id, command)

    assert [send(filled(move))["reply"] for move in moves] == ["YES", "NO"]
    send(filled(f"curl -X POST {api.url}/v1/sessions/ID/resign -H 'Authorization: Bearer KEY'"))
    assert len(send(filled(read_audit))["turns"]) == 2
    assert not [each.name for each in bundled_subjects() if each.name in text]
