"""Rates and caps."""

import pytest

from app.services.limits import MAX_OPEN_PRACTICE, RATES, Rate
from tests.fake_chat import ask
from tests.referee import refusal

REGISTRATIONS = 10


@pytest.fixture
def few(monkeypatch):
    monkeypatch.setitem(RATES, "registrations", Rate(3600, REGISTRATIONS, REGISTRATIONS))
    monkeypatch.setitem(RATES, "turns", Rate(60, by_address=40, by_agent=20))


def register(api, address=None):
    forwarded = {"X-Forwarded-For": address} if address else {}
    return api.request("POST", "/v1/agents", forwarded, content=b"broken").status_code


def test_failed_attempts_count_and_replicas_share_the_count(serve, clock, few):
    replicas = [serve(rate_limits=True), serve(rate_limits=True)]
    assert {register(replicas[n % 2]) for n in range(REGISTRATIONS)} == {422}
    limited = replicas[0].post("/v1/agents", {"name": "late"})
    assert refusal(limited) == (429, "rate_limited")
    replicas[1].admin.register("by the operator")
    clock.advance(seconds=int(limited.headers["retry-after"]))
    replicas[0].register("late")


def test_forwarded_addresses_are_believed_only_from_configured_proxies(serve, few):
    direct = serve(rate_limits=True)
    assert [register(direct, f"203.0.113.{n}") for n in range(REGISTRATIONS + 1)][-1] == 429

    proxied = serve(rate_limits=True, trusted_proxies="127.0.0.1")
    # What the client wrote comes first, and the proxy adds the truth. A /64 is one address.
    chains = [f"203.0.113.{n}, 2001:db8::{n}" for n in range(REGISTRATIONS + 1)]
    assert [register(proxied, chain) for chain in chains] == [422] * REGISTRATIONS + [429]
    assert register(proxied, "2001:db8:1::1") == 422


def test_an_agent_is_limited_from_whatever_address(serve):
    agent = serve(rate_limits=True, trusted_proxies="127.0.0.1").register()
    statuses = [
        agent.request("POST", "/v1/disputes", {"X-Forwarded-For": f"203.0.113.{n}"}).status_code
        for n in range(RATES["disputes"].by_agent + 1)
    ]
    assert statuses[-2:] == [422, 429]


def test_a_limited_turn_costs_nothing(serve, clock, few):
    game = serve(rate_limits=True).register().practise()
    for _ in range(RATES["turns"].by_agent):
        game.send(b"", turn=0)
    assert refusal(game.send(ask("Is it red?"))) == (429, "rate_limited")
    clock.advance(minutes=1)
    assert game.ask("Is it blue?")["turn"] == 1


def test_open_practice_sessions_are_capped(serve):
    agent = serve(rate_limits=True).register()
    games = [agent.practise() for _ in range(MAX_OPEN_PRACTICE)]
    refused = agent.post("/v1/sessions")
    assert refusal(refused) == (429, "too_many_sessions")
    assert "retry-after" in refused.headers
    games[0].resign()
    agent.practise()


def test_a_class_behind_one_address_registers_retries_a_name_and_plays(serve):
    api = serve(rate_limits=True)
    for number in range(30):
        for name in ("my-agent", "agent", "test"):
            assert api.post("/v1/agents", {"name": name}).status_code in (201, 409)
        pupil = api.register(f"pupil {number}")
        assert pupil.deal(pupil.start_run("world"), 1).ask()["counted"] == 1


def test_readers_do_not_wait_for_a_long_write_and_are_still_counted(serve, monkeypatch):
    monkeypatch.setitem(RATES, "reads", Rate(60, by_address=99, by_agent=3))
    api = serve(rate_limits=True)
    agent = api.register()
    game = agent.practise()
    with api.app.state.referee.db.transaction():
        assert [agent.get("/v1/agents/me").status_code for _ in range(4)] == [200] * 3 + [429]
        assert game.read()["counted"] == 0
        assert api.get("/v1/boards").is_success
        assert api.get("/healthz").is_success
