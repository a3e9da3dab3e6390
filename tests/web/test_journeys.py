"""Whole visits in real Chromium, to referees that are set up as operators set them up."""

import json

import pytest
from playwright.sync_api import expect

from tests import fake_chat
from tests.referee import ok
from tests.web.browser import answers, ask, assert_accessible, give_up, start, win
from tests.web.pages import SECRETS, entry


def test_a_chat_models_roles_disagree_and_the_audit_shows_each(api, chat, page):
    chat.respond = fake_chat.referee({"oracle": "YES", "reviewer": "NO", "judge": "NO"}, cost=0.01)
    start(page, api)
    ask(page, "Does he wear a red cap?")
    expect(answers(page)).to_have_text(["No"])
    win(page, "Mario")

    page.locator("#turn-1 summary").press("Enter")
    expect(page.locator("#turn-1 .opinions .answer")).to_have_text(["Yes", "No", "No"])
    expect(page.locator(".stats")).to_contain_text("$0.0400")
    excerpt = page.locator("#turn-1 blockquote a").first
    quoted = excerpt.text_content()
    excerpt.press("Enter")
    expect(page.locator("mark")).to_have_text(quoted)


def test_play_goes_on_when_a_source_fails_and_the_audit_says_so(serve, tmp_path, web_folder, page):
    lamp = entry("Lamp", reference_url=f"{web_folder}/broken", dossier=["The lamp is lit."])
    (tmp_path / "catalog.json").write_text(json.dumps([lamp]))
    api = serve(
        subjects=tmp_path / "catalog.json", sources="dossier,reference", fetch_allow="127.0.0.1"
    )
    start(page, api, "?subject=Lamp")
    ask(page, "Is it lit?")
    expect(answers(page)).to_have_text(["Yes"])
    give_up(page)

    expect(page.locator("#turn-1")).to_contain_text("Unreachable: reference")
    assert_accessible(page)


class TestOnPostgresql:
    @pytest.fixture
    def database_url(self, postgres):
        return postgres.new_database()

    def test_a_reader_follows_a_drawn_run_to_a_turn_and_has_it_corrected(self, api, agent, page):
        board = {"id": "cup", "draw": 1, "subjects": [entry(SECRETS[0])]}
        ok(api.admin.post("/v1/boards", board))
        agent.play_run("cup", ["Old Zan", "Nobody", *SECRETS], questions=1)

        page.goto(f"{api.url}/boards/cup")
        page.get_by_role("link", name="tester").press("Enter")
        page.get_by_text("Wrong guesses: 2").press("Enter")
        page.get_by_role("link", name="turn 2").press("Enter")
        page.get_by_role("button", name="Dispute turn 2").press("Enter")
        page.get_by_label("Why is it wrong?").fill("That is its nickname.")
        page.get_by_role("button", name="Send the dispute").press("Enter")
        expect(page.get_by_role("link", name="Follow your dispute")).to_be_focused()
        (dispute,) = ok(api.admin.get("/v1/disputes"))["items"]
        decision = {"answer": "YES", "reason": "So it is.", "rescore": True}
        ok(api.admin.post(f"/v1/disputes/{dispute['id']}/decision", decision))

        page.reload()
        expect(page.get_by_text("Won on appeal")).to_be_visible()
        page.get_by_role("link", name="All its results and rulings").press("Enter")
        page.get_by_role("searchbox").fill('"Old Zan"')
        page.keyboard.press("Enter")
        expect(page.get_by_text("1 ruling found")).to_be_visible()
        page.goto(f"{api.url}/boards/cup")
        expect(page.get_by_text("3.00 as played")).to_be_visible()

        start(page, api)
        win(page, "Mario")
        expect(page.get_by_text("A guess named the subject.")).to_be_visible()
