"""Which agent plays, where its key is kept, and who is sent which key."""

import hashlib
import json
from urllib.parse import urlsplit

import pytest

from tests.guesser.commands import Bench, add_board
from tests.referee import ADMIN_KEY, ok


def test_keys_are_readable_by_their_owner_alone(bench, config):
    output = bench().output

    (saved,) = config.glob("agents/*.json")
    assert json.loads(saved.read_text())["agents"][0]["api_key"] not in output
    assert all(path.stat().st_mode & 0o077 == 0 for path in [config, *config.rglob("*")])


def test_a_key_that_a_release_saved_is_found(api, agent, bench, config):
    unset = dict.fromkeys(["max_tokens", "reasoning_effort", "seed", "temperature", "top_p"])
    about = {"referee": api.url, "name": "tiny", "model": "tiny", "provider": "localhost"}
    about |= unset | {"schema": True}
    digest = hashlib.sha256(json.dumps(about, sort_keys=True, separators=(",", ":")).encode())
    saved = {"id": agent.agent["id"], "name": "tester", "api_key": agent.key}
    (config / "agents").mkdir(parents=True)
    file = config / "agents" / f"{digest.hexdigest()[:16]}.json"
    file.write_text(json.dumps({"about": about, "agents": [saved]}))

    assert bench.report()["agent"] == "tester"


def test_only_what_changes_play_makes_another_agent(api, bench):
    first = bench.report()["agent"]

    same = bench.report("--url", f"{api.url}/v1/", "--parallel", "2", "--timeout", "99")["agent"]
    others = {bench.report(*each)["agent"] for each in (["--no-schema"], ["--temperature", "0"])}

    assert first == same == "tiny"
    assert len(others) == 2 and all(name.startswith("tiny-") for name in others)


def test_a_taken_name_gets_a_suffix_unless_it_was_asked_for(api, bench):
    api.register("tiny")

    assert bench.report()["agent"].startswith("tiny-")
    assert "the name tiny is taken" in bench.report("--name", "tiny", exit_code=1)["error"]
    assert bench.report("--name", "mine")["agent"] == "mine"


def test_a_model_name_too_long_for_an_agent_is_cut(bench):
    assert bench.report("--model", "m" * 300)["agent"] == "m" * 90


def test_a_key_that_the_referee_has_forgotten_is_replaced_but_kept(api, bench, config):
    old = bench.report()["agent_id"]
    ok(api.admin.post(f"/v1/agents/{old}/key"))

    assert "no longer knows the saved key" in bench().stderr
    assert "Registered" not in bench().stderr
    (saved,) = config.glob("agents/*.json")
    assert old in saved.read_text()


def test_a_damaged_key_file_is_named_and_left_alone(bench, config):
    bench()
    (saved,) = config.glob("agents/*.json")
    saved.write_text("{")

    assert f"{saved} is damaged" in bench.report(exit_code=1)["error"]
    assert saved.read_text() == "{"


def test_no_agent_is_registered_if_its_key_could_not_be_kept(bench, tmp_path):
    (tmp_path / "file").touch()

    report = bench.report(exit_code=1, XDG_CONFIG_HOME=str(tmp_path / "file"))

    assert "set XDG_CONFIG_HOME" in report["error"]
    assert bench.agents() == []


def test_closed_registration_takes_an_agents_key_or_the_admins(serve, model):
    api = serve(registration="closed")
    bench = Bench(api, model)

    assert "set Q20_AGENT_KEY" in bench.report(exit_code=1)["error"]
    assert bench.report(Q20_AGENT_KEY=api.admin.register("guest").key)["agent"] == "guest"
    assert bench.report(Q20_ADMIN_KEY=ADMIN_KEY)["agent"] == "tiny"


@pytest.mark.parametrize("variable", ["Q20_AGENT_KEY", "Q20_ADMIN_KEY"])
@pytest.mark.parametrize("key", ["wrong", "two wörds"])
def test_a_wrong_key_is_found_first(bench, model, variable, key):
    assert variable in bench.report(exit_code=1, **{variable: key})["error"]
    assert (bench.agents(), model.requests) == ([], [])


def test_a_sealed_board_asks_for_an_invitation_by_id(api, bench):
    add_board(api, "cup", sealed=True)
    refused = bench.report("--board", "cup", exit_code=1)
    assert f"invite agent {refused['agent_id']}" in refused["error"]

    ok(api.admin.post("/v1/boards/cup/invites", {"agent_id": refused["agent_id"]}))

    assert bench.report("--board", "cup")["rank"] == 1
    assert "attempt_used" in bench.report("--board", "cup", exit_code=1)["error"]


def test_with_the_admin_key_the_row_is_hosted(api, bench):
    assert bench.report(Q20_ADMIN_KEY=ADMIN_KEY)["tier"] == "hosted"
    assert bench.report("--self-run", Q20_ADMIN_KEY=ADMIN_KEY)["tier"] == "self-run"
    assert [(row["tier"], row["runs"]) for row in api.rows("small")] == [
        ("hosted", 1),
        ("self-run", 1),
    ]
    assert "needs the referee's admin key" in bench.report("--hosted", exit_code=1)["error"]


def test_a_referee_elsewhere_gets_the_admin_key_only_once_it_is_called_ones_own(bench, relay):
    # The relay is the proxy, so this name is never looked up or dialled.
    elsewhere = ("--url", "http://referee.invalid")
    env = {"Q20_ADMIN_KEY": ADMIN_KEY, "http_proxy": relay.url, "no_proxy": "127.0.0.1"}

    assert "add --hosted" in bench.report(*elsewhere, exit_code=1, **env)["error"]
    assert bench.report(*elsewhere, "--self-run", **env)["tier"] == "self-run"
    assert relay.seen and ADMIN_KEY not in str(relay.seen)

    assert bench.report(*elsewhere, "--hosted", **env)["tier"] == "hosted"
    assert bench.report(*elsewhere, **env)["tier"] == "hosted"


def test_each_key_goes_only_where_it_is_needed(bench, model, relay):
    bench.report("--url", relay.url, Q20_GUESSER_API_KEY="sk-secret", Q20_ADMIN_KEY=ADMIN_KEY)

    assert "sk-secret" not in str(relay.seen)
    assert {request.headers["authorization"] for request in model.requests} == {"Bearer sk-secret"}
    as_admin = [urlsplit(path).path for path, headers, _ in relay.seen if ADMIN_KEY in str(headers)]
    assert as_admin and all(path.startswith("/v1/agents") for path in as_admin)
