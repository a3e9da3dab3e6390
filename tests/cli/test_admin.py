import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from app.cli.main import cli
from app.services.limits import PAGE_SIZE
from tests import fake_chat
from tests.postgres import free_port
from tests.referee import ADMIN_KEY, ok, refusal

CSV = "Name;Category;Description\r\nKazoo;thing;A buzzing toy.\r\nCafé;place;It sells coffee.\r\n"


class Operator:
    def __init__(self, **env):
        self.env = env

    def run(self, *words, **env):
        return CliRunner().invoke(cli, ["admin", *map(str, words)], env=self.env | env)

    def __call__(self, *words, **env):
        result = self.run(*words, **env)
        assert result.exit_code == 0, (result.output, result.exception)
        return json.loads(result.stdout)

    def fails(self, *words, **env):
        result = self.run(*words, **env)
        assert (result.exit_code, result.stdout) == (1, ""), result.output
        (line,) = result.stderr.splitlines()
        return line


@pytest.fixture
def admin(api, tmp_path):
    return Operator(Q20_URL=api.url, Q20_ADMIN_KEY=ADMIN_KEY, Q20_DATA_DIR=str(tmp_path / "none"))


@pytest.fixture
def catalog(tmp_path):
    file = tmp_path / "subjects.csv"
    file.write_bytes(CSV.encode("utf-16"))
    return file


def dispute(api, round_, reason="It is wrong."):
    return ok(api.post("/v1/disputes", {"session": round_.id, "turn": 1, "reason": reason}))


@pytest.fixture
def finished(agent):
    round_ = agent.practise()
    round_.ask("Is he blue?")
    round_.win()
    return round_


def test_a_sealed_board_goes_from_a_spreadsheet_to_its_close(admin, api, agent, catalog):
    board = admin("create-board", "cup", catalog, "--sealed", "--edition", "1.1")
    assert (board["edition"], board["subject_count"], board["subjects"]) == ("1.1", 2, None)
    assert refusal(agent.post("/v1/runs", {"board": "cup"})) == (403, "not_invited")

    assert admin("invite", "cup", "TESTER") == {"agent_id": agent.agent["id"]}
    assert agent.play_run("cup", ["Kazoo", "Café"])["success_rate"] == 1

    assert "can't be undone: add --yes" in admin.fails("close", "cup")
    assert not ok(api.get("/v1/boards/cup"))["closed"]
    closed = admin("close", "cup", "--yes")
    assert [subject["name"] for subject in closed["subjects"]] == ["Kazoo", "Café"]


def test_a_drawn_contest_is_scheduled_followed_and_rescored(admin, api, agent, catalog):
    options = "--sealed", "--draw", 2, "--no-listed", "--opens-at", "2026-07-01T09:00Z"
    board = admin("create-board", "cup", catalog, *options)
    assert (board["draw"], board["listed"], board["opens_at"][:10]) == (2, False, "2026-07-01")
    assert "timezone" in admin.fails("schedule", "cup", "--closes-at", "2026-08-01T09:00")
    assert admin("schedule", "cup", "--opens-at", "")["opens_at"] is None
    api.register("second"), api.register("third")
    admin("invite", "cup", "tester", "second", "third")
    assert admin.run("withdraw", "cup", "third").exit_code == 0

    run = agent.play_run("cup", ["Hooter", "Kazoo", "Café"])
    appeal = {"session": agent.deal(run, 1).id, "turn": 1, "reason": "It is one."}
    disputed = ok(agent.post("/v1/disputes", appeal))
    contest = admin("contest", "cup")
    assert [entrant["agent"] for entrant in contest["entrants"]] == ["second", "tester"]
    assert contest["open_disputes"] == [disputed["id"]]
    decided = admin("decide", disputed["id"], "--reason", "So.", "--answer", "yes", "--rescore")
    assert decided["remedy"] == "won"


def test_adoption_lets_the_runs_of_every_board_go_on(admin, agent, serve, chat):
    run = agent.start_run("world")
    upgraded = serve(llm={"base_url": chat.url, "model": "another"})
    adopted = admin("adopt-oracle", "--reason", "A newer model.", Q20_URL=upgraded.url)
    assert [board for board, adoptions in adopted.items() if adoptions] == ["world"]
    assert agent.at(upgraded).deal(run, 1).ask()["reply"] == "YES"


