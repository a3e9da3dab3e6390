import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest

from app.services.limits import MAX_OPEN_PRACTICE
from q20_client import AsyncEnv, Env, Refused, Unavailable
from subjects.pools import pool_named
from tests import fake_chat
from tests.fake_chat import ask, guess
from tests.referee import ok

QUESTION = json.dumps(ask("Is it famous?"))


@pytest.fixture
def env(api, monkeypatch):
    monkeypatch.setenv("Q20_URL", api.url)
    with Env(pool="world", split="train") as env:
        yield env


def dealt(seed, split="train", category=None):
    return pool_named("world").deal(seed, split, category)


def right_guess(seed):
    return json.dumps(guess(dealt(seed).name))


def audit(api, info):
    return api.get(f"/v1/sessions/{info['session']}/audit")


def agents(api):
    return ok(api.admin.get("/v1/agents"))["items"]


def test_a_round_gives_its_reward_outcome_and_audit_only_at_the_end(api, env):
    opening, first = env.reset(seed=3)
    messages, *middle, info = env.step(QUESTION)

    assert [each["role"] for each in messages] == ["system", "user", "assistant", "user"]
    assert (messages[:2], middle, info["reply"]) == (opening, [0, False, False], "YES")
    assert not {"outcome", "audit"} & {*first, *info}
    assert dealt(3).name not in json.dumps([first, info])

    _, reward, terminated, truncated, info = env.step(right_guess(3))

    assert (reward, terminated, truncated) == (pytest.approx(40 / 41), True, False)
    assert ok(api.get(info["audit"]))["outcome"] == info["outcome"] == "success"
    with pytest.raises(RuntimeError, match="reset"):
        env.step(QUESTION)


def test_the_slowest_win_is_rewarded_above_a_loss(env):
    def reward_after(last):
        env.reset(seed=3)
        for _ in range(40):
            env.step(QUESTION)
        return env.step(last)[1]

    assert reward_after(right_guess(3)) > reward_after(right_guess(4)) == 0


def test_a_malformed_reply_is_a_move(env):
    env.reset()

    steps = [env.step(reply) for reply in ("Is it big?", "", None, b"\xff", "{")]

    assert [info["counted"] for *_, info in steps] == [1, 2, 3, 4, 5]
    assert steps[-1][1:3] == (0, True)


def test_a_caller_supplies_its_own_reward(api):
    with Env(url=api.url, reward=lambda info: -info["score"]) as env:
        env.reset(seed=3)

        assert [env.step(reply)[1] for reply in ("oops", right_guess(3))] == [0, -1]


def test_a_seed_fixes_the_subject_and_those_after_it(api):
    def subjects(seed):
        with Env("world", "test", "thing", url=api.url) as env:
            infos = [env.reset(seed=seed)[1], env.reset()[1], env.reset()[1]]
        return [ok(audit(api, info))["subject"]["name"] for info in infos]

    first = subjects(7)

    assert first == subjects(numpy.int64(7)) != subjects(8)
    assert first[0] == dealt(7, "test", "thing").name


def test_resetting_and_closing_free_the_session(api, env):
    first, second = env.reset()[1], env.reset()[1]
    assert audit(api, second).status_code == 403
    env.close()

    assert [ok(audit(api, info))["outcome"] for info in (first, second)] == ["resigned"] * 2


def test_an_outage_is_raised_and_the_step_can_be_made_again(api, chat):
    with Env(url=api.url, patience=0) as env:
        env.reset()
        chat.respond = fake_chat.out_of_credit()
        with pytest.raises(Unavailable):
            env.step(QUESTION)
        chat.respond = fake_chat.referee()

        assert env.step(QUESTION)[-1]["counted"] == 1


def test_a_round_that_expired_is_raised_and_is_no_loss(env, clock):
    env.reset()
    clock.advance(hours=2)

    with pytest.raises(Refused, match="session_finished"):
        env.step(QUESTION)
    assert env.reset()[1]["counted"] == 0


def test_a_process_registers_once_however_many_threads_start(api):
    def start(seed):
        with Env(url=api.url) as env:
            env.reset(seed=seed)

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(start, range(8)))

    assert len(agents(api)) == 1


def test_a_registration_whose_answer_is_lost_is_made_again(relay):
    relay.faults = {"POST agents": [(503, {}, b'{"code": "stopping"}')]}

    with Env(url=relay.url) as env:
        assert env.reset()[1]["remaining"] == 40


def test_a_wrong_key_is_refused_and_not_replaced(api):
    with Env(url=api.url, key="wrong") as env, pytest.raises(Refused, match="unauthorized"):
        env.reset()

    assert agents(api) == []


@pytest.mark.anyio
async def test_more_async_rounds_than_an_agent_may_hold_open_take_turns(serve):
    api = serve(rate_limits=True)

    async def play(seed):
        async with AsyncEnv(url=api.url) as env:
            await env.reset(seed=seed)
            await asyncio.sleep(1)
            return (await env.step(right_guess(seed)))[1]

    rewards = await asyncio.gather(*map(play, range(MAX_OPEN_PRACTICE + 4)))

    assert (set(rewards), len(agents(api))) == ({1}, 1)
