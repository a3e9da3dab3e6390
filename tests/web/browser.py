"""Checks of a page in a real browser."""

from axe_playwright_python.sync_playwright import Axe


def assert_accessible(page):
    serious = [
        (violation["id"], [node["html"] for node in violation["nodes"][:3]])
        for violation in Axe().run(page).response["violations"]
        if violation["impact"] in ("serious", "critical")
    ]
    assert not serious, page.url
