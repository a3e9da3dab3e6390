import csv
import io
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.game.verify import verify
from tests.fake_chat import ask
from tests.referee import ok, refusal

NAMES = ["Kettle", "Teapot"]
ENTRIES = [{"name": name, "category": "thing", "description": f"A {name}."} for name in NAMES]


@pytest.fixture
def board(api):
    """Two subjects, three rounds each. Guessing NAMES in order scores 0.5."""
    return ok(api.admin.post("/v1/boards", {"id": "pots", "edition": "1.1", "subjects": ENTRIES}))[
        "id"
    ]


def hosted(api, name, board, **play):
    agent = api.register(name)
    run = ok(api.admin.post(f"/v1/agents/{agent.agent['id']}/runs", {"board": board}))
    return agent.play_run(names=NAMES, run=run, **play)


def test_both_editions_have_a_board_from_the_start(api):
    boards = {each["id"]: each for each in ok(api.get("/v1/boards"))["items"]}
    shapes = {name: (b["subject_count"], b["rounds_per_subject"]) for name, b in boards.items()}
    assert (shapes["1.0"], shapes["1.1"]) == ((7, 5), (10, 3))


def test_a_run_deals_each_round_once_in_its_own_order_with_the_published_tokens(api):
    def dealt(name):
        agent = api.register(name)
        run = agent.start_run()
        audits = (api.admin.get(f"{agent.deal(run, n).path}/audit").json() for n in range(1, 36))
        return [
            (a["subject"]["name"], json.loads(a["opening"][1]["content"])["variation_token"])
            for a in audits
        ]

    first, second = dealt("a"), dealt("b")
    assert first != second
    assert len(set(first)) == 35
    tokens = ok(api.get("/v1/editions/1.0"))["variation_tokens"]
    assert Counter(token for _, token in first) == dict.fromkeys(tokens, 7)


def test_dealing_is_safe_to_repeat_and_belongs_to_the_runs_agent(api, agent, board):
    run = agent.start_run(board)
    path = f"/v1/runs/{run['id']}/sessions"
    first, again = agent.post(path, index=6), agent.post(path, index=6)
    assert (first.status_code, again.status_code, again.json()) == (201, 200, first.json())
    assert {refusal(agent.post(path, index=n))[0] for n in (0, 7, 10**30)} == {422}
    assert refusal(api.register("other").post(path, index=1)) == (404, "run_not_found")
    assert refusal(agent.deal(run, 6).send(ask("Is it?"), turn=None)) == (422, "invalid_request")
    assert refusal(agent.post("/v1/runs", {"board": board})) == (409, "run_unfinished")


def test_a_run_played_in_parallel_gets_one_row_with_its_figures(api, board):
    agent = api.register(model="some-model")
    run = agent.start_run(board)

    def play(index):
        game = agent.deal(run, index)
        game.send("not JSON", cost_usd=0.5)
        game.win(NAMES, cost_usd=0.5)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(play, range(1, 7)))
    (row,) = api.rows(board)
    assert (row["rank"], row["model"], row["tier"], row["runs"]) == (1, "some-model", "self-run", 1)
    assert (row["score"], row["ci_low"], row["success_rate"]) == (1.5, None, 1)
    assert (row["format_compliance"], row["cost_per_round_usd"]) == (9 / 15, 1.25)
    assert (row["cost_measured"], row["outclassed"]) == (False, None)
    run = ok(api.get(f"/v1/runs/{run['id']}"))
    assert (run["status"], run["finished_rounds"]) == ("finished", 6)
    assert {each["name"]: each["score"] for each in run["subjects"]} == {"Kettle": 1, "Teapot": 2}
    assert [each["id"] for each in ok(agent.get("/v1/runs"))["items"]] == [run["id"]]
    assert ok(api.get(f"/v1/oracles/{row['oracle']}"))["sources"] == ["dossier"]


