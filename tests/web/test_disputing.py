"""Following an answer to its source and disputing it, in real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.referee import ok


@pytest.fixture
def held(api, agent, page):
    """Opens a round's page. Its disputes wait, as on a slow connection, until a test sends them."""
    session, requests = agent.practise(), []
    session.win(questions=2)
    page.route("**/v1/disputes", lambda route: requests.append(route))
    page.goto(f"{api.url}/sessions/{session.id}")
    return requests


def write(page, turn, reason):
    page.get_by_role("button", name=f"Dispute turn {turn}").click()
    page.get_by_label("Why is it wrong?").fill(reason)


def send_and_move_on(page, held):
    write(page, 1, "The first is wrong.")
    page.get_by_role("button", name="Send the dispute").click()
    page.get_by_role("button", name="Close").click()
    write(page, 2, "The second is wr")
    (request,) = held
    return request


def test_a_slow_reply_thanks_for_its_own_turn_and_wipes_nothing(api, page, held):
    send_and_move_on(page, held).continue_()

    expect(page.locator("#turn-1 .yours")).to_contain_text("Your dispute was sent")
    expect(page.locator(".turn:has(.disputed:visible)")).to_have_id("turn-1")
    expect(page.get_by_role("status")).to_be_empty()
    expect(page.get_by_label("Why is it wrong?")).to_have_value("The second is wr")
    page.keyboard.type("ong.")
    page.unroute("**/v1/disputes")
    page.get_by_role("button", name="Send the dispute").click()
    expect(page.get_by_role("status")).to_contain_text("Thank you")
    sent = [(each["turn"], each["reason"]) for each in ok(api.admin.get("/v1/disputes"))["items"]]
    assert sent == [(2, "The second is wrong."), (1, "The first is wrong.")]


def test_a_slow_refusal_is_told_on_its_own_turn_which_keeps_its_text(page, held, refusals):
    refusals.append(422)
    send_and_move_on(page, held).fulfill(status=422, json={"detail": "Not today."})

    expect(page.locator("#turn-1 .yours")).to_contain_text("didn’t arrive")
    expect(page.get_by_role("status")).to_be_empty()
    page.get_by_role("button", name="Close").click()
    page.get_by_role("button", name="Dispute turn 1").click()
    expect(page.get_by_label("Why is it wrong?")).to_have_value("The first is wrong.")
    expect(page.get_by_role("status")).to_contain_text("Not today.")


def test_a_snapshots_way_back_leads_to_its_turn(page, held):
    page.locator("#turn-2 blockquote a").first.click()
    page.get_by_role("link", name="Back to turn 2").click()
    expect(page.locator(".turn:target")).to_have_id("turn-2")
