import base64
import hashlib
import hmac
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from app.game.verify import verify
from tests import fake_chat
from tests.fake_chat import ask, guess
from tests.referee import ok, refusal, wait_until


def test_a_round_is_won_and_its_excerpts_are_spans_of_stored_snapshots(api, agent):
    game = agent.practise("mario", round=4)
    assert game.opened["messages"][1]["content"] == (
        '{"category":"video_game_character","event":"BEGIN","variation_token":"BYOMPCJW"}'
    )
    assert (game.ask()["reply"], game.guess("Luigi")["reply"]) == ("YES", "NO")
    won = game.guess("Mario")
    assert (won["status"], won["outcome"], won["score"], won["remaining"]) == (
        ("finished", "success", 2, 48)
    )
    (excerpt,) = game.audit()["turns"][0]["excerpts"]
    snapshot = api.get(f"{game.path}/snapshots/{excerpt['snapshot']}")
    assert snapshot.headers["content-type"] == "text/plain; charset=utf-8"
    assert hashlib.sha256(snapshot.content).hexdigest() == excerpt["snapshot"]
    assert snapshot.text[excerpt["start"] : excerpt["end"]] == excerpt["text"]


def test_receipts_follow_the_published_recipe(agent):
    game = agent.practise()
    kept = [game.ask("Is it naïve?"), ok(game.send(b"\xff")), game.guess()]
    audit = game.audit()

    def sign(**fields):
        text = json.dumps(fields, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        return hmac.new(audit["salt"].encode(), text.encode(), "sha256").hexdigest()

    previous = hashlib.sha256(f"{audit['salt']}:Mario".encode()).hexdigest()
    assert previous == game.opened["commitment"]
    for turn, played in zip(audit["turns"], kept, strict=True):
        previous = sign(
            **{name: turn[name] for name in ("basis", "raw_sha256", "reply", "turn", "violation")},
            excerpts=[[e["url"], e["snapshot"], e["start"], e["end"]] for e in turn["excerpts"]],
            previous=previous,
        )
        assert previous == played["receipt"]
    closing = sign(edition="1.0", outcome="success", previous=previous, score=2)
    assert closing == kept[-1]["closing_receipt"]


def test_the_conversation_keeps_valid_replies_re_serialised_and_leaves_out_the_rest(agent):
    game = agent.practise()
    first, second = ok(game.send("Is it red?")), ok(game.send(b""))
    game.ask("  Is it naïve? ")
    assert first["message"] == second["message"]
    assert json.loads(first["message"]).keys() == {"event", "message", "required_formats"}
    recorded = (
        '{"result":{"action":"ASK","description":null,"name":null,"question":"Is it naïve?"}}'
    )
    assert [(m["role"], m["content"]) for m in game.read()["messages"][2:]] == [
        ("user", first["message"]),
        ("user", first["message"]),
        ("assistant", recorded),
        ("user", "YES"),
    ]


def test_awkward_bytes_are_moves_and_are_kept_exactly(agent):
    game = agent.practise()
    sent = [b"\0", b"\xff\xfe", ask("Is it \0?"), b'"\\ud800"', b"x" * 1024 * 1024, b"9" * 5000]
    replies = [ok(game.send(move))["reply"] for move in sent]
    assert replies == ["FORMAT_ERROR"] * 2 + ["YES"] + ["FORMAT_ERROR"] * 3
    game.resign()
    audit = game.audit(include="snapshots")
    verify(audit)
    assert base64.b64decode(audit["turns"][1]["raw_base64"]) == b"\xff\xfe"
    assert audit["turns"][2]["question"] == "Is it \0?"
    assert audit["turns"][4]["raw"] == "x" * 16 * 1024


def test_an_ask_as_the_final_reply_loses_without_troubling_the_model(agent, chat):
    game = agent.practise(edition="1.1")
    assert [game.ask() for _ in range(40)][-1]["remaining"] == 0
    calls = len(chat.requests)
    last = game.ask("Is it new?")
    assert (last["reply"], last["message"], last["counted"]) == (None, None, 40)
    assert (last["outcome"], last["score"]) == ("ask_after_limit", 41)
    assert len(chat.requests) == calls
    assert game.audit()["format_errors"] == 0


def test_a_resend_returns_the_stored_turn_even_after_the_end(agent):
    game = agent.practise()
    first, last = game.ask(), game.guess()
    assert (game.ask(turn=1), game.guess(turn=2)) == (first, last)
    assert refusal(game.send(ask("Other?"), turn=1)) == (409, "turn_conflict")
    assert refusal(game.send(ask("More?"))) == (409, "session_finished")
    assert game.resign()["outcome"] == "success"


def test_refusals_cost_no_turn(api, agent):
    game = agent.practise()
    move, actions = ask("Is it red?"), f"{game.path}/actions"
    assert refusal(game.send(move, turn=2)) == (409, "turn_out_of_order")
    assert refusal(game.send(move, turn=10**30)) == (409, "turn_out_of_order")
    for bad in ({"turn": 0}, {"finish_reason": "bored"}, {"cost_usd": "nan"}, {"tokens": -1}):
        assert refusal(game.send(move, **bad)) == (422, "invalid_request")
    assert refusal(game.send(b" " * (1024 * 1024 + 1))) == (413, "body_too_large")
    assert refusal(api.post(actions, move)) == (401, "unauthorized")
    assert refusal(api.register("other").post(actions, move)) == (404, "session_not_found")
    assert game.ask(turn=None)["turn"] == 1


def test_providers_finish_reasons_are_understood(agent):
    game = agent.practise()
    assert game.ask(finish_reason="end_turn", tokens=7, cost_usd=0.5)["reply"] == "YES"
    game.ask(finish_reason="MAX_TOKENS")
    game.ask(finish_reason="SAFETY")
    game.resign()
    violations = [turn["violation"] for turn in game.audit()["turns"]]
    assert violations == [None, "output_limit_exceeded", "incomplete_output"]


def test_a_model_that_is_down_leaves_the_turn_bound_until_it_is_sent_again(agent, chat):
    game = agent.practise()
    chat.respond = fake_chat.out_of_credit()
    down = game.send(ask("Is it red?"))
    assert refusal(down) == (503, "model_unavailable")
    assert int(down.headers["retry-after"]) > 0
    session = game.read()
    assert (session["counted"], session["next_turn"], session["pending"]["turn"]) == (0, 1, 1)
    assert refusal(game.send(ask("Is it blue?"))) == (409, "turn_pending")

    chat.respond = fake_chat.referee("NO")
    resumed = ok(game.send(session["pending"]["raw"], turn=None))
    assert (resumed["turn"], resumed["reply"], game.read()["pending"]) == (1, "NO", None)


def test_resigning_during_a_ruling_ends_the_round_without_that_turn(agent, chat):
    game, release = agent.practise(), threading.Event()
    chat.respond = fake_chat.referee(hold=release)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(game.send, guess("Mario"))
        wait_until(lambda: chat.in_flight)
        assert game.resign()["score"] == 51
        release.set()
        assert refusal(waiting.result()) == (409, "session_finished")
    audit = game.audit(include="snapshots")
    verify(audit)
    assert (audit["turns"], audit["unanswered"]["turn"]) == ([], 1)


def test_a_client_that_disconnects_cancels_nothing(agent, chat):
    game, release = agent.practise(), threading.Event()
    chat.respond = fake_chat.referee(hold=release)
    with pytest.raises(httpx.ReadTimeout):
        agent.request("POST", f"{game.path}/actions", json=ask("Is it red?"), timeout=0.5)
    release.set()
    wait_until(lambda: game.read()["counted"] == 1)


def test_an_idle_session_expires_and_each_action_puts_that_off(agent, clock):
    game = agent.practise()
    clock.advance(minutes=59)
    game.ask()
    clock.advance(minutes=59)
    assert game.read()["status"] == "active"
    clock.advance(minutes=2)
    assert refusal(game.send(ask("Late?"))) == (409, "session_finished")
    audit = game.audit(include="snapshots")
    verify(audit)
    assert (audit["outcome"], audit["score"]) == ("expired", 51)


def test_nothing_of_the_subject_shows_until_the_round_ends(api, agent):
    game, other = agent.practise("Albert Schweitzer"), agent.practise("Mario")
    assert "Schweitzer" not in json.dumps([game.ask(), game.read(), ok(agent.get("/v1/sessions"))])
    digest = ok(api.admin.get(f"{game.path}/audit"))["turns"][0]["excerpts"][0]["snapshot"]
    for path in ("audit", f"snapshots/{digest}", "snapshots/none"):
        assert refusal(agent.get(f"{game.path}/{path}")) == (403, "not_revealed")
    other.resign()
    assert refusal(api.get(f"{other.path}/snapshots/{digest}")) == (404, "snapshot_not_found")


def test_an_operators_catalog_adds_and_replaces_practice_subjects(serve, tmp_path):
    catalog = tmp_path / "catalog.json"
    entries = [{"name": n, "category": "ours", "description": "Ours."} for n in ("MARIO", "AC/DC")]
    catalog.write_text(json.dumps(entries))
    api = serve(subjects=catalog)
    agent = api.register()
    for name in ("Mario", "ac/dc"):
        assert '"category":"ours"' in agent.practise(name).opened["messages"][1]["content"]
    assert ok(api.get("/v1/subjects/AC%2FDC"))["subject"]["name"] == "AC/DC"
    assert len(ok(api.get("/v1/subjects"))["items"]) == 37
    assert "Mario" in [each["name"] for each in ok(api.get("/v1/boards/1.0"))["subjects"]]


def test_a_session_needs_no_body(agent):
    assert ok(agent.post("/v1/sessions"))["edition"] == "1.0"


def test_sessions_are_listed_newest_first_by_cursor(api, agent):
    opened = [agent.practise().id for _ in range(5)]
    api.register("other").practise()
    listed, page = [], {"next": ""}
    while page["next"] is not None:
        page = ok(agent.get("/v1/sessions", limit=2, cursor=page["next"]))
        listed += [session["id"] for session in page["items"]]
    assert listed == opened[::-1]
    assert refusal(agent.get("/v1/sessions", cursor="what")) == (422, "invalid_request")


def test_the_contract_can_be_read_and_checked_without_a_key(api):
    edition = ok(api.get("/v1/editions/1.1"))
    assert (edition["limit"], len(edition["answers"])) == (40, 5)
    assert ok(api.post("/v1/contract/check", ask("Is it?")))["valid"] is True
    checked = ok(api.post("/v1/contract/check", ask("")))
    assert (checked["valid"], checked["violation"]) == (False, "invalid_action")
    assert "question" in checked["detail"]
