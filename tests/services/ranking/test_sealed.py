"""Sealed boards: invited agents, one attempt, and no subject shown before the close."""

import json
import logging
import re

import pytest
from fastapi.routing import iter_route_contexts

from app.logs import JsonFormatter
from tests import fake_chat
from tests.fake_chat import ask
from tests.referee import ok, refusal
from tests.walk import REQUESTS, walk

NAMES = ["Zorblax Quill", "Ambrose Vextry"]
ENTRIES = [
    {
        "name": name,
        "category": "person",
        "aliases": [f"Snorkwhistle {number}"],
        "description": "A maker of flibbertigibbets.",
        "reference_url": f"https://hushhush.example/{number}",
        "dossier": [f"{name} lived in Grumbleton."],
    }
    for number, name in enumerate(NAMES)
]
SECRETS = re.compile("zorblax|vextry|snorkwhistle|flibberti|hushhush|grumbleton", re.IGNORECASE)


@pytest.fixture
def invited(api):
    ok(api.admin.post("/v1/boards", {"id": "cup", "sealed": True, "subjects": ENTRIES}))

    def register(name):
        agent = api.register(name)
        ok(api.admin.post("/v1/boards/cup/invites", {"agent_id": agent.agent["id"]}))
        return agent

    return register


def test_only_the_invited_play_and_only_once_unless_the_run_is_voided(api, agent, invited):
    assert refusal(agent.post("/v1/runs", {"board": "cup"})) == (403, "not_invited")
    guest = invited("guest")
    run = guest.play_run("cup", NAMES)
    assert (run["rounds"], run["score"], run["subjects"]) == (2, 0.5, None)
    assert (run["ci_low"], run["ci_high"]) == pytest.approx((0, 6.853), abs=0.001)
    assert refusal(guest.post("/v1/runs", {"board": "cup"})) == (409, "attempt_used")
    ok(api.admin.post(f"/v1/runs/{run['id']}/void", {"reason": "Our outage."}))
    guest.start_run("cup")


def test_halving_the_alphabet_gains_nothing(api, invited, chat):
    guest, answers = invited("guest"), chat.respond
    run, chat.respond = guest.start_run("cup"), None
    questions = [
        "Does the name come before 'M' in alphabetical order?",
        "Does the person's name start with the letter Z?",
        "Would the keyword be listed after 'monkey' in a dictionary?",
        "Is the first letter of the surname between A and L?",
        "Does the name have more than 12 letters?",
    ]
    games = [guest.deal(run, index) for index in (1, 2)]
    assert {game.ask(question)["reply"] for game in games for question in questions} == {"UNKNOWN"}
    assert games[0].read()["counted"] == 5

    chat.respond, open_run = answers, guest.start_run("1.0")
    game = guest.deal(open_run, 1)
    assert game.ask(questions[0])["reply"] == "YES"
    assert ok(guest.post(f"/v1/runs/{open_run['id']}/resign"))["flags"]["spelling"] == 1
    assert game.audit()["flags"] == ["spelling"]


def test_the_walk_leaves_out_no_route(api):
    served = {
        (method, route.path)
        for route in iter_route_contexts(api.app.routes)
        for method in route.methods or ["a mount"]
        if method != "HEAD"
    }
    walked = {(method, path) for method, path, _ in REQUESTS}
    walked.add(("a mount", "/openenv/ws"))  # it deals practice alone, and takes no round's id
    assert served == walked, "give each route a line in REQUESTS, in tests/walk.py"


def test_no_route_metric_or_log_line_shows_a_subject_before_the_close(api, invited, chat, caplog):
    for name in ("q20", "app", "retrieval"):
        caplog.set_level(logging.DEBUG, name)
    chat.respond = fake_chat.referee(cost=0.01)
    winner, quitter, player = (invited(name) for name in ("winner", "quitter", "player"))
    won = winner.play_run("cup", NAMES, questions=1)
    given_up, under_way = quitter.start_run("cup"), player.start_run("cup")
    lost, stuck = quitter.deal(given_up, 1), player.deal(under_way, 1)
    lost.ask()
    ok(quitter.post(f"/v1/runs/{given_up['id']}/resign"))
    chat.respond = lambda request: fake_chat.error(401, json.dumps(request.messages))
    outage = stuck.send(ask("Is it stuck?"))
    assert (outage.status_code, SECRETS.search(outage.text)) == (503, None)

    first = winner.deal(won, 1)
    audit = ok(api.admin.get(f"{first.path}/audit"))
    disputed = ok(api.admin.post("/v1/disputes", {"session": first.id, "turn": 1, "reason": "Hm."}))
    ok(api.admin.post(f"/v1/disputes/{disputed['id']}/decision", {"answer": "NO", "reason": "No."}))
    known = {
        "board_id": "cup",
        "edition_id": "1.0",
        "agent_id": winner.agent["id"],
        "oracle_id": won["oracle"],
        "dispute_id": disputed["id"],
        "sha256": audit["turns"][0]["excerpts"][0]["snapshot"],
        "name": "Nobody Atall",
    }
    places = [
        known | {"run_id": run["id"], "session_id": game.id}
        for run, game in [(won, first), (given_up, lost), (under_way, stuck)]
    ]
    # The winner is left out only because its own conversation holds its own right guesses.
    for visitor in (api, api.register("stranger"), quitter, player):
        for values in places:
            for route, response in walk(visitor, values):
                assert not SECRETS.search(f"{response.headers} {response.text}"), route
    assert "oracle" not in ok(api.get(f"/v1/runs/{won['id']}"))["costs_usd"]

    # Trying a secret name tells nothing that trying a wrong one doesn't.
    by_name = {f"{method} {path}" for method, path, extra in REQUESTS if "{name" in path + extra}
    tries = [dict(walk(quitter, places[1] | {"name": name})) for name in ("Nobody Atall", NAMES[0])]
    for route in by_name:
        wrong, right = (
            re.sub(r"(Nobody|Zorblax)( |%20|\+)\w+", "", each[route].text) for each in tries
        )
        assert wrong == right, route

    assert not SECRETS.search(api.admin.get("/metrics").text + api.admin.get("/v1/spending").text)
    ours = [r for r in caplog.records if not r.name.startswith("http")]  # less this test's client
    assert not SECRETS.search("".join(map(JsonFormatter().format, ours)))

    ok(api.admin.post("/v1/boards/cup/close"))
    shown = {route for route, response in walk(api, places[0]) if SECRETS.search(response.text)}
    assert shown >= {"GET /v1/sessions/{session_id}/audit", "GET /runs/{run_id}", "GET /v1/compare"}
    assert shown >= {"GET /v1/runs/{run_id}/report", "GET /v1/boards/{board_id}/turns"}
