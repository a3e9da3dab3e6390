"""No acknowledged turn is lost, changed or doubled, and service resumes unaided."""

import itertools
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from app.game.verify import verify
from tests import fake_chat
from tests.fake_chat import ask
from tests.processes import Server, environment
from tests.referee import Round, ok, refusal, wait_until


def finish_and_verify(game, turns):
    game.resign()
    audit = game.audit(include="snapshots")
    verify(audit, [turn["receipt"] for turn in turns])
    assert len(audit["turns"]) == len(turns)


def test_kill_9_during_play(start, chat):
    server = start()
    agent = server.ready().register()
    chat.respond = fake_chat.referee(delay=0.05)
    games = {agent.practise(): [] for _ in range(8)}

    def question(game):
        return f"Is it thing {game.next_turn} of {game.id[-1]}?"

    def play(game):
        with suppress(httpx.TransportError):
            while game.next_turn < 45:
                games[game].append(game.ask(question(game)))

    with ThreadPoolExecutor(8) as pool:
        playing = [pool.submit(play, game) for game in games]
        wait_until(lambda: all(len(turns) > 3 for turns in games.values()) and chat.in_flight)
        server.kill()
        for each in playing:
            each.result()

    restarted = start().ready()
    for game, turns in games.items():
        game.player = agent.at(restarted)
        finish_and_verify(game, [*turns, game.ask(question(game))])


def test_two_replicas_start_at_once_and_race_for_a_deal_a_turn_and_a_ruling(start, chat):
    replicas = [server.ready() for server in [start(), start()]]
    agent = replicas[0].register()
    both = [agent.at(replica) for replica in replicas]

    with ThreadPoolExecutor(2) as pool:
        started = list(pool.map(lambda a: a.post("/v1/runs", {"board": "1.0"}), both))
        assert sorted(response.status_code for response in started) == [201, 409]
        path = f"/v1/runs/{ok(agent.get('/v1/runs'))['items'][0]['id']}/sessions"
        for index in range(1, 11):
            dealt = list(pool.map(lambda a, index=index: a.post(path, index=index), both))
            assert sorted(response.status_code for response in dealt) == [200, 201]
            assert dealt[0].json() == dealt[1].json()

        def race(games, question):
            """Each replica's model call is in flight at once, and they would answer differently."""
            release, answers = threading.Event(), itertools.cycle(["YES", "UNKNOWN"])
            chat.respond = lambda request: fake_chat.says(
                next(answers) if request.role == "oracle" else "YES", [1], hold=release
            )
            turns = [pool.submit(game.ask, question, turn=1) for game in games]
            wait_until(lambda: chat.in_flight == 2)
            release.set()
            return [turn.result() for turn in turns]

        session = agent.practise().opened
        first, second = race([Round(each, session) for each in both], "Is it red?")
        assert first == second
        finish_and_verify(Round(agent, session), [first])

        first, second = race([each.practise() for each in both], "Is it blue?")
        assert first["reply"] == second["reply"]

        session = agent.practise().opened
        sent = pool.map(lambda a, raw: Round(a, session).send(raw), both, [b"one", b"other"])
        assert sorted(response.status_code for response in sent) == [200, 409]


def test_the_database_restarts(postgres, tmp_path, chat):
    with Server(environment(tmp_path, chat, postgres.new_database())) as server:
        api = server.ready()
        game, release = api.register().practise(), threading.Event()
        turns = [game.ask("Is it red?")]
        chat.respond = fake_chat.referee(hold=release)
        with ThreadPoolExecutor() as pool:
            caught = pool.submit(game.send, ask("Is it blue?"))
            wait_until(lambda: chat.in_flight)
            postgres.stop()
            try:
                release.set()
                assert refusal(caught.result()) == (503, "database_unavailable")
                assert refusal(api.get("/healthz")) == (503, "database_unavailable")
            finally:
                postgres.start()
        turns.append(game.ask("Is it blue?"))

        postgres.stop()
        postgres.start()  # unnoticed, so the pool holds dead connections
        finish_and_verify(game, [*turns, game.ask("Is it green?")])


def test_the_model_is_slow_then_down_then_out_of_credit(start, chat):
    server = start(Q20_LLM_TIMEOUT_SECONDS="1")
    game = server.ready().register().practise()
    hang_up = fake_chat.Reply(wire=b"")
    for fault in (
        fake_chat.Reply(drip=True),
        hang_up,
        fake_chat.outage(),
        fake_chat.out_of_credit(),
    ):
        chat.respond = fault
        assert refusal(game.send(ask("Is it red?"))) == (503, "model_unavailable")
    chat.respond = fake_chat.referee()
    finish_and_verify(game, [game.ask("Is it red?")])
    assert "the model is unavailable" in server.output
    assert "Mario" not in server.output


def test_a_source_hangs(start, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/kettle"
        entry = {"name": "Kettle", "category": "thing", "description": "A pot."}
        catalog = tmp_path / "catalog.json"
        catalog.write_text(json.dumps([entry | {"reference_url": url}]))
        server = start(Q20_SUBJECTS=catalog, Q20_SOURCES="reference", Q20_FETCH_ALLOW="127.0.0.1")
        game = server.ready().register().practise("Kettle")
        finish_and_verify(game, [game.ask("Is it a pot?"), game.ask("Is it red?")])
    assert [turn["unreachable"] for turn in game.audit()["turns"]] == [["reference"]] * 2
    assert "kettle" not in server.output.lower()


@pytest.mark.parametrize("client_waits", [True, False])
def test_sigterm_lets_a_turn_in_flight_finish(start, chat, client_waits):
    server, release = start(), threading.Event()
    api = server.ready()
    game = api.register().practise()
    chat.respond = fake_chat.referee(hold=release)

    def refuses_connections():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", api.http.base_url.port))

    with ThreadPoolExecutor() as pool:
        options = {"json": ask("Is it red?"), "timeout": 60 if client_waits else 1}
        sent = pool.submit(game.player.request, "POST", f"{game.path}/actions", **options)
        wait_until(lambda: chat.in_flight and (client_waits or sent.done()))
        server.process.terminate()
        wait_until(refuses_connections)
        release.set()
        assert not client_waits or ok(sent.result())["reply"] == "YES"
    server.process.wait(60)
    game.player = game.player.at(start().ready())
    assert game.read()["counted"] == 1
