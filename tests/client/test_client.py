import asyncio
import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from q20_client import (
    AsyncClient,
    Client,
    Misconfigured,
    Refused,
    RetryPolicy,
    Unavailable,
    alternating,
)
from q20_client.retries import retry_after
from tests import fake_chat
from tests.fake_chat import ask, guess
from tests.guesser.commands import NAMES, add_board
from tests.referee import ADMIN_KEY
from tests.relay import BAD_GATEWAY, HANG_UP, RATE_LIMITED

QUESTION = json.dumps(ask("Is it famous?"))


@pytest.fixture
def client(api):
    with Client(api.url) as client:
        client.register("tester")
        yield client


def play(client, session, *moves):
    for move in moves:
        if not session.outcome:
            reply = json.dumps(move) if isinstance(move, dict) else move
            session = session.after(reply, client.act(session, reply))
    return session


@pytest.mark.parametrize(
    "reply",
    [
        QUESTION,
        json.dumps(ask("  Is it naïve,\u2028or 😀?\n"), indent=2),
        json.dumps(guess("Luigi", ' "His" brother. '), ensure_ascii=False).encode(),
        json.dumps(guess("Mario")),
        f"```json\n{QUESTION}\n```",
        f"\ufeff{QUESTION}",
        "\ud800",
        b"\xff",
        None,
        pytest.param("x" * 2_000_000, id="huge"),
    ],
)
def test_the_session_after_a_reply_is_what_the_referee_holds(client, reply):
    session = play(client, client.open_session(subject="Mario"), reply)

    held = client.session(session.id)
    for name in ("messages", "next_turn", "counted", "remaining", "status", "outcome", "score"):
        assert getattr(session, name) == getattr(held, name)


def test_a_run_is_resumed_finished_ranked_and_explained(api, client):
    add_board(api)
    run = client.start_run("small")
    assert client.start_run("small").id == run.id
    with pytest.raises(Refused) as hidden:
        client.report(run.id)
    assert hidden.value.code == "not_revealed"

    with ThreadPoolExecutor(4) as threads:
        sessions = threads.map(lambda index: client.deal(run.id, index), range(1, run.rounds + 1))
        list(threads.map(lambda each: play(client, each, "oops", *map(guess, NAMES)), sessions))

    (row,) = client.leaderboard("small")
    assert (row.id, row.score) == (run.row, client.run(run.id).score) == (run.row, 1.5)
    report = client.report(run.id)
    assert (report.turns["format_error"], report.turns["wrong_guess"]) == (10, 5)


def test_a_hidden_turn_is_appealed_and_the_audit_opens_at_the_end(client):
    session = play(client, client.open_session(subject="Mario"), QUESTION)

    dispute = client.dispute(session.id, 1, "He is obscure.")

    assert client.read_dispute(dispute.id).status == "open"
    client.resign(session.id)
    audit = client.audit(session.id)
    assert (audit.subject.name, audit.turns[0].question) == ("Mario", "Is it famous?")


def test_a_list_is_read_to_its_last_page(client):
    world, _ = client.pools()

    assert len({subject.name for subject in client.subjects(world.id)}) == world.subjects > 200


@pytest.mark.anyio
async def test_the_async_form_takes_its_url_and_key_from_the_environment(agent, monkeypatch):
    monkeypatch.setenv("Q20_URL", f"{agent.url}/v1/")
    monkeypatch.setenv("Q20_AGENT_KEY", f"{agent.key}\n")

    async with AsyncClient() as client:
        assert (await client.me()).id == agent.agent["id"]


def test_an_async_client_outlives_its_loop_and_a_cancelled_call(agent, chat):
    client = AsyncClient(agent.url, agent.key, RetryPolicy(0))
    session = asyncio.run(client.open_session())
    release = threading.Event()
    chat.respond = fake_chat.referee(hold=release)

    async def after_a_timeout():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(client.act(session, QUESTION), 0.1)
        release.set()
        return await client.me(), await client.subjects("world")

    me, subjects = asyncio.run(after_a_timeout())

    assert me.name == "tester" and len(subjects) > 1000
    asyncio.run(client.close())


