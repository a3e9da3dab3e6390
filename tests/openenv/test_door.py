"""The protocol, spoken directly. `scripts/check-client` plays with OpenEnv's own client."""

import json
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from app.services.limits import RATES, Rate
from q20_client import Env
from subjects.pools import pool_named
from tests import fake_chat
from tests.fake_chat import ask
from tests.referee import ok, wait_until

NAME = pool_named("world").deal(3, "train").name


class Socket:
    def __init__(self, wire):
        self.wire = wire

    def send(self, kind, **data):
        self.wire.send(json.dumps({"type": kind, "data": data}))
        return self.receive()

    def receive(self):
        return json.loads(self.wire.recv(timeout=60))

    def reset(self, **data):
        return observed(self.send("reset", **data))

    def step(self, reply, **data):
        return observed(self.send("step", reply=reply, **data))


def observed(message):
    assert message["type"] == "observation", message
    return message["data"]


def code(message):
    assert message["type"] == "error", message
    return message["data"]["code"]


@pytest.fixture
def dial():
    with ExitStack() as sockets:

        def open_socket(api, key=None, **headers):
            if key:
                headers["Authorization"] = f"Bearer {key}"
            url = f"ws{api.url.removeprefix('http')}/openenv/ws"
            wire = connect(url, additional_headers=headers, proxy=None)
            return Socket(sockets.enter_context(wire))

        yield open_socket


def agents(api):
    return ok(api.admin.get("/v1/agents"))["items"]


def test_a_round_is_played_in_text_and_tells_the_model_nothing_early(api, dial):
    socket = dial(api)

    start, asked = socket.reset(seed=3), socket.step("Is it big?")
    won = socket.step(f"GUESS: {NAME}")

    assert start["observation"].keys() == {"instructions", "message", "remaining"}
    assert asked["observation"] == {"message": "YES", "remaining": 39}
    assert NAME not in json.dumps([start, asked])
    assert [(each["reward"], each["done"]) for each in (start, asked, won)] == [
        (None, False),
        (0, False),
        (pytest.approx(40 / 41), True),
    ]
    assert won["observation"]["subject"] == NAME
    assert ok(api.get(won["metadata"]["audit"]))["outcome"] == "success"
    assert code(socket.send("step", reply="Is it big?")) == "no_round"


@pytest.mark.parametrize("replies", ["text", "json"])
def test_the_door_and_env_show_the_same_round(api, dial, replies):
    style = {"replies": replies, "verbatim": True, "max_turns": 3}
    socket = dial(api)
    socket.reset(seed=3, **style)
    with Env(url=api.url, **style) as env:
        env.reset(seed=3)
        for reply in (" Is it big?", "", json.dumps(ask("Is it red?"))):
            messages, reward, _, truncated, info = env.step(reply)
            last = socket.step(reply)

    own = {name: last["metadata"][name] for name in ("session", "audit")}
    assert last["metadata"] == info | own | {"truncated": truncated}
    assert (last["reward"], last["done"], truncated) == (reward, True, True)
    state = {"episode_id": own["session"], "step_count": 3, "messages": messages}
    assert socket.send("state") == {"type": "state", "data": state}


def test_verifiers_can_fill_the_action_with_whatever_a_model_writes(api, dial):
    schema = ok(api.get("/openenv/schema"))["action"]
    assert schema["required"] == list(schema["properties"]) == ["reply"]
    assert schema["title"] != "Action"
    socket = dial(api)
    socket.reset(subject="Mario", reward="strict", max_turns=4)

    actions = [ask("Is it big?"), {"reply": 42}, {"question": "Is it big?"}, {}]
    steps = [observed(socket.send("step", **action)) for action in actions]

    assert [each["metadata"]["reply"] for each in steps] == ["YES", *["FORMAT_ERROR"] * 3]
    assert steps[-1]["reward"] == -3 / 8


def test_a_bad_message_gets_an_error_and_costs_neither_turn_nor_round(api, dial):
    socket = dial(api)
    socket.reset()

    for text in ("{", b"\xff", "[]", '{"type": "dance"}', '{"type": "step", "data": 1}'):
        socket.wire.send(text)
        assert code(socket.receive()) == "invalid_request"
    for options in ({"sead": 3}, {"max_turns": 0}, {"replies": "xml"}, {"subject": "a\0"}):
        assert code(socket.send("reset", **options)) == "invalid_request"
    assert code(socket.send("step", reply="Is it?", finish_reason="bored")) == "invalid_request"

    assert socket.step("Is it", finish_reason="length")["metadata"]["counted"] == 1


def test_a_short_outage_is_waited_out_and_a_long_one_is_no_reward(api, dial, chat):
    socket = dial(api)
    socket.reset()
    chat.script(*[fake_chat.outage(1)] * 3)
    assert socket.step("Is it big?")["metadata"]["counted"] == 1

    chat.respond = fake_chat.outage(600)
    assert code(socket.send("step", reply="Is it red?")) == "model_unavailable"


@pytest.mark.parametrize("leaving", ["reset", "close", "drop"])
def test_a_round_that_is_left_is_resigned(api, dial, leaving):
    socket = dial(api)
    audit = f"/v1/sessions/{socket.reset()['metadata']['session']}/audit"

    if leaving == "drop":
        socket.wire.socket.shutdown(2)
    else:
        socket.wire.send(json.dumps({"type": leaving}))

    wait_until(lambda: api.get(audit).is_success)
    assert ok(api.get(audit))["outcome"] == "resigned"


def test_a_key_plays_as_its_agent_and_a_wrong_one_as_nobody(api, agent, dial):
    session = dial(api, agent.key).reset()["metadata"]["session"]
    stranger = dial(api, "wrong")

    assert ok(agent.get(f"/v1/sessions/{session}"))["status"] == "active"
    assert code(stranger.receive()) == "unauthorized"
    with pytest.raises(ConnectionClosed):
        stranger.receive()
    assert len(agents(api)) == 1


def test_without_a_key_each_address_is_one_guest_who_can_be_banned(serve, dial):
    api = serve(trusted_proxies=["127.0.0.1"])
    first, second = (dial(api) for _ in range(2))
    first.reset(), second.reset()
    (guest,) = agents(api)
    neighbour = dial(api, **{"X-Forwarded-For": "192.0.2.7"})
    neighbour.reset()

    ok(api.admin.request("PATCH", f"/v1/agents/{guest['id']}", json={"banned": True}))

    assert code(first.send("step", reply="Is it big?")) == code(dial(api).receive()) == "banned"
    assert neighbour.step("Is it big?")["observation"]["message"] == "YES"


def test_a_page_of_another_site_cannot_play_as_a_guest_on_this_machine(api, dial):
    with pytest.raises(InvalidStatus, match="403"):
        dial(api, Origin="https://example.org")

    assert agents(api) == []


def test_a_category_that_the_guesser_is_not_told_stays_hidden(api, dial):
    start = dial(api).reset(pool="deep", seed=3)

    assert start["metadata"]["category"] == "anything"
    assert start["observation"]["message"].startswith("Category: anything.")


def test_closed_registration_lets_no_guest_in(serve, dial):
    api = serve(registration="closed")

    assert code(dial(api).receive()) == "unauthorized"
    assert agents(api) == []
    assert not dial(api, api.admin.register().key).reset()["done"]


def test_guests_share_the_rate_of_their_address(serve, dial, monkeypatch):
    monkeypatch.setitem(RATES, "sessions", Rate(3600, by_address=2, by_agent=100))
    api = serve(rate_limits=True)

    dial(api).reset()
    api.register().practise()

    assert code(dial(api).send("reset")) == "rate_limited"
