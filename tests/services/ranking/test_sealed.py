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


# Every route, as a request that tries to get at the board. A new route must be added here.
ROUTES = """
GET /
GET /boards
GET /boards/{board_id} ?a=winner&b=quitter
GET /boards/{board_id}/runs
GET /runs/{run_id}
GET /oracles/{oracle_id}
GET /play
GET /sessions/{session_id}
GET /sessions/{session_id}/snapshots/{sha256}
GET /subjects
GET /subjects/{name:path}
GET /disputes
GET /disputes/{dispute_id}
GET /docs
GET /openapi.json
GET /llms.txt
GET /robots.txt
GET /favicon.ico
GET /static/{name}
GET /healthz
GET /metrics
GET /v1/spending
GET /v1/agents
GET /v1/agents/me
GET /v1/editions
GET /v1/editions/{edition_id}
GET /v1/pools
GET /v1/subjects
GET /v1/subjects/{name:path}
GET /v1/rulings ?subject={name}
GET /v1/sessions
GET /v1/sessions/{session_id}
GET /v1/sessions/{session_id}/audit ?include=snapshots
GET /v1/sessions/{session_id}/snapshots/{sha256}
GET /v1/runs
GET /v1/runs/{run_id}
GET /v1/runs/{run_id}/export ?include=snapshots
GET /v1/runs/{run_id}/report
GET /v1/boards/{board_id}/turns
GET /v1/boards/{board_id}/turns ?format=csv
GET /v1/boards
GET /v1/boards/{board_id}
GET /v1/boards/{board_id}/runs
GET /v1/leaderboard ?board=cup
GET /v1/leaderboard ?board=cup&format=csv
GET /v1/compare ?board=cup&a=winner&b=quitter
GET /v1/oracles/{oracle_id}
GET /v1/disputes
GET /v1/disputes/{dispute_id}
POST /mcp {"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read_audit","arguments":{"session_id":"{session_id}"}}}
POST /mcp {"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read_leaderboard","arguments":{"board":"cup"}}}
POST /mcp {"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"start_round","arguments":{"subject":"{name}"}}}
POST /v1/contract/check {}
POST /v1/agents {"name":"winner"}
PATCH /v1/agents/me {}
PATCH /v1/agents/{agent_id} {}
POST /v1/agents/{agent_id}/key
POST /v1/agents/{agent_id}/runs {"board":"cup"}
POST /v1/sessions {"subject":"{name}"}
POST /v1/sessions/{session_id}/actions ?turn=1
POST /v1/sessions/{session_id}/resign
POST /v1/sessions/{session_id}/withhold {"reason":null}
POST /v1/snapshots/{sha256}/withhold {"reason":null}
POST /v1/disputes {"session":"{session_id}","turn":1,"reason":"Why?"}
POST /v1/disputes/{dispute_id}/decision {"reason":"Because."}
POST /v1/runs {"board":"cup"}
POST /v1/runs/{run_id}/sessions ?index=1
POST /v1/runs/{run_id}/resign
POST /v1/runs/{run_id}/extend
POST /v1/runs/{run_id}/void {"reason":"Because."}
POST /v1/boards {"id":"cup","subjects":[{}]}
POST /v1/boards/{board_id}/invites {"agent_id":"{agent_id}"}
DELETE /v1/boards/{board_id}/invites/{agent_id}
GET /v1/boards/{board_id}/contest
PATCH /v1/boards/{board_id} {}
POST /v1/boards/{board_id}/adopt-oracle {"reason":"Because."}
POST /v1/boards/{board_id}/close
"""  # noqa: E501
REQUESTS = [[*line.split(" ", 2), ""][:3] for line in ROUTES.strip().splitlines()]


def test_the_walk_leaves_out_no_route(api):
    served = {
        (method, route.path)
        for route in iter_route_contexts(api.app.routes)
        for method in route.methods or ["a mount"]
        if method != "HEAD"
    }
    assert served == {(method, path) for method, path, _ in REQUESTS}


def walk(visitor, values):
    """All that each route says to this visitor."""
    for method, path, extra in REQUESTS:

        def fill(text):
            return re.sub(r"\{(\w+)(:path)?\}", lambda name: values[name[1]], text)

        query, body = (extra, "") if extra.startswith("?") else ("", extra)
        headers = {"Accept": "application/json", "Content-Type": "application/json"}
        response = visitor.request(method, fill(path + query), headers, content=fill(body))
        assert response.status_code < 500, path
        assert path != "/mcp" or response.status_code == 200
        yield f"{method} {path}", response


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
            re.sub(r"(Nobody|Zorblax)( |%20)\w+", "", each[route].text) for each in tries
        )
        assert wrong == right, route

    assert not SECRETS.search(api.admin.get("/metrics").text + api.admin.get("/v1/spending").text)
    ours = [r for r in caplog.records if not r.name.startswith("http")]  # less this test's client
    assert not SECRETS.search("".join(map(JsonFormatter().format, ours)))

    ok(api.admin.post("/v1/boards/cup/close"))
    shown = {route for route, response in walk(api, places[0]) if SECRETS.search(response.text)}
    assert shown >= {"GET /v1/sessions/{session_id}/audit", "GET /runs/{run_id}", "GET /v1/compare"}
    assert shown >= {"GET /v1/runs/{run_id}/report", "GET /v1/boards/{board_id}/turns"}