@pytest.mark.anyio
@pytest.mark.parametrize("proxied", [True, False])
async def test_a_proxy_is_used_for_any_referee_but_this_machines(api, relay, monkeypatch, proxied):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", relay.url)
    if proxied:  # as if our own server were far away
        monkeypatch.setattr("q20_common.http.host", lambda url: "far away")

    async with AsyncClient(api.url) as client:
        assert (await client.edition("1.0")).limit == 50

    assert bool(relay.seen) == proxied


@pytest.mark.anyio
async def test_the_blocking_form_works_inside_a_running_loop(client):
    assert client.me().name == "tester"


def test_any_route_can_be_requested(api, client):
    with Client(api.url, ADMIN_KEY) as admin:
        admin.request("PATCH", f"/v1/agents/{client.me().id}", {"banned": True})

    with pytest.raises(Refused) as refusal:
        client.open_session()
    assert refusal.value.code == "banned"


@pytest.mark.parametrize(("fault", "wait"), [(HANG_UP, 0), (BAD_GATEWAY, 0), (RATE_LIMITED, 1)])
def test_a_lost_answer_is_sent_for_again_and_plays_one_turn(agent, relay, fault, wait):
    with Client(relay.url, agent.key) as client:
        session = client.open_session()
        relay.faults, started = {"POST actions": [fault]}, time.monotonic()

        turn = client.act(session, QUESTION)

        assert time.monotonic() - started >= wait
        assert (turn.turn, client.session(session.id).counted) == (1, 1)
        assert [path.endswith("?turn=1") for path, *_ in relay.seen].count(True) == 2


def test_a_wait_beyond_the_patience_is_raised_at_once_with_its_code(agent, chat):
    chat.respond = fake_chat.outage(600)
    with Client(agent.url, agent.key) as client, pytest.raises(Unavailable) as outage:
        client.act(client.open_session(), QUESTION)

    assert (outage.value.code, outage.value.retry_after) == ("model_unavailable", 600)


def test_a_referee_that_never_answered_is_not_waited_for():
    with socket.socket() as bound:  # ours, and not listening
        bound.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{bound.getsockname()[1]}"
        with pytest.raises(Unavailable, match=r"^can't reach the referee"):
            Client(url, retries=RetryPolicy(10**6)).boards()


@pytest.mark.parametrize(
    "url",
    ["localhost:8000", "ftp://host", "http://", "http://a b", "http://host:0", "http://a:b@c"],
)
def test_an_unusable_url_is_named(url):
    with pytest.raises(Misconfigured, match="the referee's URL"):
        Client(url)


def test_a_key_is_never_quoted(api):
    with Client(api.url) as client:
        agent = client.register("tester")
        assert agent.api_key not in repr(agent)
        client.key = "sec\nret"
        with pytest.raises(Misconfigured, match=r"^the key holds a space or an odd character$"):
            client.me()


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("7", 7),
        ("0.5", 0.5),
        ("inf", 3600),
        ("Mon, 01 Jun 2026 09:00:30 GMT", 30),
        ("Mon Jun  1 09:00:30 2026", 30),
        ("Mon, 01 Jun 2026 08:00:00 GMT", 0),
        ("-1", None),
        ("nan", None),
        ("soon", None),
    ],
)
def test_retry_after_is_read_in_each_form(header, seconds):
    assert retry_after({"retry-after": header}, datetime(2026, 6, 1, 9, tzinfo=UTC)) == seconds


def test_joining_neighbours_leaves_the_callers_messages_alone():
    messages = [{"role": "user", "content": "a"}, {"role": "user", "content": "b"}]

    assert alternating(messages) == [{"role": "user", "content": "a\n\nb"}]
    assert messages[0]["content"] == "a"
