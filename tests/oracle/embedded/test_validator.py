import asyncio
import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.oracle.embedded.backend import EmbeddedBackend
from app.oracle.embedded.validator import judge_guess
from benchmarks.guesses import look_alikes, own_names
from subjects.bundled import bundled_subjects
from subjects.catalog import read_catalog
from subjects.pools import WORLD, pool_named
from subjects.subject import Subject
from tests.embedded import embedded_models
from tests.shared import DATA, needs_data, read_jsonl

CURIE = Subject("Marie Curie", "person", "A Polish-French physicist who studied radioactivity.")
APOLLO = Subject("Apollo", "mythological_figure", "The Greek god of music and the sun.")
HANDLE = Subject("Door handle", "thing", "A handle used to open a door of a building.")
KING = Subject("Martin Luther King Jr.", "person", "A leader of the civil rights movement.")
BUNDLED = {subject.name: subject for subject in bundled_subjects()}


def verdict(subject, name, description):
    return judge_guess(embedded_models(), subject, name, description).answer


@pytest.mark.parametrize(
    ("subject", "name", "description"),
    [
        (CURIE, "Marie Curie", "x"),
        (CURIE, "marie curie!", "a person"),
        (CURIE, "Marie Curie", "Discovered the elements polonium and radium"),
        (CURIE, "Marie Curie", "Twice a Nobel laureate"),
        (CURIE, "Marie Curei", "A physicist"),
        (CURIE, "Marie Skłodowska-Curie", "x"),
        (CURIE, "Dr. Marie Curie (1867-1934)", "x"),
        (CURIE, "Curie", "The Polish physicist who studied radioactivity"),
        (APOLLO, "Apollo, son of Zeus", "A Greek god"),
        (APOLLO, "Apollo", "Twin brother of Artemis"),
        (HANDLE, "Doorknob", "A round handle for opening a door"),
        (HANDLE, "Brass door handles", "x"),
        (KING, "Dr. Martin Luther King, Jr.", "Civil rights leader"),
        (pool_named(WORLD).named("Dog"), "Labrador retriever", "A breed of dog"),
        (BUNDLED["Mario"], "Mario / Jumpman", "a character"),
        (BUNDLED["Bike pump"], "Tire pump", "A hand pump for inflating bicycle tires"),
    ],
)
def test_the_same_entity_wins(subject, name, description):
    assert verdict(subject, name, description) == "YES"


@pytest.mark.parametrize(
    ("subject", "name", "description"),
    [
        (CURIE, "Pierre Curie", "A French physicist who studied radioactivity"),
        (CURIE, "Lise Meitner", CURIE.description),
        (CURIE, "Curie", "A unit of radioactivity"),
        (CURIE, "Marie Curie", "A 2016 film about the physicist"),
        (CURIE, "Marie Curie or Lise Meitner", "A physicist"),
        (CURIE, "Marie Curie (Lise Meitner)", "A physicist"),
        (CURIE, "marie curie, meitner, noether", "A physicist"),
        (CURIE, "Not Marie Curie", "A physicist"),
        (APOLLO, "Apollo", "A theater in Harlem, New York"),
        (KING, "Martin Luther King, Sr.", "x"),
        (APOLLO, "Apollo 11", "A mission"),
        (APOLLO, "Apollo Creed", "x"),
        (HANDLE, "Door hinge", "The joint on which a door swings"),
        (HANDLE, "Handle", "A part by which something is held"),
        (HANDLE, "Door handle screw", "Holds the handle on a door"),
        (BUNDLED["Door handle"], "Car door handle", "The handle on a vehicle's door"),
        (BUNDLED["Garfield"], "Garfield", "The comic strip by Jim Davis"),
        (BUNDLED["Mario"], "Wario", "A Nintendo video game character"),
        (BUNDLED["Moon"], "Moonlight", "Light from the Moon"),
    ],
)
def test_a_namesake_relative_part_class_or_list_does_not(subject, name, description):
    assert verdict(subject, name, description) == "NO"


