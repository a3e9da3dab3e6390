"""Playing, and checking a page, in a real browser."""

import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

AUDIT = re.compile(r"/sessions/ses_\w+$")


def assert_accessible(page):
    serious = [
        (violation["id"], [node["html"] for node in violation["nodes"][:3]])
        for violation in Axe().run(page).response["violations"]
        if violation["impact"] in ("serious", "critical")
    ]
    assert not serious, page.url


def start(page, api, query="?subject=Mario"):
    page.goto(f"{api.url}/play{query}")
    page.get_by_role("button", name="Start a round").click()
    expect(page.get_by_label("Your question")).to_be_focused()


def ask(page, question="Is it famous?"):
    page.get_by_label("Your question").fill(question)
    page.keyboard.press("Enter")


def guess(page, name):
    page.get_by_label("Your guess").fill(name)
    page.keyboard.press("Enter")


def answers(page):
    return page.locator("#turns .answer")


def give_up(page):
    page.get_by_role("button", name="Give up").click()
    page.get_by_role("button", name="Yes, give up").click()
    check_the_answers(page)


def win(page, name):
    guess(page, name)
    check_the_answers(page)


def check_the_answers(page):
    page.get_by_role("link", name="Check the answers").click()
    expect(page).to_have_url(AUDIT)
