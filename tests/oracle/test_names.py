import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.oracle.names import Spelling, is_listed, key, nearest_spelling
from subjects.subject import Subject

KHAN = Subject("Genghis Khan", "person", "A conqueror.", ("Temüjin",))


@pytest.mark.parametrize("name", ["Genghis Khan", " genghis-KHAN! ", "TEMUJIN", "the Genghis Khan"])
def test_a_whole_name_is_listed_however_it_is_typed(name):
    assert is_listed(KHAN, name)


@pytest.mark.parametrize("name", ["Khan", "Ghengis Khan", "Genghis Khan or Attila", "", "?"])
def test_nothing_else_is(name):
    assert not is_listed(KHAN, name)


@pytest.mark.parametrize(("name", "other"), [("C++", "C"), ("?!", "..."), ("パン", "ハン")])
def test_signs_that_make_another_name_are_kept(name, other):
    assert not is_listed(Subject(name, "thing", "A thing."), other)


@given(st.text(min_size=1))
def test_any_name_wins_its_own_round(name):
    assert is_listed(Subject(name, "thing", "A thing."), name)


@pytest.mark.parametrize(
    ("name", "other", "same"),
    [
        ("Lech Walesa", "Lech Wałęsa", True),
        ("Charles the Fifth", "Charles V", True),
        ("george 3rd", "George III", True),
        ("Bonnie & Clyde", "Bonnie and Clyde", True),
        ("Coffee ☕️", "Coffee", True),
        ("Louis XVI", "Louis XIV", False),
        ("Aliens", "Alien", False),
    ],
)
def test_only_the_way_of_writing_a_name_is_folded(name, other, same):
    assert (key(name) == key(other)) is same


@pytest.mark.parametrize(
    ("guessed", "nearest"),
    [
        ("I say Ghengis Khan", Spelling("Genghis Khan", 2)),
        ("Kublai Khan", Spelling("Khan", 0)),
        ("temujen", Spelling("Temüjin", 1)),
        ("Attila", None),
    ],
)
def test_the_nearest_spelling_is_the_longest_likeness(guessed, nearest):
    assert nearest_spelling(KHAN, guessed) == nearest
