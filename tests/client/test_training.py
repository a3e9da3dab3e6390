"""What trainers need of `Env`: text replies, exact conversations, short rounds and copies."""

import asyncio
import copy
import json
import multiprocessing
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.game.contract import Ask, Guess, Violation, parse
from q20_client import AsyncEnv, Client, Env, Unavailable, strict_reward
from q20_common.replies import as_text, body_of_text, move_in
from subjects.pools import pool_named
from tests.fake_chat import ask
from tests.referee import ok
from tests.relay import BAD_GATEWAY

WORLD = pool_named("world")
KETTLE = {"subject": "Kettle"}
WORKERS = 3

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")  # the server's thread


@pytest.fixture
def env(api):
    with Env(url=api.url, replies="text") as env:
        yield env


def play(env, *replies):
    env.reset(options=KETTLE)
    return [env.step(reply) for reply in replies][-1]


def contents(messages):
    return [message["content"] for message in messages]


def test_a_round_in_text_is_an_ordinary_round_to_the_referee(api, env):
    opening, first = env.reset(options=KETTLE)
    *_, middle = env.step(" Is it alive?\n")
    env.step("")
    messages, reward, terminated, truncated, info = env.step("I know!\nguess:  Kettle")

    assert "{" not in "".join(contents(messages))
    assert (first["message"], middle["message"]) == (opening[1]["content"], "YES")
    assert "thing" in first["message"] and "Kettle" not in json.dumps([opening, first, middle])
    assert not {"subject", "turns"} & {*first, *middle}
    assert contents(messages[2:4] + messages[5:]) == ["Is it alive?", "YES", "GUESS: Kettle", "YES"]
    assert (reward, terminated, truncated) == (pytest.approx(39 / 41), True, False)
    audit = ok(api.get(info["audit"]))
    assert info["subject"] == audit["subject"]["name"] == "Kettle"
    for name in ("turn", "question", "name", "reply"):
        assert [turn[name] for turn in info["turns"]] == [turn[name] for turn in audit["turns"]]


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("Is it a guess: yes or no?", Ask("Is it a guess: yes or no?")),
        ('Is it "naïve"?\nOr not?', Ask('Is it "naïve"?\nOr not?')),
        (b"GUESS:Kettle\r\n", Guess("Kettle", "Kettle")),
        ("GUESS: Alien: Covenant", Guess("Alien: Covenant", "Alien: Covenant")),
        ("GUESS: Kettle\nGUESS: Teapot", "invalid_json"),
        ("GUESS:", "invalid_action"),
        pytest.param("?" * 1001, "invalid_action", id="long"),
        (" \n", "empty_output"),
        (None, "empty_output"),
        ("\ud800", "invalid_json"),
        (b"\xff", "invalid_json"),
    ],
)
def test_how_text_is_read(reply, move):
    read = parse(body_of_text(reply))

    assert (read.kind if isinstance(read, Violation) else read) == move


@given(st.lists(st.text() | st.sampled_from(["GUESS:", "\n", "\r", " "])).map("".join))
def test_text_stands_in_the_conversation_as_text_that_is_the_same_move(reply):
    body = body_of_text(reply)

    if not isinstance(parse(body), Violation):
        assert parse(body_of_text(as_text(move_in(body)))) == parse(body)


@pytest.mark.parametrize("replies", ["json", "text"])
def test_verbatim_keeps_every_reply_as_it_was_sampled(api, replies):
    sampled = [json.dumps(ask(" Is it big? "), indent=1), "", " GUESS:\n", "Is it red?  "]
    with Env(url=api.url, replies=replies, verbatim=True) as env:
        before, _ = env.reset()
        for reply in sampled:
            messages, *_, info = env.step(reply)

            said = {"role": "assistant", "content": reply}
            assert messages == [*before, said, {"role": "user", "content": info["message"]}]
            before = messages


def test_max_turns_truncates_a_round_and_frees_it(api, env):
    env.max_turns = 2
    messages, info = env.reset(options=KETTLE)
    assert "2 replies" in messages[0]["content"] and info["remaining"] == 2

    assert env.step("Is it big?")[1:4] == (0, False, False)
    *_, reward, terminated, truncated, info = env.step("Is it red?")

    assert (reward, terminated, truncated, info["subject"]) == (0, False, True, "Kettle")
    audit = ok(api.get(info["audit"]))
    assert (
        (audit["outcome"], audit["score"]) == (info["outcome"], info["score"]) == ("resigned", 41)
    )
    assert play(env, "Is it big?", "GUESS: Kettle")[1:4] == (pytest.approx(40 / 41), True, False)


