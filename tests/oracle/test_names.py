import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.oracle.names import Likeness, fallback_verdict, likeness
from subjects.subject import Subject

KHAN = Subject("Genghis Khan", "person", "A conqueror.", ("Temüjin",))


@pytest.mark.parametrize("name", ["Genghis Khan", " genghis-KHAN! ", "TEMUJIN", "the Genghis Khan"])
def test_the_fallback_takes_a_whole_name_however_it_is_typed(name):
    assert fallback_verdict(KHAN, name)


@pytest.mark.parametrize("name", ["Khan", "Ghengis Khan", "Genghis Khan or Attila", "", "?"])
def test_the_fallback_takes_nothing_else(name):
    assert not fallback_verdict(KHAN, name)


@pytest.mark.parametrize(("name", "other"), [("C++", "C"), ("?!", "..."), ("パン", "ハン")])
def test_signs_that_make_another_name_are_kept(name, other):
    assert not fallback_verdict(Subject(name, "thing", "A thing."), other)


@given(st.text(min_size=1))
def test_any_name_wins_its_own_round(name):
    assert fallback_verdict(Subject(name, "thing", "A thing."), name)


@pytest.mark.parametrize(
    ("guessed", "known", "expected"),
    [
        ("strawberries", "Strawberry", Likeness.SAME),
        ("Curie, Marie", "Marie Curie", Likeness.SAME),
        ("Lech Walesa", "Lech Wałęsa", Likeness.SAME),
        ("Charles the Fifth", "Charles V", Likeness.SAME),
        ("george 3rd", "George III", Likeness.SAME),
        ("Clyde & Bonnie", "Bonnie and Clyde", Likeness.SAME),
        ("Art Garfunkel and Paul Simon", "Simon and Garfunkel", Likeness.VARIANT),
        ("Bonnie and Tom", "Bonnie and Clyde", Likeness.NONE),
        ("M. Curie", "Marie Curie", Likeness.VARIANT),
        ("John Kennedy", "John F. Kennedy", Likeness.VARIANT),
        ("Dostoyevski", "Dostoevsky", Likeness.VARIANT),
        ("Ludwig von Beethoven", "Ludwig van Beethoven", Likeness.VARIANT),
        ("Queen Elizabeth I", "Queen Elizabeth II", Likeness.NONE),
        ("Emperor Nero", "Nero", Likeness.LONGER),
        ("Curie", "Marie Curie", Likeness.SHORTER),
        ("Manet", "Monet", Likeness.NONE),
        ("Louis XVI", "Louis XIV", Likeness.NONE),
        ("Apollo 13", "Apollo 11", Likeness.NONE),
        ("Pierre Curie", "Marie Curie", Likeness.NONE),
    ],
)
def test_a_slip_is_told_from_another_name(guessed, known, expected):
    assert likeness(guessed, known) is expected
