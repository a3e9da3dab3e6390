"""The daily budget: it holds, and it refuses nobody whom it could pay for."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest

from app.services.adjudication.budget import HOLD_LIFE
from app.store.tables import Hold
from tests import fake_chat
from tests.fake_chat import ask
from tests.referee import ok, refusal, wait_until


def answered_until_refused(game, tag):
    for number in range(20):
        response = game.send(ask(f"Is it {tag} number {number}?"))
        if not response.is_success:
            assert refusal(response) == (503, "budget_exhausted")
            return number
    raise AssertionError("the budget never ran out")


def priced(chat, call_usd):
    """Settings under which a call costs this much at worst."""
    prices = {"price_in": 0, "price_out": call_usd * 1000, "max_tokens": 1000}
    return {"base_url": chat.url, "model": "fake"} | prices


def spent(api):
    return ok(api.admin.get("/v1/spending"))["today"]["cost_usd"]


def test_practice_stops_first_and_the_budget_outlasts_a_restart(serve, chat, clock):
    chat.respond = fake_chat.referee(cost=0.05)
    api = serve(budget_usd=1)
    agent = api.register()
    assert answered_until_refused(agent.practise(), "practice") == 8
    assert agent.practise().ask("Is it practice number 0?")["reply"] == "YES"  # stored, so free
    # A ruling that needs no model is refused too: whether one does can depend on the subject.
    assert refusal(agent.practise().send(ask("Was he born before 1900?")))[1] == "budget_exhausted"

    restarted = agent.at(serve(budget_usd=1))
    ranked = restarted.deal(restarted.start_run(), 1)
    assert answered_until_refused(ranked, "ranked") == 2
    report = ok(api.admin.get("/v1/spending"))
    assert report["today"]["cost_usd"] == pytest.approx(1)
    assert report["by_role"]["reviewer"]["calls"] == 10
    assert report["by_agent"]["tester"] == report["by_day"]["2026-06-01"]

    clock.advance(days=1)
    assert ranked.ask("Is it ranked number 2?")["counted"] == 3


def test_a_free_ruling_lets_no_crowd_past_the_budget(serve, chat):
    agent = serve(budget_usd=1).register()
    chat.respond = fake_chat.referee(cost=0)
    agent.practise().ask()
    chat.respond = fake_chat.referee(cost=0.05, delay=0.05)
    games = [agent.practise() for _ in range(40)]
    with ThreadPoolExecutor(40) as pool:
        assert sum(pool.map(answered_until_refused, games, range(40))) == 8
    assert len(chat.requests) == 2 + 16


def test_calls_that_do_not_fit_together_wait_and_none_is_refused(serve, chat):
    chat.respond = fake_chat.referee(cost=0.001, delay=0.1)
    agent = serve(budget_usd=2, llm=priced(chat, 0.1)).register()
    games = [agent.practise() for _ in range(30)]
    with ThreadPoolExecutor(30) as pool:
        turns = pool.map(lambda game: game.ask(f"Is it in {game.id}?"), games)
        assert [turn["reply"] for turn in turns] == ["YES"] * 30
    assert 1 < chat.peak <= 8


@pytest.mark.parametrize(("settings", "answered"), [({}, 5), ({"agent_budget_share": 0.2}, 2)])
def test_one_agent_can_spend_only_its_share(serve, chat, settings, answered):
    chat.respond = fake_chat.referee(cost=0.05)
    api = serve(budget_usd=1, rate_limits=True, **settings)
    assert answered_until_refused(api.register("greedy").practise(), "mine") == answered
    assert api.register("other").practise().ask(f"Is it mine number {answered}?")["reply"] == "YES"


def test_a_cost_that_nobody_knows_is_counted_at_dear_prices(serve):
    api = serve(budget_usd=0.05)
    assert answered_until_refused(api.register().practise(), "unpriced") > 0
    assert spent(api) >= 0.04


def test_a_call_that_timed_out_is_paid_for(serve, chat):
    chat.respond = fake_chat.Reply(drip=True)
    api = serve(budget_usd=1, llm=priced(chat, 0.1) | {"timeout_seconds": 0.05})
    assert refusal(api.register().practise().send(ask("Is it?"))) == (503, "model_unavailable")
    assert spent(api) == pytest.approx(0.1 * len(chat.requests))


def test_a_dead_processs_hold_lapses_and_counts_as_one_ruling(serve, chat, clock):
    chat.respond = fake_chat.referee(cost=0.05)
    api = serve(budget_usd=1)
    game = api.register().practise()
    with api.app.state.referee.db.transaction() as tx:
        tx.add(Hold(id="dead", day=clock().date(), usd=1, lapses_at=clock() + HOLD_LIFE))
    with ThreadPoolExecutor() as pool:
        playing = pool.submit(answered_until_refused, game, "late")
        wait_until(lambda: game.read()["pending"])
        assert not chat.requests
        clock.advance(seconds=HOLD_LIFE.seconds)
        assert playing.result() == 7


def test_a_slow_calls_hold_does_not_lapse(serve, chat, clock, monkeypatch):
    monkeypatch.setattr("app.services.adjudication.budget.RENEW_SECONDS", 0.02)
    api, release = serve(budget_usd=1), threading.Event()
    chat.respond = fake_chat.referee(hold=release)

    def holds():
        with api.app.state.referee.db.transaction(write=False) as tx:
            return tx.all(Hold)

    with ThreadPoolExecutor() as pool:
        pool.submit(api.register().practise().ask)
        wait_until(lambda: chat.in_flight)
        clock.advance(seconds=50)
        wait_until(lambda: holds()[0].lapses_at > clock() + timedelta(seconds=10))
        release.set()
    assert holds() == []


@pytest.mark.parametrize("seed", range(1, 5))
def test_the_overshoot_is_one_ruling_at_most_and_only_spent_money_refuses(serve, chat, seed):
    """Random costs, delays, failures and concurrency, on two replicas."""
    chance = random.Random(seed)
    worst, budget = chance.choice([0.02, 0.05, 0.1]), chance.uniform(0.3, 1)
    bills = []  # the provider's own: each call's question, and its cost

    def respond(request):
        cost = worst * chance.choice([0, chance.random(), 1])
        billed_failure = fake_chat.Reply("{", "error", cost=cost)
        answers = [fake_chat.says(answer, [1], cost=cost) for answer in ("YES", "YES", "YES", "NO")]
        failures = [fake_chat.garbage(cost=cost), billed_failure, fake_chat.out_of_credit()]
        reply = chance.choice(answers * 4 + failures)
        bills.append((request.data["question"], reply.cost or 0))
        return replace(reply, delay=chance.uniform(0, 0.05))

    chat.respond = respond
    model = priced(chat, worst) if seed % 2 else {"base_url": chat.url, "model": "fake"}
    replicas = [serve(budget_usd=budget, llm=model) for _ in range(2)]
    agents = [replicas[0].register(f"agent {number}") for number in range(3)]
    runs = [(agent, agent.start_run()) for agent in agents]
    games = [
        agent.at(chance.choice(replicas)).deal(run, index)
        for index in range(1, chance.randint(2, 7) + 1)
        for agent, run in runs
    ]

    def play(game):
        while True:
            response = game.send(ask(f"Is it part {game.next_turn} of {game.id}?"))
            if not response.is_success and refusal(response)[1] != "model_unavailable":
                return refusal(response)[1], sum(cost for _, cost in list(bills))

    with ThreadPoolExecutor(len(games)) as pool:
        endings = list(pool.map(play, games))
    assert {code for code, _ in endings} == {"budget_exhausted"}
    assert min(paid for _, paid in endings) >= budget - 1e-6
    total = sum(cost for _, cost in bills)
    last_ruling = sum(cost for question, cost in bills if question == bills[-1][0])
    assert total - last_ruling <= budget + 1e-6
    assert spent(replicas[1]) == pytest.approx(total)