def test_only_a_guess_that_identifies_nothing_ends_the_round():
    assert verdict(CURIE, "The person you are thinking of", "?") == "UNKNOWN"
    assert verdict(CURIE, "The person", "A famous painter") == "NO"
    assert verdict(CURIE, "U2", "x") == "NO"


@pytest.mark.parametrize(
    ("name", "description"),
    [("Mona Lisa", "A painting, a work of visual art"), ("Gromit", "An animal, a beagle")],
)
def test_a_true_description_in_other_words_is_of_no_namesake(name, description):
    terse = replace(pool_named(WORLD).named(name), dossier=())
    assert verdict(terse, name, description) == "YES"


def test_each_name_in_the_pool_wins_for_its_subject():
    lost = [
        (subject.name, name)
        for subject, name in own_names()
        if {verdict(subject, name, name), verdict(subject, name, subject.description)} != {"YES"}
    ]
    assert lost == []


def test_no_name_in_the_pool_wins_for_a_subject_whose_name_is_like_it():
    assert [(s.name, name) for s, name in look_alikes() if verdict(s, name, name) == "YES"] == []


def test_a_pool_subject_is_no_kind_of_another_but_may_be_of_an_operators():
    described = "Chainsaw", "A saw with a motor, for cutting wood"
    assert verdict(pool_named(WORLD).named("Handsaw"), *described) == "NO"
    bird = Subject("Bird", "animal", "A bird is an animal with feathers.")
    assert pool_named(WORLD).named("Eagle") and verdict(bird, "Eagle", "Eagle") == "YES"


@pytest.mark.parametrize(
    ("name", "description", "expected"),
    [
        ("Tulip", "A spring flower grown from a bulb", "YES"),
        ("Peony", "A large garden flower", "YES"),
        ("Vase", "Holds a flower", "NO"),
        ("Stone", "A flower", "NO"),
    ],
)
def test_a_subtype_needs_no_name_like_its_kinds(name, description, expected):
    flower = Subject("Flower", "plant", "A flower is the bloom of a plant.")
    assert verdict(flower, name, description) == expected


@pytest.mark.xfail(reason="the name must show the subtype by itself, and this one has other senses")
def test_a_subtype_whose_name_has_other_senses_wins():
    fish = Subject("Fish", "animal", "A fish is an animal with gills and fins.")
    assert verdict(fish, "Pike", "A predatory fish") == "YES"


@needs_data
def test_the_reported_faults_are_judged_rightly():
    subjects = BUNDLED | {each.name: each for each in read_catalog(DATA / "faults/catalog.json")}
    for row in read_jsonl(DATA / "faults/guesses.jsonl"):
        assert judged(subjects, row) == row.get("verdict", "YES" if row.get("wins") else "NO"), row


def test_the_audit_gets_a_rationale_and_the_validators_opinion():
    ruling = asyncio.run(EmbeddedBackend(embedded_models()).judge(CURIE, "Marie Curie", "x"))
    [opinion] = ruling.opinions
    assert "Marie Curie" in ruling.rationale
    assert (opinion.role, opinion.answer, opinion.cost_usd) == ("validator", "YES", 0)


@given(st.text(min_size=1, max_size=200), st.text(min_size=1, max_size=200))
def test_arbitrary_text_never_wins(name, description):
    assert verdict(CURIE, name, description) in ("NO", "UNKNOWN")


@pytest.fixture(params=["bundled", "terse"])
def subjects(request):
    terse = read_catalog(DATA / "pages" / "catalog.json") if request.param == "terse" else []
    return BUNDLED | {subject.name: subject for subject in terse}


def judged(subjects, row):
    return verdict(subjects[row["subject"]], row["name"], row["description"])


@needs_data
def test_every_hard_guess_is_judged_rightly(subjects):
    rows = read_jsonl(DATA / "hard-guesses.jsonl")
    assert [row for row in rows if (judged(subjects, row) == "YES") != row["wins"]] == []


@needs_data
def test_real_guesses_get_their_recorded_verdicts(subjects):
    rows = read_jsonl(DATA / "guesses.jsonl")
    misses = [row for row in rows if judged(subjects, row) != row["verdict"]]
    assert not misses, json.dumps(misses)
