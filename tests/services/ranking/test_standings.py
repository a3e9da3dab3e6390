"""Rows: which are provisional or marked, how they are paged, and what ending a run reads."""

import csv
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import closing
from unittest.mock import Mock

import pytest
import sqlalchemy as sa

from app.main import open_database
from app.store import ranking_queries
from tests.referee import ok, refusal
from tests.web.pages import SECRETS, entry, hosted_run, new_board, uphold, visit

ONE = SECRETS[:1]
BEASTS = ["Lion", "Sea lion", "Tiger", "Leopard", "Jaguar", "Puma", "Lynx", "Cheetah", "Ocelot"]
A_LIST = f"Is it one of these: {'; '.join(BEASTS[:8])}?"


def drawn_board(api, names, draw, **more):
    body = {"id": "cup", "edition": "1.1", "draw": draw, "subjects": list(map(entry, names))}
    ok(api.admin.post("/v1/boards", body | more))


def give_up(agent, *questions):
    """A run, with these questions asked in its first round."""
    run = agent.start_run("cup")
    for question in questions:
        agent.deal(run, 1).ask(question)
    return ok(agent.post(f"/v1/runs/{run['id']}/resign"))


def test_a_row_of_under_120_drawn_rounds_is_provisional_and_ranks_after_the_rest(api):
    names = [f"Widget {number}" for number in range(40)]
    drawn_board(api, names, 40)
    lucky, steady = api.register("lucky"), api.register("steady")
    run = lucky.start_run("cup")
    for index in range(1, 11):  # enough wins that its whole interval is the better
        game = lucky.deal(run, index)
        game.guess(ok(api.admin.get(f"{game.path}/audit"))["subject"]["name"])
    ok(lucky.post(f"/v1/runs/{run['id']}/resign"))

    def standing():
        return [(row["rank"], row["agent"], row["provisional"]) for row in api.rows("cup")]

    give_up(steady)
    give_up(steady)
    assert standing() == [(1, "lucky", True), (2, "steady", True)]
    last = give_up(steady)
    assert standing() == [(1, "steady", False), (2, "lucky", True)]
    page = visit(api, "/boards/cup")
    assert page.texts("//th[span[.='provisional']]/a") == ["lucky"]
    assert "Provisional. It has played under 120 rounds" in page.text
    ok(api.admin.post(f"/v1/runs/{last['id']}/void", {"reason": "A test."}))
    assert standing() == [(1, "lucky", True), (2, "steady", True)]


@pytest.mark.parametrize("shape", [{"draw": None}, {"draw": 1, "sealed": True}])
def test_no_row_is_provisional_where_nobody_can_try_their_luck_again(api, agent, shape):
    drawn_board(api, ONE, **shape)
    ok(api.admin.post("/v1/boards/cup/invites", {"agent_id": agent.agent["id"]}))
    give_up(agent)
    assert api.rows("cup")[0]["provisional"] is False


@pytest.mark.parametrize(
    ("question", "marked"),
    [
        (A_LIST, True),
        (A_LIST.upper().replace(";", " or"), True),
        ("Is it a big cat, such as a lion, tiger, leopard, jaguar or cheetah?", False),
        (f"Is it one of these: {'; '.join(BEASTS[1:8])}?", False),  # a sea lion is no lion
        (f"Is it {'a lion or a tiger or ' * 5} not?", False),
        ("Is it red, green, blue, black, white, grey, brown, pink, yellow or orange?", False),
    ],
)
def test_only_a_list_of_the_boards_own_names_marks_a_row(api, agent, question, marked):
    drawn_board(api, BEASTS, 2)
    run = give_up(agent, question)
    assert (run["lists_names"], api.rows("cup")[0]["lists_names"]) == (marked, marked)
    assert bool(visit(api, "/boards/cup").find("//th/span[.='lists names']")) == marked


def test_a_list_now_and_then_marks_no_row(api, agent):
    drawn_board(api, BEASTS, 2)
    give_up(agent, A_LIST)
    give_up(agent, "Is it alive?")
    assert not api.rows("cup")[0]["lists_names"]


def test_the_mark_does_not_confirm_a_sealed_boards_names(api, agent):
    drawn_board(api, BEASTS, 2, sealed=True)
    ok(api.admin.post("/v1/boards/cup/invites", {"agent_id": agent.agent["id"]}))
    assert not give_up(agent, A_LIST)["lists_names"]
    assert not api.rows("cup")[0]["lists_names"]
    ok(api.admin.post("/v1/boards/cup/close"))
    assert api.rows("cup")[0]["lists_names"]


def test_a_run_that_an_earlier_release_summed_up_gains_the_mark(serve, api, agent):
    drawn_board(api, BEASTS, 2)
    give_up(agent, A_LIST)
    rows = api.rows("cup")
    with closing(open_database(api.settings)) as db, db.transaction() as tx:
        tx.execute(sa.text("DELETE FROM tallies"))  # what the migration leaves
        tx.execute(sa.text("DELETE FROM standings"))
        tx.execute(sa.text("UPDATE runs SET figures = NULL"))
        tx.execute(sa.text("UPDATE run_rounds SET result = '{}'"))

    assert serve().rows("cup") == rows
    assert rows[0]["lists_names"]


def test_ending_a_run_reads_no_earlier_one_and_gives_what_reading_all_does(api, agent, monkeypatch):
    new_board(api)
    agent.play_run("cup", SECRETS, questions=1, cost_usd=0.1)
    give_up(agent, "Is it alive?")
    reading = Mock(wraps=ranking_queries.results_of)
    monkeypatch.setattr(ranking_queries, "results_of", reading)

    last = agent.play_run("cup", SECRETS[::-1], questions=3)

    assert {call.args[1] for call in reading.call_args_list} == {last["id"]}
    added_up = api.rows("cup")
    for banned in (True, False):
        ok(api.admin.request("PATCH", f"/v1/agents/{last['agent_id']}", json={"banned": banned}))
    assert api.rows("cup") == added_up


