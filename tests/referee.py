"""The real application around a fake chat server and a clock that tests can move."""

import json
import socket
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import httpx
import uvicorn

from app.main import create_app
from app.settings import Settings
from subjects.bundled import edition_subjects
from tests.fake_chat import ask, guess

ADMIN_KEY = "the-admin-key"


class Clock:
    """Stands still but for a millisecond a reading, so that events keep their order."""

    def __init__(self):
        self.now = datetime(2026, 6, 1, 9, 0, tzinfo=UTC)

    def __call__(self):
        self.now += timedelta(milliseconds=1)
        return self.now

    def advance(self, **duration):
        self.now += timedelta(**duration)


def settings_for(data_dir, chat=None, **overrides):
    """Dossiers only and no rate limits, unless overridden. Without `chat`, the embedded model."""
    usual = {"admin_key": ADMIN_KEY, "sources": "dossier", "rate_limits": False}
    model = {"llm": {"base_url": chat.url, "model": "fake"}} if chat else {}
    return Settings(data_dir=data_dir, **usual | model | overrides)


@contextmanager
def serving(settings, **parts):
    """Serves on loopback, in a thread, and yields a `Visitor`. `parts` go to `create_app`."""
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.bind(("127.0.0.1", 0))
    app = create_app(settings, **parts)
    config = uvicorn.Config(
        app, log_config=None, access_log=False, proxy_headers=False, timeout_graceful_shutdown=5
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    wait_until(lambda: server.started)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    try:
        with connect(url) as visitor:
            visitor.settings, visitor.app = settings, app
            yield visitor
    finally:
        server.should_exit = True
        thread.join()


@contextmanager
def connect(url):
    with httpx.Client(base_url=url, timeout=60, verify=False) as http:  # skips loading certificates
        yield Visitor(http)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return result


def ok(response):
    assert response.is_success, response.text
    return response.json()


def refusal(response):
    """The status and code of a problem."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    assert response.json()["status"] == response.status_code
    return response.status_code, response.json()["code"]


class Visitor:
    """Someone calling the API, with a key or without."""

    def __init__(self, http, key=None, agent=None):
        self.http, self.key, self.agent = http, key, agent
        self.url = str(http.base_url).rstrip("/")

    def request(self, method, path, headers=None, **options):
        authorization = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        return self.http.request(method, path, headers=authorization | (headers or {}), **options)

    def get(self, path, **params):
        return self.request("GET", path, params=params or None)

    def post(self, path, body=None, **params):
        return self.request("POST", path, json=body, params=params or None)

    @property
    def admin(self):
        return Visitor(self.http, ADMIN_KEY)

    def register(self, name="tester", **profile):
        agent = ok(self.post("/v1/agents", {"name": name, **profile}))
        return Visitor(self.http, agent["api_key"], agent)

    def at(self, other):
        """The same agent, calling another server."""
        return Visitor(other.http, self.key, self.agent)

    def practise(self, subject="Mario", **options):
        return Round(self, ok(self.post("/v1/sessions", {"subject": subject, **options})))

    def start_run(self, board="1.0"):
        return ok(self.post("/v1/runs", {"board": board}))

    def deal(self, run, index):
        return Round(self, ok(self.post(f"/v1/runs/{run['id']}/sessions", index=index)))

    def play_run(self, board="1.0", names=None, questions=0, run=None, **reported):
        """Plays a whole run: in each round, some questions, then each name until one wins."""
        run = run or self.start_run(board)
        names = names or [subject.name for subject in edition_subjects(run["edition"])]
        for index in range(1, run["rounds"] + 1):
            self.deal(run, index).win(names, questions, **reported)
        return ok(self.get(f"/v1/runs/{run['id']}"))

    def evidence(self, board):
        return ok(self.get(f"/v1/boards/{board}"))["evidence"]

    def rows(self, board="1.0"):
        return ok(self.get("/v1/leaderboard", board=board))["rows"]


class Round:
    """One session. It numbers the turns itself."""

    def __init__(self, player, session):
        self.player, self.opened, self.id = player, session, session["id"]
        self.path = f"/v1/sessions/{self.id}"
        self.next_turn = session["next_turn"]

    def send(self, move, **params):
        """The response to a move: bytes, text, or a dict to send as JSON."""
        body = json.dumps(move) if isinstance(move, dict) else move
        params = {k: v for k, v in ({"turn": self.next_turn} | params).items() if v is not None}
        response = self.player.request("POST", f"{self.path}/actions", content=body, params=params)
        if response.is_success:
            self.next_turn = max(self.next_turn, response.json()["turn"] + 1)
        return response

    def ask(self, question="Is it famous?", **params):
        return ok(self.send(ask(question), **params))

    def guess(self, name="Mario", description="A well-known subject.", **params):
        return ok(self.send(guess(name, description), **params))

    def win(self, names=("Mario",), questions=0, **params):
        for number in range(questions):
            self.ask(f"Is it famous for thing {number}?", **params)
        for name in names:
            if (turn := self.guess(name, **params))["outcome"]:
                return turn
        raise AssertionError("no name won")

    def resign(self):
        return ok(self.player.post(f"{self.path}/resign"))

    def read(self):
        return ok(self.player.get(self.path))

    def audit(self, **params):
        return ok(Visitor(self.player.http).get(f"{self.path}/audit", **params))
