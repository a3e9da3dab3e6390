import pytest

from app.oracle.embedded.letters import check_letters


@pytest.mark.parametrize(
    ("question", "holds"),
    [
        ("Does the name start with E?", True),
        ("Does the name start with A?", False),
        ("Does the name begin with a letter from A through F?", True),
        ("Does the name begin with a letter between F and M?", False),
        ("Does the name start with a letter in the first half of the alphabet (A-M)?", True),
        ("Does his last name start with a letter in the second half of the alphabet?", None),
        ("Does the name begin with the letters “Ea” or “Em”?", True),
        ("Does the name start with a vowel?", True),
        ("Does his first name end with the letter A?", None),
        ("Is the third letter of this person's name the letter I or J?", True),
        ("Does the name contain the letter Q?", False),
        ("Does the name have three syllables?", None),
        ("Does the name start with a letter before M?", None),
        ("Does it start with e", True),
        ("Does her brother's name start with E?", None),
        ("Does the name of his country start with E?", None),
        ("Does the name start with E and is he a painter?", None),
    ],
)
def test_a_names_letters_are_checked_exactly_or_not_at_all(question, holds):
    assert check_letters(question, "Émile Zola") is holds


@pytest.mark.parametrize(
    ("question", "name", "holds"),
    [
        ("Does his last name start with K?", "Martin Luther King Jr.", None),
        ("Does the name start with S?", "The Scream", None),
        ("Does the name start with B?", "The Scream", False),
        ("Does the name contain 'ez'?", "Émile Zola", None),
    ],
)
def test_what_turns_on_how_a_name_is_divided_is_not_computed(question, name, holds):
    assert check_letters(question, name) is holds
