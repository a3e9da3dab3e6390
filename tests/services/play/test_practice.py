"""Practice on the pool."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.services.play import finding
from subjects.bundled import bundled_subjects
from subjects.pools import pool_named
from subjects.text import words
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


@pytest.mark.parametrize(
    ("typed", "name", "alias"),
    [
        ("beyonce", "Beyoncé", None),
        ("BEYONCÉ", "Beyoncé", None),
        ("spiderman", "Spider-Man", None),
        ("man, spider", "Spider-Man", None),
        ("davinci", "Leonardo da Vinci", None),
        ("spidey", "Spider-Man", "Spidey"),
    ],
)
def test_a_search_ignores_accents_and_punctuation_and_names_the_alias(api, typed, name, alias):
    found = ok(api.get("/v1/subjects", pool="world", q=typed))["items"]
    assert {each["name"]: each.get("matched_alias") for each in found}[name] == alias


@pytest.mark.parametrize("typed", ["?!", "tein stein albertz", "berteins"])
def test_a_search_finds_nothing_by_punctuation_or_by_a_scrap_of_two_words(api, typed):
    assert ok(api.get("/v1/subjects", q=typed))["items"] == []


@given(st.sampled_from([*WORLD.members(), *pool_named("deep").members()]), st.data())
def test_every_name_finds_its_subject_as_it_is_and_run_together(subject, data):
    name = data.draw(st.sampled_from(subject.names))
    for typed in (name, "".join(words(name))):
        assert finding.search([subject], typed) == [subject]


def test_refusing_spelling_is_one_sessions_choice_alone(agent):
    question = "Does the name start with the letter M?"
    replies = [
        agent.practise(spelling=each).ask(question)["reply"] for each in (False, True, False)
    ]
    assert replies == ["UNKNOWN", "YES", "UNKNOWN"]


def test_a_session_names_its_category_and_only_ended_practice_its_subject(agent):
    won, resigned, ranked = agent.practise(), agent.practise(), agent.deal(agent.start_run(), 1)

    assert (won.opened["category"], won.opened["subject"]) == ("video_game_character", None)
    assert won.ask()["subject"] is None
    assert won.guess()["subject"] == won.read()["subject"] == "Mario"
    assert resigned.resign()["subject"] == "Mario"
    assert ranked.resign()["subject"] is None
