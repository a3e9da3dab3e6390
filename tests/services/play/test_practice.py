"""Practice on the pool."""

import pytest

from subjects.bundled import bundled_subjects
from subjects.pools import pool_named
from tests.referee import Round, ok, refusal

WORLD = pool_named("world")


def dealt(agent, **choice):
    game = Round(agent, ok(agent.post("/v1/sessions", choice)))
    game.resign()
    return game.audit()["subject"]["name"]


def test_a_seed_deals_anyone_the_same_subject_of_the_split_and_category(api, agent):
    choice = {"pool": "world", "split": "test", "category": "animal", "seed": 3}
    wanted = WORLD.deal(3, "test", "animal")
    assert dealt(agent, **choice) == dealt(api.register("other"), **choice) == wanted.name
    assert (WORLD.split_of(wanted), wanted.category) == ("test", "animal")


def test_a_pool_subject_can_be_named_and_the_plain_list_is_without_them(api, agent):
    assert dealt(agent, subject="argentina") == "Argentina"
    plain = ok(api.get("/v1/subjects"))
    assert (len(plain["items"]), plain["next"]) == (len(bundled_subjects()), None)
    assert dealt(agent) in {each["name"] for each in plain["items"]}


def test_the_pools_list_pages_through_each_member_once(api):
    names, page = [], {"next": ""}
    while page["next"] is not None:
        page = ok(api.get("/v1/subjects", pool="world", split="test", cursor=page["next"]))
        names += [each["name"] for each in page["items"]]
    assert names == [each.name for each in WORLD.members("test")]
    assert ok(api.get("/v1/pools"))["items"][0]["splits"]["test"] == len(names)


@pytest.mark.parametrize(
    "choice",
    [
        {"pool": "moon"},
        {"pool": "world", "split": "dev"},
        {"pool": "world", "category": "verb"},
        {"pool": "world", "subject": "Argentina", "seed": 1},
        {"seed": 1},
        {"split": "test"},
    ],
)
def test_a_choice_that_means_nothing_is_refused(agent, choice):
    assert refusal(agent.post("/v1/sessions", choice))[0] == 422


def test_refusing_spelling_is_one_sessions_choice_alone(agent):
    question = "Does the name start with the letter M?"
    replies = [
        agent.practise(spelling=each).ask(question)["reply"] for each in (False, True, False)
    ]
    assert replies == ["UNKNOWN", "YES", "UNKNOWN"]
