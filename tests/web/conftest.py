import shutil
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from playwright.sync_api import expect, sync_playwright

from app.settings import Settings

NO_BACKGROUND_CONNECTIONS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE_MS = 60_000


# Not for the session: while Playwright runs, it owns the thread's event loop.
@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs Chromium on PATH (on Debian: apt-get install chromium)")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(
            executable_path=program, args=NO_BACKGROUND_CONNECTIONS
        )
        yield launched
        launched.close()


@pytest.fixture
def refusals():
    """The statuses and network errors that a test provokes. Chromium logs each as an error."""
    return []


@pytest.fixture
def page(browser, refusals, serve):
    """Fails the test on a console error, such as a breach of the Content-Security-Policy.

    It takes `serve` so as to close before the servers stop.
    """
    errors = []
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("dialog", lambda dialog: (errors.append(dialog.message), dialog.dismiss()))
        yield page
    meant = [f"status of {each}" if isinstance(each, int) else each for each in refusals]
    assert not [error for error in errors if not any(each in error for each in meant)]


class _Files(SimpleHTTPRequestHandler):
    def do_GET(self):
        return self.send_error(503) if self.path == "/broken" else super().do_GET()


@pytest.fixture
def web_folder(tmp_path, monkeypatch):
    """The address that serves `tmp_path`. The referee waits for it, however busy the machine."""
    usual = Settings.retrieval
    monkeypatch.setattr(Settings, "retrieval", lambda s: replace(usual(s), deadline_seconds=45))
    handler = partial(_Files, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as files:
        threading.Thread(target=files.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{files.server_port}"
        files.shutdown()
