"""Rates, caps and money."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from app.services.limits import MAX_OPEN_PRACTICE, RATES
from tests import fake_chat
from tests.fake_chat import ask
from tests.referee import ok, refusal

REGISTRATIONS = RATES["registrations"].by_address


def register(api, address=None):
    forwarded = {"X-Forwarded-For": address} if address else {}
    return api.request("POST", "/v1/agents", forwarded, content=b"broken").status_code


def test_failed_attempts_count_and_replicas_share_the_count(serve, clock):
    replicas = [serve(rate_limits=True), serve(rate_limits=True)]
    assert {register(replicas[n % 2]) for n in range(REGISTRATIONS)} == {422}
    limited = replicas[0].post("/v1/agents", {"name": "late"})
    assert refusal(limited) == (429, "rate_limited")
    replicas[1].admin.register("by the operator")
    clock.advance(seconds=int(limited.headers["retry-after"]))
    replicas[0].register("late")


def test_forwarded_addresses_are_believed_only_from_configured_proxies(serve):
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


def test_a_limited_turn_costs_nothing(serve, clock):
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


def answered_until_refused(game, tag):
    for number in range(20):
        response = game.send(ask(f"Is it {tag} number {number}?"))
        if not response.is_success:
            assert refusal(response) == (503, "budget_exhausted")
            return number
    raise AssertionError("the budget never ran out")


def test_practice_stops_first_and_the_budget_outlasts_a_restart(serve, chat, clock):
    chat.respond = fake_chat.referee(cost=0.05)
    api = serve(budget_usd=1)
    agent = api.register()
    assert answered_until_refused(agent.practise(), "practice") == 8
    assert agent.practise().ask("Is it practice number 0?")["reply"] == "YES"  # stored, so free

    restarted = agent.at(serve(budget_usd=1))
    ranked = restarted.deal(restarted.start_run(), 1)
    assert answered_until_refused(ranked, "ranked") == 2
    spent = ok(api.admin.get("/v1/spending"))
    assert spent["today"]["cost_usd"] == pytest.approx(1)
    assert spent["by_role"]["reviewer"]["calls"] == 10
    assert spent["by_agent"]["tester"] == spent["by_day"]["2026-06-01"]

    clock.advance(days=1)
    assert ranked.ask("Is it ranked number 2?")["counted"] == 3


@pytest.mark.parametrize("priced", [False, True], ids=["reported", "priced"])
def test_the_budget_holds_when_replicas_spend_at_once(serve, chat, priced):
    chat.respond = fake_chat.referee(delay=0.1, cost=None if priced else 0.05, prompt_tokens=1000)
    prices = {"price_in": 50, "price_out": 0} if priced else {}
    model = {"base_url": chat.url, "model": "fake"} | prices
    replicas = [serve(budget_usd=1, llm=model) for _ in range(2)]
    agent = replicas[0].register()
    games = [agent.at(replicas[n % 2]).practise() for n in range(16)]
    with ThreadPoolExecutor(16) as pool:
        answered = sum(pool.map(answered_until_refused, games, range(16)))
    assert (answered, len(chat.requests)) == (8, 16)