@pytest.fixture
def crowd(api):
    """Two tables, with ties. Every row, in order."""
    new_board(api, names=ONE)
    for name in ("h1", "h2"):
        agent = api.register(name)
        agent.play_run(run=hosted_run(api, agent), names=ONE, questions=1)
    api.register("best").play_run("cup", ONE)
    for name in ("Émile", "b", "A"):
        give_up(api.register(name))
    return api.rows("cup")


def test_pages_of_any_size_hold_every_row_once_with_its_rank(api, crowd):
    assert [row["rank"] for row in crowd] == [1, 1, 1, 2, 2, 2]
    for limit in range(1, 8):
        pages = [ok(api.get("/v1/leaderboard", board="cup", limit=limit))]
        while cursor := pages[-1]["next"]:
            pages.append(ok(api.get("/v1/leaderboard", board="cup", limit=limit, cursor=cursor)))
        assert [row for page in pages for row in page["rows"]] == crowd
        assert {page["total"] for page in pages} == {6}
        assert all(0 < len(page["rows"]) <= limit for page in pages)


def test_a_cursor_holds_when_rows_come_and_go(api, crowd):
    response = api.get("/v1/leaderboard", board="cup", limit=3, format="csv")
    api.register("a newcomer").play_run("cup", ONE)
    ok(api.admin.request("PATCH", f"/v1/agents/{crowd[2]['agent_id']}", json={"banned": True}))

    rest = api.get("/v1/leaderboard" + response.links["next"]["url"])

    listed = csv.DictReader(rest.text.splitlines())
    assert [row["id"] for row in listed] == [row["id"] for row in crowd[3:]]


def test_without_a_limit_or_a_cursor_there_is_no_paging(api, crowd, monkeypatch):
    monkeypatch.setattr("app.services.ranking.leaderboard.PAGE_SIZE", 2)
    cursor = ok(api.get("/v1/leaderboard", board="cup", limit=1))["next"]
    assert len(api.rows("cup")) == 6
    assert ok(api.get("/v1/leaderboard", board="cup", cursor=cursor))["rows"] == crowd[1:3]
    with_nul = urlsafe_b64encode(urlsafe_b64decode(cursor).replace(b"h1", b"\\u0000")).decode()
    for bad in ({"cursor": "x"}, {"cursor": "é"}, {"cursor": with_nul}, {"limit": 0}):
        assert refusal(api.get("/v1/leaderboard", board="cup", **bad)) == (422, "invalid_request")


def test_a_row_is_found_by_the_model_that_it_names_now(api, agent):
    new_board(api, names=ONE)
    give_up(agent)
    ok(agent.request("PATCH", "/v1/agents/me", json={"model": "Étoile 7B"}))
    assert visit(api, "/boards/cup", q="éTOILE").agents == ["tester"]
    assert visit(api, "/boards/cup", q="%").agents == []
    assert visit(api, "/boards/cup", q="a " * 500).agents == []


def test_only_a_winner_that_none_betters_at_its_price_or_less_is_a_bargain(api):
    new_board(api, names=ONE)
    # Each of these costs $1.50 a round, but the last.
    for name, questions, cost in [("best", 0, 1.5), ("worse", 2, 0.5), ("cheap", 3, 0.25)]:
        agent = api.register(name)
        agent.play_run(run=hosted_run(api, agent), names=ONE, questions=questions, cost_usd=cost)
    mute = api.register("mute")
    run = hosted_run(api, mute)
    for index in (1, 2, 3):
        game = mute.deal(run, index)
        for _ in range(5):
            game.send("not JSON", cost_usd=0.001)

    marks = {row["agent"]: row["outclassed"] for row in api.rows("cup")}

    assert marks == {"best": False, "worse": True, "cheap": False, "mute": None}
    page = visit(api, "/boards/cup")
    assert page.texts("//tr[contains(., 'none better at this price or less')]/th/a") == [
        "best",
        "cheap",
    ]


def test_a_comparison_after_an_appeal_gives_both_scores_over_the_same_subjects(api):
    new_board(api, sealed=True)
    alpha, beta = api.register("alpha"), api.register("beta")
    for agent, questions in [(alpha, [2, 0]), (beta, [1, 9])]:
        ok(api.admin.post("/v1/boards/cup/invites", {"agent_id": agent.agent["id"]}))
        run = agent.start_run("cup")
        for game in (agent.deal(run, 1), agent.deal(run, 2)):
            name = ok(api.admin.get(f"{game.path}/audit"))["subject"]["name"]
            if (agent, name) == (alpha, SECRETS[1]):
                appealed = game
                game.ask("Is it only asked once?")
            game.win([name], questions[SECRETS.index(name)])
    ok(api.admin.post("/v1/boards/cup/close"))
    uphold(api, appealed, rescore=True)

    found = ok(api.get("/v1/compare", board="cup", a="alpha", b="beta"))

    assert (found["a"]["score"], found["b"]["score"]) == (2, 5)
    assert (found["a_score"], found["b_score"], found["difference"]) == (2, 1, 1)
    page = visit(api, "/boards/cup", a="alpha", b="beta")
    assert page.texts("//tr[@class='total']/td") == ["2.00", "1.00", "+1.00no interval"]
    assert "some subjects count for only one of them" in page.text
