"""One question, one answer."""

import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from app.game.verify import verify
from app.services.gatherer import GIVEN_UP
from retrieval.config import RetrievalConfig
from tests import fake_chat
from tests.fake_chat import ask
from tests.referee import ok, refusal, wait_until
from tests.web.pages import visit


def test_a_repeat_costs_a_turn_but_no_model_call(api, agent, chat):
    agent.practise().ask("Is it red?")
    chat.respond, game = None, api.register("other").practise()
    assert game.ask("  Is  it red ")["counted"] == 1
    game.resign()
    audit = game.audit()
    assert (audit["turns"][0]["reused"], audit["costs_usd"]) == (True, {})


def test_rulings_are_kept_apart_by_meaning_subject_edition_board_and_oracle(serve, chat):
    agent = serve().register()
    agent.practise().ask("Is it red?")
    chat.respond = fake_chat.referee("NO")
    elsewhere = agent.at(serve(llm={"base_url": chat.url, "model": "another"}))
    run = agent.start_run()
    assert agent.practise().ask("Is it not red?")["reply"] == "NO"
    for game in (agent.practise("Moon"), agent.practise(edition="1.1"), elsewhere.practise()):
        assert game.ask("Is it red?")["reply"] == "NO"
    assert {agent.deal(run, n).ask("Is it red?")["reply"] for n in range(1, 36)} == {"NO"}
    assert agent.practise().ask("Is it red?")["reply"] == "YES"


def test_equal_questions_in_flight_share_one_call(agent, chat):
    games, release = [agent.practise() for _ in range(5)], threading.Event()
    chat.respond = fake_chat.referee(hold=release)
    with ThreadPoolExecutor(10) as pool:
        turns = [pool.submit(game.ask, turn=1) for game in games * 2]
        wait_until(lambda: all(game.read()["pending"] for game in games))
        release.set()
        assert {turn.result()["counted"] for turn in turns} == {1}
    assert [request.role for request in chat.requests] == ["oracle", "reviewer"]
    assert sum(not (game.resign() and game.audit())["turns"][0]["reused"] for game in games) == 1


def test_an_unusable_model_costs_the_turn_and_its_fallback_is_never_reused(agent, chat):
    game = agent.practise()
    chat.respond = fake_chat.garbage()
    assert [game.ask()["reply"], game.guess("Luigi")["reply"]] == ["UNKNOWN", "NO"]
    assert game.guess("Jumpman")["score"] == 2
    assert [turn["flags"] for turn in game.audit()["turns"]] == [["fallback"]] * 3
    chat.respond = fake_chat.referee()
    assert agent.practise().ask()["reply"] == "YES"


def test_the_audit_keeps_each_roles_opinion_and_cost(agent, chat):
    answers = {"oracle": "YES", "reviewer": "NO", "judge": "RATHER_NO"}
    chat.respond = fake_chat.referee(answers, cost=0.25)
    game = agent.practise(edition="1.1")
    assert game.ask("Is it a plumber?", cost_usd=2)["reply"] == "RATHER_NO"
    game.resign()
    audit = game.audit()
    assert {each["role"]: each["answer"] for each in audit["turns"][0]["opinions"]} == answers
    assert audit["costs_usd"] == {"guesser": 2} | dict.fromkeys(answers, 0.25)
    assert audit["turns"][0]["uncited"]


def test_a_full_queue_refuses_at_once_and_keeps_the_turn(serve, chat):
    agent, release = serve(model_concurrency=1, model_queue=0).register(), threading.Event()
    first, second = agent.practise(), agent.practise()
    chat.respond = fake_chat.referee(hold=release)
    with ThreadPoolExecutor() as pool:
        pool.submit(first.ask, "Is it red?")
        wait_until(lambda: chat.in_flight)
        assert refusal(second.send(ask("Is it blue?"))) == (503, "model_busy")
        release.set()
    assert second.ask("Is it blue?")["counted"] == 1


class Article(BaseHTTPRequestHandler):
    def do_GET(self):
        site, wanted = self.server, self.path.startswith("/kettle")
        site.fetches += wanted
        self.send_response(site.status if wanted else 404)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.end_headers()
        self.wfile.write(site.text.encode())

    def log_message(self, *_):
        pass


@dataclass(frozen=True)
class Patient(RetrievalConfig):
    deadline_seconds: float = 60  # on a busy machine, the extractor is slow to start


@pytest.fixture
def site(tmp_path, chat, monkeypatch):
    """One subject's reference page, and a model that cites it."""
    monkeypatch.setattr("app.settings.RetrievalConfig", Patient)
    with ThreadingHTTPServer(("127.0.0.1", 0), Article) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        server.fetches, server.status = 0, 200
        server.text = "The kettle — a 𝄞 whistling pot — boils water. The kettle is red."
        url = f"http://127.0.0.1:{server.server_port}/kettle"
        entry = {"name": "Kettle", "category": "thing", "description": "A pot."}
        catalog = tmp_path / "catalog.json"
        catalog.write_text(json.dumps([entry | {"reference_url": url}]))
        server.settings = {"subjects": catalog, "sources": "reference", "fetch_allow": "127.0.0.1"}
        yield server
        server.shutdown()


