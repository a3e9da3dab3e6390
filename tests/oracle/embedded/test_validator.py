import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.oracle.embedded.validator import judge_guess
from subjects.bundled import bundled_subjects
from subjects.catalog import read_catalog
from subjects.subject import Subject
from tests.embedded import embedded_models
from tests.shared import DATA, needs_data, read_jsonl

CURIE = Subject("Marie Curie", "person", "A Polish-French physicist who studied radioactivity.")
APOLLO = Subject("Apollo", "mythological_figure", "The Greek god of music and the sun.")
HANDLE = Subject("Door handle", "thing", "A handle used to open a door of a building.")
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


def test_the_audit_gets_a_rationale_and_the_validators_opinion():
    ruling = judge_guess(embedded_models(), CURIE, "Marie Curie", "x")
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
    assert len(misses) <= len(rows) // 100, json.dumps(misses)
