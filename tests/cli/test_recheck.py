import json

import pytest
from typer.testing import CliRunner

from app.cli.main import cli
from tests import fake_chat
from tests.referee import ok

QUESTIONS = [f"Is he famous for thing {number}?" for number in range(6)]


@pytest.fixture
def database_url(either_database):
    return either_database


@pytest.fixture
def second():
    """Says NO to the first question, and finds no support for the second."""

    def respond(request):
        checking_excerpts = "check citations" in request.messages[0]["content"]
        doubted = QUESTIONS[checking_excerpts]
        verdict = "UNKNOWN" if checking_excerpts else "NO"
        return fake_chat.says(verdict if request.data["question"] == doubted else "YES", cost=0.5)

    with fake_chat.FakeChat(respond) as server:
        yield server


@pytest.fixture
def recheck(api, agent, second, database_url):
    revealed = agent.practise()
    for question in QUESTIONS:
        revealed.ask(question)
    revealed.win()
    agent.practise().ask("Is he still hidden?")
    env = {"Q20_DATA_DIR": str(api.settings.data_dir), "Q20_DATABASE_URL": database_url}

    def run(*options):
        command = ["recheck", "--base-url", second.url, "--model", "second", *options]
        return CliRunner().invoke(cli, command, env=env)

    run.oracle = f"/v1/oracles/{revealed.audit()['oracle']}"
    return run


def test_it_stops_at_its_cap_resumes_and_publishes_the_rates(api, recheck, second):
    capped = recheck("--max-cost", "2")
    assert (capped.exit_code, "spent $2.0000" in capped.output) == (3, True), capped.output
    assert recheck("--sample", "4").exit_code == 0
    assert ok(api.get(recheck.oracle))["rechecks"][0]["checked"] == 4
    assert "disagreed: 1 of 6, 16.7% (95% interval 3.0% to 56.4%)" in recheck().output

    (result,) = ok(api.get(recheck.oracle))["rechecks"]
    assert (result["model"], result["checked"], result["unsupported"]["count"]) == ("second", 6, 1)
    assert len(second.requests) == 12
    sent = json.dumps([request.data for request in second.requests])
    assert not any(told in sent for told in ("hidden", "YES", "Because."))


def test_a_disagreement_can_be_made_a_correction(api, agent, recheck):
    listed = recheck().output.splitlines()
    (dispute_id,) = (line.split()[0] for line in listed if QUESTIONS[0] in line)
    ok(api.admin.post(f"/v1/disputes/{dispute_id}/decision", {"answer": "NO", "reason": "So."}))
    assert agent.practise().ask(QUESTIONS[0])["reply"] == "NO"
    assert [question in recheck().output for question in QUESTIONS[:3]] == [False, True, False]


def test_an_unusable_reply_leaves_its_ruling_unchecked(api, recheck, second):
    second.respond = "Who knows?"
    result = recheck("--sample", "2")
    assert (result.exit_code, result.stderr.count("stays unchecked")) == (0, 2)
    assert ok(api.get(recheck.oracle))["rechecks"] == []


def test_an_outage_is_no_finding(api, recheck, second):
    second.respond = fake_chat.out_of_credit()
    stopped = recheck()
    assert (stopped.exit_code, "same command" in stopped.stderr) == (3, True)
    assert ok(api.get(recheck.oracle))["rechecks"] == []