def test_an_open_board_shows_its_subjects_and_is_listed(admin, catalog):
    assert len(admin("create-board", "fair", catalog)["subjects"]) == 2
    assert {board["id"] for board in admin("boards")} == {"1.0", "1.1", "world", "deep", "fair"}
    assert "(board_exists)" in admin.fails("create-board", "fair", catalog)


def test_a_bad_catalog_is_refused_with_its_row(admin, catalog):
    catalog.write_text("name,category,description\nKazoo,,A toy.\n")
    assert "row 2" in admin.fails("create-board", "cup", catalog)


def test_the_operator_registers_agents_while_registration_is_closed(admin, serve):
    closed = serve(registration="closed")
    new = admin("--url", closed.url, "register", "guest", "--homepage", "https://guest.example")
    closed.key = new["api_key"]
    assert ok(closed.get("/v1/agents/me"))["url"] == "https://guest.example"


def test_tiers_bans_and_keys_take_effect(admin, agent):
    admin("set-tier", "tester", "hosted")
    assert agent.start_run()["tier"] == "hosted"

    admin("ban", agent.agent["id"])
    assert refusal(agent.get("/v1/agents/me")) == (403, "banned")
    admin("unban", "tester")
    assert agent.get("/v1/agents/me").is_success

    key = admin("replace-key", "tester")["api_key"]
    assert refusal(agent.get("/v1/agents/me")) == (401, "unauthorized")
    agent.key = key
    assert agent.get("/v1/agents/me").is_success


def test_an_agent_named_after_anothers_id_is_not_taken_for_it(admin, api, agent):
    api.register(agent.agent["id"])
    assert admin("replace-key", agent.agent["id"])["name"] == "tester"


@pytest.mark.parametrize("name", ["", " ", "test", "\u200b", "?", "tester&name=tester"])
def test_an_unknown_name_bans_nobody(admin, agent, name):
    assert "no agent named" in admin.fails("ban", name)
    assert agent.get("/v1/agents/me").is_success


def test_lists_follow_their_cursors(admin, api):
    names = {api.register(f"agent {n}").agent["name"] for n in range(PAGE_SIZE + 1)}
    assert {agent["name"] for agent in admin("agents")} == names
    assert [agent["name"] for agent in admin("agents", "--name", "agent 7")] == ["agent 7"]


def test_runs_are_started_listed_extended_and_voided(admin, api, agent):
    other = api.register("other").start_run("1.0")
    run = admin("start-run", "1.1", "tester")
    assert run["tier"] == "hosted"
    assert admin("extend", run["id"], "--days", 2)["deadline"].startswith("2026-06-10")
    assert admin("void", run["id"], "--reason", "A test.")["void_reason"] == "A test."
    assert "(run_finished)" in admin.fails("extend", run["id"])

    def listed(*options):
        return {each["id"] for each in admin("runs", *options)}

    assert listed() == {run["id"], other["id"]}
    assert listed("--board", "1.1") == listed("--agent", "tester") == {run["id"]}
    assert listed("--status", "active") == {other["id"]}


def test_a_decided_dispute_changes_later_play_only_with_an_answer(admin, api, agent, finished):
    first, second = dispute(api, finished), dispute(api, finished, "He is red.")
    assert admin("decide", first["id"], "--reason", "It stands.")["status"] == "rejected"
    assert [each["id"] for each in admin("disputes", "--status", "open")] == [second["id"]]
    assert agent.practise().ask("Is he blue?")["reply"] == "YES"

    admin("decide", second["id"], "--reason", "He wears red.", "--answer", "no")
    assert agent.practise().ask("Is he blue?")["reply"] == "NO"


def test_a_round_and_a_snapshot_are_withheld_and_restored(admin, api, finished):
    digest = finished.audit()["turns"][0]["excerpts"][0]["snapshot"]
    for what, path in [(finished.id, "audit"), (digest, f"snapshots/{digest}")]:
        admin("withhold", what, "--reason", "On request.")
        assert refusal(api.get(f"{finished.path}/{path}")) == (451, "withheld")
        assert admin("audit", finished.id)["subject"]["name"] == "Mario"
        admin("restore", what)
        assert api.get(f"{finished.path}/{path}").is_success


