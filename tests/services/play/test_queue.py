"""Agents take turns at the model, ranked play first."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests import fake_chat
from tests.fake_chat import ask
from tests.referee import ok, refusal, wait_until


@pytest.fixture
def database_url():
    """The queue is in memory, so one database will do."""


@pytest.fixture
def api(serve):
    return serve(model_concurrency=1, model_queue=5)


@pytest.fixture
def line(api, chat):
    """`line(game, question)` joins the queue; `line.served()` lets the model go, in this order."""
    release, queue = threading.Event(), api.app.state.referee.adjudicator.queue
    chat.respond = fake_chat.referee(hold=release)

    def join(game, question):
        before = len(queue) + queue.refused
        sent = pool.submit(game.send, ask(question))
        wait_until(lambda: len(queue) + queue.refused > before)
        return sent

    def served():
        release.set()
        pool.shutdown()
        return [request.data["question"] for request in chat.requests if request.role == "oracle"]

    join.served = served
    with ThreadPoolExecutor(16) as pool:
        yield join
        release.set()


def test_ranked_play_goes_first_and_a_full_queue_refuses_the_agent_that_filled_it(api, line):
    greedy, pupil, rival = (api.register(name) for name in ("greedy", "pupil", "rival"))
    flood = [line(greedy.practise(), f"Is it greedy {number}?") for number in range(7)]
    line(pupil.practise(), "Is it practice?")
    line(rival.deal(rival.start_run(), 1), "Is it ranked?")
    order = ["greedy 0", "ranked", "greedy 1", "practice", "greedy 2", "greedy 3"]
    assert line.served() == [f"Is it {each}?" for each in order]
    assert [refusal(sent.result()) for sent in flood[4:]] == [(503, "model_busy")] * 3


def test_a_question_is_not_stuck_behind_the_pile_of_another_who_asked_it_first(api, line):
    greedy, pupil = api.register("greedy"), api.register("pupil")
    flood = [line(greedy.practise(), f"Is it number {number}?") for number in range(5)]
    same = line(pupil.practise(), "Is it number 4?")
    assert line.served() == [f"Is it number {number}?" for number in (0, 1, 4, 2, 3)]
    assert ok(same.result())["reply"] == ok(flood[4].result())["reply"]