def test_abandoning_bad_rounds_gains_nothing(api, agent, board, clock):
    honest = api.register("honest").play_run(board, NAMES)
    run = agent.start_run(board)
    for index in range(1, 6):
        agent.deal(run, index).guess("Kettle")  # and walks away unless that won
    clock.advance(days=6)
    assert [row["agent"] for row in api.rows(board)] == ["honest"]
    clock.advance(days=1)
    assert [row["agent"] for row in api.rows(board)] == ["honest", "tester"]
    run = ok(api.get(f"/v1/runs/{run['id']}"))
    assert run["ending"] == "deadline"
    assert run["score"] >= 41 / 2 > honest["score"]
    assert refusal(agent.post(f"/v1/runs/{run['id']}/sessions", index=6)) == (409, "run_finished")


def test_replaying_for_a_lucky_score_gains_nothing(api, agent, board):
    unlucky = agent.start_run(board)
    agent.deal(unlucky, 1)
    assert ok(agent.post(f"/v1/runs/{unlucky['id']}/resign"))["score"] == 41
    assert agent.deal(unlucky, 1).read()["outcome"] == "resigned"
    assert agent.play_run(board, NAMES)["score"] == 0.5
    agent.start_run(board)
    (row,) = api.rows(board)
    assert (row["score"], row["runs"], row["unfinished_runs"]) == (20.75, 2, 1)
    assert len(ok(api.get(f"/v1/boards/{board}/runs"))["items"]) == 3


def test_a_finished_round_stays_hidden_in_the_middle_of_its_run(api, agent, board):
    before = {name: api.get(f"/v1/subjects/{name}").json() for name in NAMES}
    run = agent.start_run(board)
    game = agent.deal(run, 1)
    game.win(NAMES, questions=1)
    for path in (f"{game.path}/audit", f"/v1/runs/{run['id']}/export"):
        assert refusal(agent.get(path)) == (403, "not_revealed")
    disputed = api.post("/v1/disputes", {"session": game.id, "turn": 1, "reason": "Why?"})
    assert refusal(disputed) == (403, "not_revealed")
    shown = ok(api.get(f"/v1/runs/{run['id']}"))
    assert (shown["finished_rounds"], shown["subjects"], shown["score"]) == (1, None, None)
    for name in NAMES:
        assert ok(api.get("/v1/rulings", subject=name))["items"] == []
        assert api.get(f"/v1/subjects/{name}").json() == before[name]


def test_a_runs_sessions_last_until_its_deadline_which_the_operator_can_extend(
    api, agent, board, clock
):
    run = agent.start_run(board)
    game = agent.deal(run, 1)
    ok(api.admin.post(f"/v1/runs/{run['id']}/extend", {"days": 2}))
    clock.advance(days=8)
    assert game.ask()["counted"] == 1
    clock.advance(days=1)
    assert game.read()["outcome"] == "expired"
    verify(game.audit(include="snapshots"))


def test_a_voided_run_stays_listed_with_its_reason_but_leaves_the_row(api, agent, board):
    good, bad = agent.play_run(board, NAMES), agent.play_run(board, NAMES, questions=2)
    ok(api.admin.post(f"/v1/runs/{bad['id']}/void", {"reason": "The oracle was broken."}))
    assert [(row["score"], row["runs"]) for row in api.rows(board)] == [(0.5, 1)]
    assert ok(api.get(f"/v1/runs/{bad['id']}"))["void_reason"] == "The oracle was broken."
    ok(api.admin.post(f"/v1/runs/{good['id']}/void", {"reason": "Again."}))
    assert api.rows(board) == []


def test_under_another_oracle_a_run_waits_and_new_runs_rank_apart(
    serve, api, agent, board, chat, caplog
):
    api.register("early").play_run(board, NAMES, questions=1)
    run = agent.start_run(board)
    changed = serve(llm={"base_url": chat.url, "model": "another"})
    assert run["oracle"] in caplog.text
    assert refusal(agent.at(changed).deal(run, 1).send(ask("Is it?"))) == (503, "oracle_changed")
    assert agent.deal(run, 1).ask()["counted"] == 1
    changed.register("late").play_run(board, NAMES)
    assert [(row["agent"], row["rank"]) for row in changed.rows(board)] == [
        ("late", 1),
        ("early", 1),
    ]


