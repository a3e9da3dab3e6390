"""Attacks that would name a hidden round's subject, by what it shares with other rounds."""

import json
import secrets
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from retrieval.encoder import Encoder
from tests import fake_chat
from tests.referee import ok, refusal, wait_until
from tests.wikimedia import entry

NAMES = ["Kettle", "Teapot", "Ladle"]
ODD = "Is it heavier than a banjo?"
SHAPES = {"drawn": {"draw": 3}, "sealed": {"sealed": True}}


def make_board(api, shape, *agents, **more):
    board = {"id": "cup", "subjects": [entry(name) for name in NAMES], **SHAPES[shape], **more}
    ok(api.admin.post("/v1/boards", board))
    ok(api.admin.post("/v1/boards/cup/invites", {"agent_ids": [a.agent["id"] for a in agents]}))


def ask_everywhere(agent, question=ODD, board="cup"):
    run = agent.start_run(board)
    rounds = [agent.deal(run, index + 1) for index in range(run["rounds"])]
    return run, rounds, [each.ask(question)["reply"] for each in rounds]


def give_up(agent, run):
    ok(agent.post(f"/v1/runs/{run['id']}/resign"))


def test_a_spare_run_finds_no_mark_that_a_hidden_round_left(api, agent, chat):
    spare = api.register("spare")
    make_board(api, "drawn", agent)
    agent.deal(agent.start_run("cup"), 1).ask(ODD)
    calls_a_ruling = len(chat.requests)

    run, rounds, _ = ask_everywhere(spare)
    give_up(spare, run)
    assert [each.audit()["turns"][0]["reused"] for each in rounds] == [False] * 3
    assert len(chat.requests) == 4 * calls_a_ruling > 0


@pytest.mark.parametrize("shape", SHAPES)
def test_marks_left_in_practice_speed_up_no_hidden_round(shape, serve, chat, tmp_path):
    (catalog := tmp_path / "own.json").write_text(json.dumps([entry(name) for name in NAMES]))
    api = serve(subjects=catalog)
    make_board(api, shape, agent := api.register())
    agent.practise("Kettle", spelling=False).ask(ODD)
    calls_a_ruling = len(chat.requests)
    ask_everywhere(agent)
    assert len(chat.requests) == 4 * calls_a_ruling > 0


def test_a_drawn_round_repeats_its_own_answer(api, agent, chat):
    make_board(api, "drawn", agent)
    game = agent.deal(agent.start_run("cup"), 1)
    game.ask(ODD)
    chat.respond = fake_chat.referee("NO")
    assert game.ask(ODD)["reply"] == "YES"


def test_a_sealed_boards_stored_ruling_comes_no_sooner_than_it_first_did(api, agent, chat):
    make_board(api, "sealed", agent, rival := api.register("rival"), subjects=[entry("Kettle")])
    chat.respond = fake_chat.referee(delay=0.3)  # for each of two roles
    ask_everywhere(agent)
    chat.respond = fake_chat.referee("NO")
    game, started = rival.deal(rival.start_run("cup"), 1), time.monotonic()
    assert game.ask(ODD)["reply"] == "YES"
    assert time.monotonic() - started >= 0.6


def test_nor_does_one_that_was_already_under_way(api, agent, chat):
    make_board(api, "sealed", agent, rival := api.register("rival"), subjects=[entry("Kettle")])
    first, second = (each.deal(each.start_run("cup"), 1) for each in (agent, rival))
    chat.respond = fake_chat.referee(delay=0.4)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(first.ask, ODD)
        wait_until(lambda: len(chat.requests) == 2)
        started = time.monotonic()
        second.ask(ODD)
    assert time.monotonic() - started >= 0.8
    assert len(chat.requests) == 2


def test_a_spent_budget_refuses_a_sealed_boards_stored_and_fresh_moves_alike(serve, chat):
    api = serve(budget_usd=1)
    agents = [api.register(name) for name in ("first", "second", "third")]
    make_board(api, "sealed", *agents, subjects=[entry("Kettle")])
    chat.respond = fake_chat.referee(cost=1)
    ask_everywhere(agents[0])
    for agent, question in zip(agents[1:], (ODD, "Is it new?"), strict=True):
        refused = agent.deal(agent.start_run("cup"), 1).send(fake_chat.ask(question))
        assert refusal(refused) == (503, "budget_exhausted")


@pytest.mark.parametrize("shape", SHAPES)
def test_practice_finds_no_page_that_a_board_fetched(shape, serve, wikimedia, clock, tmp_path):
    (catalog := tmp_path / "own.json").write_text(json.dumps([entry(name) for name in NAMES]))
    api = serve(subjects=catalog, **wikimedia.settings())
    make_board(api, shape, agent := api.register())
    wait_until(lambda: clock.advance(seconds=5) or api.evidence("cup")["pages"] == "gathered")
    gathered = len(wikimedia.requests)
    ask_everywhere(agent)
    assert len(wikimedia.requests) == gathered

    for name in NAMES:
        clock.advance(minutes=2)
        asked_at, game = clock.now, agent.practise(name)
        game.ask(ODD)
        game.resign()
        (fetched,) = {
            e["fetched_at"] for e in game.audit()["turns"][0]["uncited"] if e["fetched_at"]
        }
        assert fetched >= asked_at.isoformat()
    assert wikimedia.articles_read == NAMES * 2


def test_a_hidden_round_finds_nothing_warm_in_memory(serve, monkeypatch, tmp_path):
    name = f"Samovar{secrets.token_hex(4)}"  # the caches outlast a test
    encoded, encode = [], Encoder._vector
    monkeypatch.setattr(Encoder, "_vector", lambda *call: encoded.append(call[1]) or encode(*call))
    (catalog := tmp_path / "own.json").write_text(json.dumps([entry(name)]))
    api = serve(subjects=catalog)
    agent, spare = api.register(), api.register("spare")
    make_board(api, "drawn", agent, subjects=[entry(name)], draw=1)

    def readings():
        return encoded.count(f"{name} is in its dossier.")

    agent.practise(name).ask()
    spare.practise(name).ask(ODD)
    assert readings() == 1
    _, (game,), _ = ask_everywhere(agent)
    game.ask("Is it read once a round?")
    assert readings() == 2
    ask_everywhere(spare)
    assert readings() == 3


def test_a_correction_of_a_hidden_round_shows_nowhere_else_until_its_reveal(api, agent, chat):
    make_board(api, "drawn", agent, subjects=[entry("Kettle")], draw=1)
    run, (game,), _ = ask_everywhere(agent)
    disputed = ok(agent.post("/v1/disputes", {"session": game.id, "turn": 1, "reason": "No."}))
    ok(api.admin.post(f"/v1/disputes/{disputed['id']}/decision", {"answer": "NO", "reason": "So."}))
    assert game.ask(ODD)["reply"] == "NO"

    spare = api.register("spare")
    spare_run, (spare_game,), replies = ask_everywhere(spare)
    give_up(spare, spare_run)
    assert (replies, spare_game.audit()["flags"]) == (["YES"], [])

    give_up(agent, run)
    assert spare_game.audit()["flags"] == ["superseded"]
    calls = len(chat.requests)
    assert ask_everywhere(spare)[2] == ["NO"]
    assert len(chat.requests) > calls  # so it comes no sooner than any other answer