def asked(agent, question="Is the kettle red?"):
    game = agent.practise("Kettle")
    game.ask(question)
    game.resign()
    return game, game.audit()["turns"][0]


def test_a_page_is_fetched_once_even_across_restarts(serve, site):
    agent = serve(**site.settings).register()
    asked(agent)
    _, turn = asked(agent.at(serve(**site.settings)), "Does the kettle boil water?")
    assert "reference" in [each["kind"] for each in turn["excerpts"] + turn["uncited"]]
    assert site.fetches == 1


def test_an_audit_and_a_snapshot_credit_wikipedia(serve, site):
    page = {"title": "Kettle", "extract": "The kettle is red.", "lastrevid": 77}
    site.text, home = (
        json.dumps({"query": {"pages": [page]}}),
        f"http://127.0.0.1:{site.server_port}",
    )
    entry = {"name": "Kettle", "category": "thing", "description": "A pot."}
    catalog = site.settings["subjects"]
    catalog.write_text(json.dumps([entry | {"reference_url": f"{home}/wiki/Kettle"}]))
    api = serve(subjects=catalog, sources="wikipedia", wikipedia_url=f"{home}/kettle")
    game, turn = asked(api.register())
    sources = {each["kind"]: each for each in turn["excerpts"] + turn["uncited"]}
    licence = sources["wikipedia"]["licence"]
    assert (licence["name"], licence["article"]) == ("CC BY-SA 4.0", f"{home}/wiki/Kettle")
    links = api.get(f"{game.path}/snapshots/{sources['wikipedia']['snapshot']}").links
    assert (links["license"]["url"], links["via"]["url"]) == (licence["url"], licence["article"])
    round_page = f"/sessions/{game.id}"
    snapshot_page = f"{round_page}/snapshots/{sources['wikipedia']['snapshot']}"
    for page in (visit(api, round_page), visit(api, snapshot_page)):
        assert "CC BY-SA 4.0" in page.text and licence["article"] in page.find("//a/@href")
    verify(game.audit(include="snapshots"))


def test_practice_rulings_lapse_with_their_snapshots_which_old_audits_keep(serve, site, clock):
    agent = serve(**site.settings).register()
    old, _ = asked(agent)
    site.text = "The kettle is red no longer."
    clock.advance(days=29)
    assert asked(agent)[1]["reused"]
    clock.advance(days=2)
    assert not asked(agent)[1]["reused"]
    wait_until(lambda: site.fetches == 2)
    audit = old.audit(include="snapshots")
    verify(audit)
    assert any("whistling" in text for text in audit["snapshots"].values())


def test_a_ruling_made_without_a_source_says_so_and_is_reused_for_an_hour(serve, site, clock):
    site.status = 500
    api = serve(**site.settings)
    agent = api.register()
    _, turn = asked(agent)
    assert (turn["flags"], turn["unreachable"]) == (["degraded"], ["reference"])
    clock.advance(minutes=59)
    assert asked(agent)[1]["reused"]
    clock.advance(minutes=2)
    assert not asked(agent)[1]["reused"]


GONE = {"reference": "has no such page (HTTP 404)"}


def test_a_reference_page_that_is_gone_leaves_a_trace_until_it_is_back(serve, site, clock):
    site.status = 404
    agent = serve(**site.settings).register()
    game, turn = asked(agent)
    assert (turn["missing"], turn["flags"]) == (GONE, [])
    assert asked(agent, "Is it a pot?")[1]["missing"] == GONE
    site.status = 200
    clock.advance(hours=2)
    questions = (f"Is it pot number {number}?" for number in itertools.count())
    wait_until(lambda: asked(agent, next(questions))[1]["missing"] == {})
    assert game.audit()["turns"][0]["missing"] == GONE


@pytest.mark.parametrize(("status", "why"), [(404, GONE["reference"]), (500, GIVEN_UP)])
def test_a_board_that_was_gathered_without_a_page_says_so(serve, site, status, why):
    site.status = status
    api = serve(**site.settings)
    subjects = json.loads(site.settings["subjects"].read_text())
    ok(api.admin.post("/v1/boards", {"id": "pots", "subjects": subjects}))
    ok(api.admin.post("/v1/boards/pots/gather", {"skip_unreachable": True}))
    wait_until(lambda: api.evidence("pots")["pages"] == "gathered")
    assert ok(api.admin.get("/v1/boards/pots/gather"))["missing"] == {f"reference {why}": 1}
    assert "missing" not in api.evidence("pots")
    run = api.register().play_run("pots", ["Kettle"], questions=1)
    audit = ok(api.get(f"/v1/sessions/{run['subjects'][0]['rounds'][0]['session']}/audit"))
    assert audit["turns"][0]["missing"] == {"reference": why}
