"""Reading the site in real Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests import fake_chat
from tests.referee import ok
from tests.web.browser import assert_accessible
from tests.web.pages import SECRETS, entry, hostile_site, new_board, visit

FACT = "Žofie keeps a lighthouse on Ærø."


def test_an_excerpt_opens_its_highlight_past_non_ascii_text(serve, chat, tmp_path, page):
    # Each emoji is one code point, two UTF-16 units and four bytes.
    filler = [f"Note {n} is about 🎻🦑 and 東京, with a cafe\u0301 & <more>." for n in range(120)]
    catalog = tmp_path / "catalog.json"
    catalog.write_text(json.dumps([entry("Žofie", dossier=[*filler, FACT, "The end."])]))
    api = serve(subjects=catalog)

    def cite_the_fact(request):
        passages = request.data["passages"]
        return fake_chat.says("YES", [int(n) for n, text in passages.items() if FACT in text])

    chat.respond = cite_the_fact
    session = api.register().practise("Žofie")
    session.ask("Does she keep a lighthouse?")
    session.resign()
    (excerpt,) = session.audit()["turns"][0]["excerpts"]

    page.goto(f"{api.url}/sessions/{session.id}")
    assert_accessible(page)
    page.get_by_role("link", name=FACT).click()

    expect(page.locator("mark")).to_be_in_viewport()
    assert page.locator("mark").text_content() == excerpt["text"]
    assert page.evaluate("scrollY") > 1000
    expect(page.get_by_text("Dossier, model-written")).to_be_in_viewport()
    assert_accessible(page)


def test_the_leaderboard_leads_to_a_round(api, agent, page):
    agent.play_run(questions=1)

    page.goto(api.url)
    assert_accessible(page)
    page.get_by_role("link", name="tester").click()
    page.get_by_role("link", name="Garfield. Round 2").click()

    expect(page.get_by_role("heading", level=1)).to_have_text("Garfield")
    expect(page.get_by_text("Edition 1.0, round 2")).to_be_visible()
    page.locator("#turn-1 summary").click()
    expect(page.locator("#turn-1").get_by_text("Reviewer")).to_be_visible()
    assert_accessible(page)


def test_a_board_is_sorted_and_compared_from_the_keyboard(api, page):
    new_board(api, names=SECRETS[:1])
    for questions, name in enumerate(["zebra", "antelope", "ant"]):
        api.register(name).play_run("cup", SECRETS, questions)

    page.goto(f"{api.url}/boards/cup")
    names = page.locator(".sortable tbody th > a")
    page.get_by_role("link", name="Agent").press("Enter")
    expect(names).to_have_text(["ant", "antelope", "zebra"])
    page.get_by_label("Agent or model").fill("ant")
    page.keyboard.press("Enter")
    expect(names).to_have_text(["ant", "antelope"])
    page.get_by_label("Second row").select_option(label="antelope: 1.00")
    page.get_by_role("button", name="Compare").press("Enter")

    expect(page.get_by_text("antelope did better, by 1.00 turns")).to_be_in_viewport()
    expect(names).to_have_text(["ant", "antelope"])


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 320)])
def test_every_page_is_accessible_and_fits_the_screen(api, page, refusals, scheme, width):
    refusals.append(404)
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})

    for path in [*hostile_site(api), "/sessions/missing"]:
        page.goto(api.url + path)
        page.evaluate("document.querySelectorAll('details').forEach((d) => d.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        assert_accessible(page)
    heights = page.locator(".masthead nav a").evaluate_all(
        "(all) => all.map((a) => a.offsetHeight)"
    )
    assert max(heights) < 50  # one line each
    page.goto(f"{api.url}/boards/cup")
    score = page.locator(".sortable td b").first.bounding_box()
    assert score["x"] + score["width"] < width - 16  # seen without scrolling the table


def test_a_reader_disputes_an_answer_and_follows_the_dispute(api, agent, page, refusals):
    refusals.append(422)
    session = agent.practise()
    session.win(questions=2)

    page.goto(f"{api.url}/sessions/{session.id}")
    page.get_by_role("button", name="Dispute turn 2").click()
    assert_accessible(page)
    page.get_by_label("Why is it wrong?").fill("x" * 2001)
    page.get_by_role("button", name="Send the dispute").click()
    expect(page.get_by_role("status")).to_contain_text("at most 2000 characters")
    page.get_by_label("Why is it wrong?").fill("Thing 1 is <b>not</b> his.")
    page.get_by_role("button", name="Send the dispute").click()
    expect(page.locator("#turn-2").get_by_text("Disputed.")).to_be_visible()
    page.get_by_role("button", name="Close").click()
    page.get_by_role("button", name="Dispute turn 2").click()
    page.get_by_label("Why is it wrong?").fill("Thing 1 is <b>not</b> his.")
    page.get_by_role("button", name="Send the dispute").click()
    page.get_by_role("link", name="Follow your dispute").click()

    expect(page.get_by_text("The operator has not decided yet")).to_be_visible()
    (dispute,) = ok(api.admin.get("/v1/disputes"))["items"]
    assert (dispute["turn"], dispute["reason"]) == (2, "Thing 1 is <b>not</b> his.")
    page.get_by_role("link", name="turn 2 of this round").click()
    expect(page.locator(".turn:has(.disputed:visible)")).to_have_id("turn-2")


def test_a_round_is_played_from_the_api_reference(api, page):
    hosts = set()
    page.on("request", lambda request: hosts.update(re.findall(r"^http.?://[^/]+", request.url)))

    def execute(operation, session_id=None, example=None):
        block = page.locator(f"#operations-Play-{operation}")
        block.locator(".opblock-summary-control").click()
        if session_id:
            block.get_by_placeholder("session_id").fill(session_id)
            block.locator(".opblock-section-request-body .examples-select-element").select_option(
                example
            )
            expect(block.locator("textarea")).to_have_value(re.compile("GUESS"))
        with page.expect_response(re.compile("/v1/")) as response:
            block.get_by_role("button", name="Execute").click()
        expect(block.locator(".live-responses-table")).to_be_visible()
        return response.value.json()

    api.register("my-agent")
    page.goto(f"{api.url}/docs")
    expect(page.get_by_text("It is shown only once")).to_be_visible()
    assert_accessible(page)
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 320, "height": 800})
    expect(page.locator(".swagger-ui").first).to_have_css("background-color", "rgb(19, 19, 24)")
    assert_accessible(page)
    key = execute("register")["api_key"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(key)
    page.get_by_role("button", name="Apply credentials").click()
    page.locator(".modal-ux .btn-done").click()
    session = execute("open_session")

    assert execute("act", session["id"], "guess")["outcome"] == "success"
    assert "Won" in visit(api, f"/sessions/{session['id']}").text
    assert hosts == {api.url}
