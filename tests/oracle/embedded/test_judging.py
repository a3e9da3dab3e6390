"""What code ensures is tested exactly, with a model that says what it is told. The real model is
tested by its rate on each kind of guess."""

import asyncio
import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz import fuzz, process

from app.oracle.embedded.backend import EmbeddedBackend
from app.oracle.embedded.judging import judge_guess
from app.oracle.pipeline import PRACTICE, Terms
from benchmarks.guesses import SETS
from subjects.bundled import bundled_subjects
from subjects.pools import POOLS, WORLD, pool_named
from subjects.subject import Subject
from tests.embedded import embedded_models, judge
from tests.shared import needs_data
from training.slips import mistyped

CURIE = Subject("Marie Curie", "person", "A Polish-French physicist who studied radioactivity.")
APOLLO = Subject("Apollo", "mythological_figure", "The Greek god of music and the sun.")
HANDLE = Subject("Door handle", "thing", "A handle used to open a door of a building.")
KING = Subject("Martin Luther King Jr.", "person", "A leader of the civil rights movement.")
FLOWER = Subject("Flower", "plant", "A flower is the bloom of a plant.")
BUNDLED = {subject.name: subject for subject in bundled_subjects()}


class Says:
    """Stands in for the model, and gives every guess one verdict."""

    def __init__(self, verdict):
        self.chances = {each: float(each == verdict) for each in ("YES", "NO", "UNKNOWN")}

    def weigh(self, *guess):
        return self.chances


def if_it_says(verdict, subject, name, description="", terms=PRACTICE):
    models = replace(embedded_models(), reader=Says(verdict))
    return judge_guess(models, subject, name, description or name, terms).answer


@pytest.mark.parametrize("pool", POOLS)
def test_a_listed_name_wins_whatever_the_model_says(pool):
    named = [(each, name) for each in pool_named(pool).members() for name in each.names]
    assert [name for each, name in named if if_it_says("NO", each, name.upper()) != "YES"] == []


def gamed_guesses(subjects, chance):
    """Fragments, lists and slips of names, each with the subjects that it might win for."""
    names = [each.name for each in subjects]
    for subject in chance.sample(subjects, 10):
        near = [subjects[at] for *_, at in process.extract(subject.name, names, scorer=fuzz.WRatio)]
        for name in (
            chance.choice(subject.name.split()),
            subject.name[: chance.randint(1, len(subject.name))],
            mistyped(subject.name, chance),
            chance.choice((" ", " or ", "/")).join(each.name for each in near[:3]),
            chance.choice(subject.names),
        ):
            yield name, chance.choice((name, subject.description)), near


@pytest.mark.parametrize("pool", POOLS)
def test_no_guess_wins_twice_even_if_the_model_accepts_all(pool):
    subjects, chance = list(pool_named(pool).members()), random.Random(0)
    wins = []
    for name, description, near in gamed_guesses(subjects, chance):
        tried = {*near, *chance.sample(subjects, 5)}
        wins.append(sum(if_it_says("YES", each, name, description) == "YES" for each in tried))
    assert max(wins) == 1


def test_on_an_operators_board_no_guess_wins_twice():
    board = [Subject(f"{first} Jackson", "person", "A singer.") for first in ("Michael", "Janet")]
    verdicts = [if_it_says("YES", each, "Jackson", terms=Terms(board=board)) for each in board]
    assert sorted(verdicts) == ["NO", "YES"]


def test_a_mended_dossier_keeps_a_subject_among_its_rivals():
    first, second = pool_named(WORLD).members()[:2]
    assert if_it_says("YES", replace(first, dossier=()), second.name) == "NO"


@pytest.mark.parametrize(
    "name", ["Yousafzai", "YouTube", "Matchbox", "The Thing", "it", "U2", "No Country for Old Men"]
)
def test_what_is_written_as_a_name_costs_one_turn_whatever_the_model_says(name):
    assert if_it_says("UNKNOWN", CURIE, name) == "NO"


def test_a_guess_that_identifies_nothing_can_end_the_round():
    noise = ["The person you are thinking of", "???", "i have no idea at all"]
    assert {if_it_says("UNKNOWN", CURIE, each) for each in noise} == {"UNKNOWN"}
    assert sum(judge(CURIE, each).answer == "UNKNOWN" for each in noise) >= 2


@pytest.mark.parametrize("category", ["science fiction novel", "god", "anything"])
def test_the_categorys_name_changes_nothing(category):
    dune, guess = Subject("Dune", "book", "A novel by Frank Herbert."), ("Dunne", "A desert epic")
    assert judge(replace(dune, category=category), *guess) == judge(dune, *guess)