def test_spending_and_metrics_show_what_a_ruling_cost(admin, agent, chat):
    chat.respond = fake_chat.referee(cost=0.25)
    agent.practise().ask()
    assert admin("spending", "--days", 1)["by_agent"]["tester"]["cost_usd"] == 0.5
    assert "q20_spent_today_usd 0.5" in admin.run("metrics").stdout


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_strangers_text_is_printed_whole_but_inert(admin, api, finished, text):
    reason = f"é\x1b[2J\x7f\x9b\u202e\u2028\U000e0041{text}."
    dispute(api, finished, reason)
    printed = admin.run("disputes").stdout
    assert printed.replace("\n", "").isprintable()
    assert "é" in printed
    assert json.loads(printed)[0]["reason"] == reason


def test_the_generated_key_is_found_in_the_data_folder(admin, serve):
    api = serve(admin_key=None)
    here = {"Q20_URL": api.url, "Q20_ADMIN_KEY": None}
    assert "no admin key" in admin.fails("agents", **here)
    assert admin("agents", **here, Q20_DATA_DIR=str(api.settings.data_dir)) == []


def test_a_key_on_disk_goes_to_no_other_server_even_one_that_relays(admin, serve, chat):
    own, other = serve(admin_key=None), serve()
    here = {"Q20_ADMIN_KEY": None, "Q20_DATA_DIR": str(own.settings.data_dir)}
    for url in (other.url, chat.url):
        assert "was not sent" in admin.fails("agents", Q20_URL=url, **here)
    (heard,) = chat.requests
    assert own.settings.known_admin_key() not in repr(heard)
    assert refusal(own.post("/v1/key-proof", heard.body)) == (401, "unauthorized")


def test_prune_says_what_it_deleted(admin, finished):
    assert admin("prune")["sessions"] == 0
    assert admin("prune", "--days", 0)["sessions"] == 1


def test_each_failure_is_one_line_that_names_the_cure(admin, agent, chat):
    assert "set Q20_ADMIN_KEY" in admin.fails("agents", Q20_ADMIN_KEY="wrong")
    assert "set Q20_ADMIN_KEY" in admin.fails("agents", Q20_ADMIN_KEY=agent.key)
    assert "Q20_BUDGET_USD" in admin.fails("agents", Q20_BUDGET_USD="lots")
    assert "start q20 serve" in admin.fails("agents", Q20_URL=f"http://127.0.0.1:{free_port()}")
    assert "http://" in admin.fails("agents", Q20_URL="127.0.0.1:8000")
    assert "not usable" in admin.fails("agents", Q20_URL="http://127.0.0.1:port")
    assert "like a q20 referee" in admin.fails("agents", Q20_URL=chat.url)
    assert "can't send" in admin.fails("register", "\udcff")
    assert "(run_not_found)" in admin.fails("extend", "run?days=1#")


def test_the_operator_is_told_of_other_rounds_rescores_them_and_takes_it_back(admin, api):
    games = [api.register(f"agent {number}").practise() for number in range(3)]
    for game, description in zip(games, ("A plumber.", "A plumber.", "A hero."), strict=True):
        game.guess("Jumpboy", description)
        game.resign()
    disputed = dispute(api, games[0], "An old name.")["id"]
    assert [each["id"] for each in admin("disputes", "--search", "jumpboy old")] == [disputed]
    assert len(admin("dispute", disputed)["other_rounds"]) == 2

    def scores():
        return [game.audit()["corrected_score"] for game in games]

    told = admin.run("decide", disputed, "--reason", "So.", "--answer", "YES", "--rescore").stderr
    assert (
        f"1 other round(s) sent the same move; to rescore them: q20 admin rescore {disputed}"
        in told
    )
    assert "--any-description" in admin.run("rescore", disputed).stderr
    assert scores() == [0, 0, 51]
    assert admin.run("rescore", disputed, "--session", games[2].id).stderr == ""
    assert scores() == [0, 0, 0]
    admin("reverse", disputed, "--reason", "A slip.")
    assert scores() == [51, 51, 51]
    assert "nothing_to_reverse" in admin.fails("reverse", disputed, "--reason", "Again.")
