"""Boards and runs read at a glance, in a visitor's words, on a phone too."""

import re
from itertools import combinations, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from app.services.ranking.tables import ROWS_A_PAGE
from app.web import plots
from tests.referee import ok, wait_until
from tests.web.browser import assert_accessible
from tests.web.pages import SECRETS, hosted_run, new_board, visit
from tests.wikimedia import Wikimedia
from tests.wikimedia import entry as wiki_entry

ONE = SECRETS[:1]
PHONE, DESKTOP = {"width": 320, "height": 568}, {"width": 1280, "height": 800}
LONG_NAMES = ["anthropic/claude-with-a-very-long-name", "mistralai/mistral-medium-3.5-instruct"]


def give_up(agent, board="cup", wins=0):
    run = agent.start_run(board)
    for index in range(1, wins + 1):
        game = agent.deal(run, index)
        game.win([ok(agent.admin.get(f"{game.path}/audit"))["subject"]["name"]], questions=1)
    return ok(agent.post(f"/v1/runs/{run['id']}/resign"))


def hosted(api, name, **play):
    agent = api.register(name)
    return agent.play_run(run=hosted_run(api, agent), names=ONE, **play)


@pytest.mark.parametrize("screen", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_a_boards_first_screen_shows_its_leading_row_with_its_bar(api, agent, page, screen):
    give_up(agent, "deep", wins=10)
    page.set_viewport_size(screen)

    page.goto(f"{api.url}/boards/deep")

    leader = page.locator("tr[id]").first
    for part in ("th > a", "b", "svg"):
        expect(leader.locator(part)).to_be_in_viewport(ratio=0.99)
    assert leader.locator(".interval").bounding_box()["width"] > 10
    assert_accessible(page)


def test_yardsticks_stand_among_the_rows_without_a_rank(api, agent):
    give_up(agent, "world", wins=10)

    page = visit(api, "/boards/world")

    names = ["Perfect halving", "A strong model", "tester provisional", "Guessing down the list"]
    assert page.texts("//table[contains(@class, 'standings')]/tbody/tr/th") == names
    assert page.texts("//tbody/tr/td[@class='rank']") == ["", "", "1", ""]
    assert page.texts("//tr[@class='yardstick']//small") == ["yardstick"] * 3


@pytest.mark.parametrize("screen", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_the_cost_plot_names_its_points_and_axes_and_draws_the_frontier(api, page, screen):
    new_board(api, names=ONE)
    hosted(api, LONG_NAMES[0], cost_usd=1)
    hosted(api, LONG_NAMES[1], cost_usd=1.01)
    hosted(api, "cheap", questions=2, cost_usd=0.01)
    page.set_viewport_size(screen)

    page.goto(f"{api.url}/boards/cup")

    plot = page.locator("figure")  # and there is only the one
    for words in ("Score, in turns a round", "Cost a round", "Yardstick: perfect halving", "cheap"):
        expect(plot).to_contain_text(words)
    expect(plot.locator(".frontier")).to_have_count(3)  # two levels, and the step between
    boxes = [label.bounding_box() for label in plot.locator(".label:visible").all()]
    assert len(boxes) == 5
    assert all(0 <= box["x"] <= screen["width"] - box["width"] for box in boxes)
    assert all(abs(a["y"] - b["y"]) > 14 for a, b in combinations(boxes, 2))


@given(st.lists(st.floats(0, 51), min_size=1, max_size=ROWS_A_PAGE + 3))
def test_every_label_has_a_line_of_its_own_within_the_plot(scores):
    lines = sorted(plots.label_lines(scores, plots.linear(scores)))
    assert 0 <= lines[0] <= lines[-1] <= plots.plot_height(len(scores))
    assert all(below - above >= plots.LINE_PIXELS for above, below in pairwise(lines))


def test_the_list_of_boards_says_which_is_the_main_one_and_who_leads_each(api, agent):
    new_board(api, names=ONE)
    agent.play_run("cup", ONE, questions=2)
    api.register("sharp").play_run("cup", ONE, questions=1)

    page = visit(api, "/boards")

    assert page.texts("//li/h2")[:2] == ["Board deep The main board", "Board world"]
    assert page.text.count("main board") == 1
    assert "sharp leads with 1.00" in page.texts("//li[h2/a='Board cup']")[0]


def test_pages_use_a_visitors_words_and_show_no_hash(serve, api, agent, chat):
    new_board(api, names=ONE)
    run = hosted(api, "house", cost_usd=1)
    agent.play_run("cup", ONE, cost_usd=1)
    give_up(serve(llm={"base_url": chat.url, "model": "earlier"}).register("old"))

    for path in (
        "/boards",
        "/boards/deep",
        "/boards/cup?a=house&b=old",
        "/runs",
        f"/runs/{run['id']}",
    ):
        page = visit(api, path)
        for quoted in page.find("//pre"):
            quoted.drop_tree()
        (text,) = page.texts("//main")
        assert not re.search(
            r"(?i)\btier\b|own word|self-run|[0-9a-f]{12}|luck gains|RATHER_", text
        ), path


def test_a_run_that_was_given_up_reports_its_unplayed_rounds_and_blames_no_win(api, agent):
    run = give_up(agent, "world", wins=5)

    page = visit(api, f"/runs/{run['id']}")

    assert page.texts("//*[@id='worst']//dt") == ["35 rounds not played"]
    assert page.texts("//*[@id='parts']//dd") == ["0.12", "0.00", "0.00", "35.88", "36.00"]
    assert "Penalty for 35 unplayed rounds" in page.text and run["score"] == 36


@pytest.fixture
def long_board(api):
    """A hosted table of one row, and then one of two pages. Gives the last row's run."""
    new_board(api, names=ONE)
    hosted(api, "house model")
    api.register("leader").play_run("cup", ONE)
    return [give_up(api.register(f"agent-{number:02}")) for number in range(ROWS_A_PAGE)][-1]


def test_find_after_next_searches_the_whole_board_and_shows_the_result(api, page, long_board):
    page.set_viewport_size(PHONE)
    page.goto(f"{api.url}/boards/cup")
    page.get_by_role("link", name="Next").click()

    page.get_by_label("Agent or model").fill("house")
    page.get_by_role("button", name="Find").click()

    expect(page.get_by_role("link", name="house model")).to_be_in_viewport()


def test_a_run_gives_its_rank_and_leads_to_its_row_and_back(api, page, long_board):
    address = f"{api.url}/runs/{long_board['id']}"
    page.goto(address)

    page.get_by_role("link", name=f"Rank 2 of {ROWS_A_PAGE + 1}").click()

    expect(page.locator("tr:target")).to_be_in_viewport()
    page.locator("tr:target th > a").click()
    expect(page).to_have_url(address)
    compared = visit(api, "/boards/cup", a=long_board["row"])
    assert compared.find("//select[@name='a']//option[@selected]/@value") == [long_board["row"]]


def test_on_a_phone_names_stay_as_a_table_scrolls_and_both_models_are_compared(api, page):
    new_board(api, names=ONE)
    for questions, name in enumerate(LONG_NAMES):
        hosted(api, name, questions=questions, cost_usd=1)
    page.set_viewport_size(PHONE)

    for path in ("/boards/cup/runs", "/boards/cup"):
        page.goto(api.url + path)
        page.locator(".scroll").first.evaluate("(box) => box.scrollLeft = box.scrollWidth")
        name = page.locator(".scroll").first.get_by_role("link", name=LONG_NAMES[0])
        name.scroll_into_view_if_needed()
        assert page.locator(".scroll").first.evaluate("(box) => box.scrollLeft") > 100
        expect(name).to_be_in_viewport(ratio=0.99)

    page.get_by_role("button", name="Compare").click()
    for name in LONG_NAMES:
        expect(page.locator(".versus").get_by_text(name)).to_be_in_viewport(ratio=0.99)


def test_near_miss_addresses_give_a_useful_page(api, agent):
    new_board(api, names=ONE)
    run, rude = give_up(agent), give_up(api.register("rude"))
    ok(api.admin.request("PATCH", f"/v1/agents/{rude['agent_id']}", json={"banned": True}))

    assert f"/runs/{run['id']}" in visit(api, "/runs").find("//th/a/@href")
    for path in ("/subjects/", "/boards/"):
        assert api.request("GET", path, follow_redirects=True).url.path == path.rstrip("/")
    unsorted = visit(api, "/boards/cup", 422, sort="foo")
    assert "Input should" not in unsorted.text
    assert unsorted.find("//a[.='Open the page without it']/@href") == ["?"]
    compared = visit(api, "/boards/cup", a=run["row"], b=rude["row"])
    assert compared.agents == ["tester"] and "These two can’t be compared" in compared.text


def test_a_board_that_waits_for_its_pages_says_so_first_with_its_progress(serve, page):
    with Wikimedia() as wikimedia:
        api = serve(**wikimedia.settings())
        subjects = [wiki_entry(f"Gadget{number}", False) for number in range(40)]
        ok(api.admin.post("/v1/boards", {"id": "cup", "subjects": subjects}))
        wait_until(lambda: api.evidence("cup")["pages"] == "gathering")
        page.set_viewport_size(PHONE)

        page.goto(f"{api.url}/boards/cup")

        expect(page.get_by_text("No run can start until")).to_be_in_viewport()
        expect(page.get_by_label("of 40 subjects so far")).to_be_in_viewport()
        assert_accessible(page)


def test_pages_say_what_a_rounds_time_measures(api, agent, clock):
    new_board(api, names=ONE)
    run = agent.start_run("cup")
    for game in [agent.deal(run, index) for index in (1, 2, 3)]:
        clock.advance(minutes=10)
        game.guess(ONE[0])

    for path in ("/boards/cup", f"/runs/{run['id']}"):
        text = visit(api, path).text
        assert "20 min 0 s" in text
        assert "side by side, it includes the time spent on the others" in text