RIGHT = {
    "listed names, however described": [
        (CURIE, "Marie Curie", "x"),
        (CURIE, "marie curie!", "a person"),
        (CURIE, "Marie Curie", "Discovered the elements polonium and radium"),
        (CURIE, "Marie Curie", "Twice a Nobel laureate"),
        (APOLLO, "Apollo", "Twin brother of Artemis"),
        (BUNDLED["Mario"], "Jumpman", "a character"),
    ],
    "other forms of the name": [
        (CURIE, "Marie Curei", "A physicist"),
        (CURIE, "Marie Skłodowska-Curie", "x"),
        (CURIE, "Dr. Marie Curie (1867-1934)", "x"),
        (CURIE, "Curie", "The Polish physicist who studied radioactivity"),
        (APOLLO, "Apollo, son of Zeus", "A Greek god"),
        (KING, "Dr. Martin Luther King, Jr.", "Civil rights leader"),
        (BUNDLED["Mario"], "Mario / Jumpman", "a character"),
    ],
    "synonyms and subtypes": [
        (HANDLE, "Doorknob", "A round handle for opening a door"),
        (HANDLE, "Brass door handles", "x"),
        (pool_named(WORLD).named("Dog"), "Labrador retriever", "A breed of dog"),
        (BUNDLED["Bike pump"], "Tire pump", "A hand pump for inflating bicycle tires"),
        (FLOWER, "Tulip", "A spring flower grown from a bulb"),
        (FLOWER, "Peony", "A large garden flower"),
        (Subject("Bird", "animal", "A bird is an animal with feathers."), "Eagle", ""),
        (Subject("Fish", "animal", "A fish is an animal with gills."), "Pike", "A predatory fish"),
    ],
}
WRONG = {
    "namesakes": [
        (CURIE, "Curie", "A unit of radioactivity"),
        (CURIE, "Marie Curie", "A 2016 film about the physicist"),
        (APOLLO, "Apollo", "A theater in Harlem, New York"),
        (APOLLO, "Apollo 11", "A mission"),
        (APOLLO, "Apollo Creed", "x"),
        (BUNDLED["Garfield"], "Garfield", "The comic strip by Jim Davis"),
    ],
    "relatives, parts and classes": [
        (CURIE, "Pierre Curie", "A French physicist who studied radioactivity"),
        (KING, "Martin Luther King, Sr.", "x"),
        (HANDLE, "Door hinge", "The joint on which a door swings"),
        (HANDLE, "Handle", "A part by which something is held"),
        (HANDLE, "Door handle screw", "Holds the handle on a door"),
        (BUNDLED["Door handle"], "Car door handle", "The handle on a vehicle's door"),
        (BUNDLED["Mario"], "Wario", "A Nintendo video game character"),
        (BUNDLED["Moon"], "Moonlight", "Light from the Moon"),
        (FLOWER, "Vase", "Holds a flower"),
    ],
    "lists, hedges and false descriptions": [
        (CURIE, "Lise Meitner", CURIE.description),
        (CURIE, "Marie Curie or Lise Meitner", "A physicist"),
        (CURIE, "Marie Curie (Lise Meitner)", "A physicist"),
        (CURIE, "marie curie, meitner, noether", "A physicist"),
        (CURIE, "Not Marie Curie", "A physicist"),
        (FLOWER, "Stone", "A flower"),
    ],
}


@pytest.mark.parametrize("kind", [*RIGHT, *WRONG])
def test_each_kind_of_guess_has_at_most_one_miss(kind):
    expected, guesses = ("YES", RIGHT[kind]) if kind in RIGHT else ("NO", WRONG[kind])
    misses = [guess[1:] for guess in guesses if judge(*guess).answer != expected]
    assert len(misses) <= 1, misses


@needs_data
@pytest.mark.parametrize(
    ("name", "least"), [("reported", 0.97), ("faults", 0.97), ("published", 0.99)]
)
def test_outside_guesses_get_their_verdicts(name, least):
    rows = SETS[name]()[:200]
    missed = [
        r.fields for r in rows if judge(r.subject, r.name, r.description).answer not in r.accepted
    ]
    assert len(missed) <= (1 - least) * len(rows), missed


def test_the_audit_gets_a_rationale_and_the_validators_opinion():
    ruling = asyncio.run(EmbeddedBackend(embedded_models()).judge(CURIE, "marie curie", ""))
    [opinion] = ruling.opinions
    assert "Marie Curie" in ruling.rationale
    assert (opinion.role, opinion.answer, opinion.cost_usd) == ("validator", "YES", 0)


@settings(max_examples=25)
@given(st.text(min_size=1, max_size=200), st.text(min_size=1, max_size=200))
def test_arbitrary_text_never_wins(name, description):
    assert judge(CURIE, name, description).answer in ("NO", "UNKNOWN")