def test_tiers_rank_apart_and_only_measured_costs_are_compared(api, agent, board):
    hosted(api, "good", board, cost_usd=1)
    hosted(api, "dear", board, questions=1, cost_usd=1)
    hosted(api, "cheap", board, questions=2, cost_usd=0.1)
    run = agent.start_run(board)
    ok(api.admin.request("PATCH", f"/v1/agents/{agent.agent['id']}", json={"tier": "hosted"}))
    agent.play_run(names=NAMES, run=run, cost_usd=0)
    assert [(r["agent"], r["tier"], r["rank"], r["outclassed"]) for r in api.rows(board)] == [
        ("good", "hosted", 1, False),
        ("dear", "hosted", 2, True),
        ("cheap", "hosted", 3, False),
        ("tester", "self-run", 1, None),
    ]
    assert agent.start_run(board)["tier"] == "hosted"


def test_a_banned_agent_leaves_the_leaderboard(api, agent, board):
    agent.play_run(board, NAMES)
    ok(api.admin.request("PATCH", f"/v1/agents/{agent.agent['id']}", json={"banned": True}))
    assert api.rows(board) == []


def test_compare_says_when_rows_cannot_be_told_apart(api, board):
    for name, questions in [("steady", [1]), ("erratic", [0, 3]), ("slow", [9])]:
        agent = api.register(name)
        for count in questions:
            agent.play_run(board, NAMES, count)
    close = ok(api.get("/v1/compare", board=board, a="steady", b="erratic"))
    assert (close["difference"], close["distinguishable"]) == (-0.5, False)
    assert close["ci_low"] < 0 < close["ci_high"]
    assert "can't be told apart" in close["verdict"]
    far = ok(api.get("/v1/compare", board=board, a="slow", b=close["b"]["id"]))
    assert far["distinguishable"]
    assert {each["name"]: each["difference"] for each in far["subjects"]} == dict.fromkeys(
        NAMES, 7.5
    )
    assert refusal(api.get("/v1/compare", board=board, a="slow", b="x")) == (404, "row_not_found")


def test_the_leaderboard_has_etags_and_a_csv_in_which_formulas_stay_text(api, board):
    path = f"/v1/leaderboard?board={board}"
    empty = api.request("GET", path, {"Origin": "http://localhost:3000"})
    assert empty.headers["access-control-allow-origin"] == "*"
    unchanged = {"If-None-Match": empty.headers["etag"]}
    assert api.request("GET", path, unchanged).status_code == 304
    api.register('=SUM(1,"2")', model="@cmd").play_run(board, NAMES)
    assert api.request("GET", path, unchanged).status_code == 200
    (row,) = csv.DictReader(io.StringIO(api.get(f"{path}&format=csv").text))
    assert (row["agent"], row["model"], row["score"]) == ('\'=SUM(1,"2")', "'@cmd", "0.5")


def test_a_revealed_run_exports_with_audits_that_verify(api, agent, board):
    run = agent.play_run(board, NAMES, questions=1)
    export = api.get(f"/v1/runs/{run['id']}/export", include="snapshots")
    first, *audits = map(json.loads, export.iter_lines())
    assert (first, len(audits)) == (run | {"signature": first["signature"]}, 6)
    for audit in audits:
        verify(audit)


def test_closing_a_board_ends_its_runs_and_admits_no_more(api, agent, board):
    run = agent.start_run(board)
    assert ok(api.admin.post(f"/v1/boards/{board}/close"))["closed"]
    assert ok(api.get(f"/v1/runs/{run['id']}"))["ending"] == "board_closed"
    assert refusal(agent.post("/v1/runs", {"board": board})) == (409, "board_closed")


def test_a_bad_board_is_refused_with_the_cause(api):
    def create(**fields):
        return api.admin.post("/v1/boards", {"id": "new", "subjects": ENTRIES} | fields)

    assert refusal(create(id="1.0")) == (409, "board_exists")
    assert refusal(create(id="../x"))[0] == refusal(create(subjects=[]))[0] == 422
    twice = create(subjects=ENTRIES * 2)
    assert refusal(twice) == (422, "invalid_catalog")
    assert "Kettle" in twice.json()["detail"]