def test_a_truncation_that_meets_an_outage_can_be_made_again(relay):
    with Env(url=relay.url, replies="text", max_turns=1, patience=0) as env:
        env.reset()
        relay.faults = {"POST resign": [BAD_GATEWAY]}
        with pytest.raises(Unavailable):
            env.step("Is it big?")

        *_, truncated, info = env.step("Is it big?")

    assert (truncated, len(info["turns"])) == (True, 1)


@pytest.mark.parametrize("options", [{"replies": "xml"}, {"max_turns": 0}, {"max_turns": 1.5}])
def test_a_wrong_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        Env(**options)


def test_the_strict_reward_ranks_a_loss_to_format_errors_below_any_played_loss(env):
    env.reward, question = strict_reward, "Is it big?"
    best_first = [
        [*[""] * 4, question] * 8 + ["GUESS: Kettle"],
        [question] * 40 + ["GUESS: Teapot"],
        [*[""] * 4, question] * 8 + ["GUESS: Teapot"],
        [question] * 40 + [""],
        [""] * 5,
    ]

    rewards = [play(env, *replies)[1] for replies in best_first]

    assert rewards == sorted(set(rewards), reverse=True)
    assert (rewards[0], rewards[1], rewards[-1]) == (pytest.approx(1 / 41), 0, -1)


@pytest.mark.parametrize("form", [Env, AsyncEnv])
def test_an_option_that_is_assigned_is_obeyed_at_the_next_reset(api, agent, form):
    def done(result):
        return asyncio.run(result) if form is AsyncEnv else result

    env = form(url=api.url)
    done(env.reset())
    env.split, env.replies, env.max_turns, env.key = "test", "text", 1, agent.key
    env.reward = lambda info: 7

    done(env.reset(seed=3))
    _, reward, *_, info = done(env.step("Is it big?"))
    done(env.close())

    assert (reward, info["subject"]) == (7, WORLD.deal(3, "test").name)
    assert ok(agent.get(f"/v1/sessions/{info['session']}"))["counted"] == 1


def in_forks(work):
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    workers = [context.Process(target=lambda: results.put(work())) for _ in range(WORKERS)]
    try:
        for worker in workers:
            worker.start()
        return [results.get(timeout=60) for _ in workers]
    finally:
        for worker in workers:
            worker.kill()
            worker.join()


@pytest.mark.parametrize("form", [Env, AsyncEnv])
def test_workers_forked_from_a_used_env_play_their_own_rounds(api, form):
    def done(result):
        return asyncio.run(result) if form is AsyncEnv else result

    def work():
        seeds = []
        for _ in range(5):
            seeds.append(done(env.reset())[1]["seed"])
            name = WORLD.deal(seeds[-1], "train").name
            assert done(env.step(f"GUESS: {name}"))[-1]["subject"] == name
        done(env.close())
        return seeds

    env = form(url=api.url, replies="text")
    done(env.reset(seed=3))

    seeds = [seed for each in in_forks(work) for seed in each]

    assert len(set(seeds)) == 5 * WORKERS
    assert done(env.step(f"GUESS: {WORLD.deal(3, 'train').name}"))[1] == 1
    done(env.close())


def test_workers_forked_from_a_used_client_get_their_own_replies(agent):
    def work():
        return [client.open_session(subject="Mario").id for _ in range(10)]

    with Client(agent.url, agent.key) as client:
        client.me()
        opened = {each for ids in in_forks(work) for each in ids}

        assert len(opened) == 10 * WORKERS
        assert pickle.loads(pickle.dumps(client)).me() == client.me()


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]
)
def test_a_copy_has_the_options_but_its_own_rounds_and_seeds(env, duplicate):
    env.reset(seed=3)

    with duplicate(env) as first, duplicate(env) as second:
        with pytest.raises(RuntimeError, match="reset"):
            first.step("Is it big?")
        seeds = {each.reset()[1]["seed"] for each in (first, second)}
        assert first.step("Is it big?")[-1]["reply"] == "YES"

    assert env.step("Is it big?")[-1]["counted"] == 1
    assert len({*seeds, env.reset()[1]["seed"]}) == 3
