import json
import signal
import subprocess

import psutil
import pytest

from subjects.pools import pool_named
from tests import fake_chat
from tests.guesser import commands
from tests.guesser.commands import invoke
from tests.processes import Q20
from tests.referee import ok, wait_until

config = commands.config  # a fixture


def play(api, typed, *options, **env):
    return invoke("play", "--url", api.url, "--subject", "Mario", *options, typed=typed, env=env)


def audit(api, output):
    return ok(api.get(f"/v1/sessions/{output.split('/')[-1].strip()}/audit"))


def test_a_round_is_won_and_ends_with_its_evidence(api, chat):
    chat.respond = fake_chat.referee(cite=(1, 2))

    result = play(api, "Does he wear a cap?\nguess Luigi\nGuess Mario: a plumber\n")

    assert result.exit_code == 0
    assert "category: video game character" in result.stdout
    assert "[49 left] guess Luigi\n  NO" in result.stdout
    assert "You won! Score: 2" in result.stdout
    question, _, right = audit(api, result.stdout)["turns"]
    assert [excerpt["kind"] for excerpt in question["excerpts"]] == ["description", "dossier"]
    assert all(excerpt["text"] in result.stdout for excerpt in question["excerpts"])
    assert "dossier, model-written" in result.stdout
    assert (right["name"], right["description"]) == ("Mario", "a plumber")


@pytest.mark.parametrize("typed", ["", "resign\n", "/quit\n"])
def test_leaving_resigns_and_reveals_the_subject(api, typed):
    result = play(api, typed)

    assert "You resigned. Score: 51" in result.stdout and "It was Mario." in result.stdout


def test_the_pool_is_offered_and_dealt_by_category(api):
    def played(*options):
        return invoke("play", "--url", api.url, *options, typed="")

    world = pool_named("world")

    assert ", ".join(world.categories) in played().stderr
    dealt = played("--category", "Thing", "--split", "test", "--seed", "0").stdout
    assert f"It was {world.deal(0, 'test', 'thing').name}." in dealt
    assert ", ".join(world.categories) in only_error(played("--category", "cheese"))


def only_error(result):
    assert (result.exit_code, result.stdout) == (1, "")
    return result.stderr.splitlines()[-1]


def test_slips_of_the_keyboard_cost_no_turn(api):
    slips = b"\nhelp\n/what\nguess\n" + b"x" * 1001 + b"\n"

    result = play(api, slips + b"Is he \xff?\n/guess Mario\n")

    assert [turn["reply"] for turn in audit(api, result.stdout)["turns"]] == ["YES", "YES"]


def test_a_question_after_the_limit_is_held_back(api):
    result = play(api, "Is he tall?\n" * 41 + "guess Mario\n", "--edition", "1.1")

    assert "[last guess] Is he tall?\nNo questions are left" in result.stdout
    assert "You won! Score: 40" in result.stdout


def test_the_same_agent_plays_each_round(api):
    play(api, "")
    play(api, "")

    assert [agent["name"] for agent in ok(api.admin.get("/v1/agents"))["items"]] == ["player"]


@pytest.mark.parametrize("terminal", ["0", "1"])
def test_the_servers_text_stays_text(serve, chat, tmp_path, terminal):
    catalog = tmp_path / "catalog.json"
    entry = {"name": "Mario", "category": "[/b]", "description": "A [red]plumber[/] :smile:"}
    catalog.write_text(json.dumps([entry]))
    api = serve(subjects=catalog)
    chat.respond = fake_chat.referee(reason="So\x1b]0;it\x07is\x9b [blink]here")

    result = play(api, "Is he \x1b[2J tall?\nguess Mario\n", TTY_COMPATIBLE=terminal)

    assert all(text in result.stdout for text in ("[/b]", entry["description"], "[blink]here"))
    assert not any(code in result.stdout for code in ("\x1b]", "\x07", "\x9b", "\x1b[2J"))


@pytest.mark.parametrize(
    ("option", "cause"), [("--subject", "no such subject"), ("--edition", "no such edition")]
)
def test_an_unknown_choice_is_one_line(api, option, cause):
    assert cause in only_error(play(api, "", option, "Nothing"))


def at_the_prompt(api):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = subprocess.Popen([Q20, "play", "--url", api.url], **pipes)
    shown = ""
    while not shown.endswith("left] "):
        shown += process.stdout.read(1) or pytest.fail(shown)
    # Python misses a signal that comes between writing the prompt and starting to read.
    wait_until(lambda: psutil.Process(process.pid).status() == psutil.STATUS_SLEEPING)
    return process


def test_ctrl_c_resigns(api):
    with at_the_prompt(api) as process:
        process.send_signal(signal.SIGINT)

        assert process.wait(timeout=60) == 0
        assert "You resigned." in process.stdout.read()


def test_a_round_left_idle_ends_with_its_audit(api, clock):
    with at_the_prompt(api) as process:
        clock.advance(hours=2)

        assert "idle for too long" in process.communicate("Is it real?\n")[0]
