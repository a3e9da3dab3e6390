import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.oracle.embedded.alternatives import MAX_ALTERNATIVES
from app.oracle.embedded.claims import claim_of
from app.oracle.embedded.comparisons import converse


@pytest.mark.parametrize(
    ("question", "statement"),
    [
        ("Was this person born in Peru?", "Ada was born in Peru."),
        ("Were they a poet?", "Ada was a poet."),
        ("Does the fictional character fly?", "Ada flies."),
        ("Did she ever teach in Peru?", "Ada ever taught in Peru."),
        ("Did her early work take years?", "Ada's early work took years."),
        ("Has her life been filmed?", "Ada's life has been filmed."),
        ("Was her degree in law?", "Ada's degree was in law."),
        ("Was this chemist married?", "Ada was married."),
        ("Is her mother a queen?", "Ada's mother is a queen."),
        ("Was the book about this person filmed?", "The book about Ada was filmed."),
        ("Is it a tool (e.g., a saw)?", "Ada is a tool."),
        ("Is it a tool, such as a saw or a drill?", "Ada is a tool."),
        ("Is she a poet rather than a painter?", "Ada is a poet."),
        ("Good. Next: is she a poet? Think hard.", "Ada is a poet."),
        ("Is it true that she is a poet?", "Ada is a poet."),
        ("Isn't she a poet?", "Ada is a poet."),
        ("She is a poet, right?", "Ada is a poet."),
        ("European?", "Ada is european."),
        ("Is it in use in 1900 or later?", "Ada is in use in 1900 or later."),
    ],
)
def test_a_question_becomes_a_plain_statement(question, statement):
    claim = claim_of(question, "Ada")
    assert (claim.statements, claim.negated) == ((statement,), False)


@pytest.mark.parametrize(
    ("question", "statement"),
    [
        ("Was she not a poet?", "Ada was a poet."),
        ("Did she never marry?", "Ada married."),
        ("Is the character non-human?", "Ada is human."),
        ("Is it something other than a tool?", "Ada is a tool."),
    ],
)
def test_a_negative_question_is_tested_as_its_opposite(question, statement):
    claim = claim_of(question, "Ada")
    assert (claim.statements, claim.negated) == ((statement,), True)


@pytest.mark.parametrize(
    ("question", "sides"),
    [
        ("Is she a poet or an actor?", ["is a poet", "is an actor"]),
        ("Is she from Peru, Chile, or Cuba?", ["is from Peru", "is from Chile", "is from Cuba"]),
        ("Was she a queen or ruler of Peru?", ["was a queen of Peru", "was a ruler of Peru"]),
        ("Is she a political or naval hero?", ["is a political hero", "is a naval hero"]),
        ("Did she build or sail a ship?", ["built a ship", "sailed a ship"]),
        ("Did she sail to or live in Peru?", ["sailed to Peru", "lived in Peru"]),
        ("Was she a French poet or painter?", ["was a French poet", "was a French painter"]),
        ("Is it a naval or army base?", ["is a naval base", "is an army base"]),
        ("Is it, or was it ever, alive?", ["is alive", "was ever alive"]),
        ("Is it used to make ink or dye?", ["is used to make ink", "is used to make dye"]),
        (
            "Is it used to cut, fold or glue paper?",
            [f"is used to {verb} paper" for verb in ("cut", "fold", "glue")],
        ),
        ("Does it fly or lay eggs?", ["flies", "lays eggs"]),
        ("Does it swim or have a tail?", ["swims", "has a tail"]),
        (
            "Is she known for owning or running a shop or inn?",
            [f"is known for {v} {n}" for v in ("owning", "running") for n in ("a shop", "an inn")],
        ),
        ("Does it use oil or gas?", ["uses oil", "uses gas"]),
        ("Is it a plant (or a part of one)?", ["is a plant", "is a part of a plant"]),
        ("Is it red, or does it glow?", ["is red", "glows"]),
    ],
)
def test_each_side_of_an_or_is_spelt_out(question, sides):
    assert claim_of(question, "Ada").statements[1:] == tuple(f"Ada {side}." for side in sides)


def test_an_or_in_the_subjects_name_is_no_choice():
    assert claim_of("Is it a game?", "Truth or Dare").statements == ("Truth or Dare is a game.",)


@pytest.mark.parametrize(
    ("question", "turned"),
    [
        ("Is it smaller than a car?", "Is a kite bigger than a car?"),
        ("Is it usually heavier than a cat?", "Is a kite usually lighter than a cat?"),
        ("Does it typically weigh less than 5 kg?", "Does a kite typically weigh more than 5 kg?"),
        ("Is it not taller than a tree?", "Is it true that a kite is shorter than a tree?"),
        ("Is it bigger than a coin but smaller than a car?", None),
        ("Is it bigger than a car or a bus?", None),
        ("Is it a mammal larger than a dog?", None),
        ("Is its tail longer than a meter?", None),
        ("Is it more than a toy?", None),
        ("Is it larger than a typical kite?", None),
    ],
)
def test_only_a_plain_comparison_has_a_converse(question, turned):
    found = converse(claim_of(question, "a kite"), "a kite")
    assert (found and found.question) == turned


PIECES = ["Is ", "does ", "it ", "a ", "of ", "or ", ", ", "not ", "(", ")", "?", "'s ", "this "]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=60).map("".join))
def test_any_text_gives_a_bounded_number_of_statements(question):
    assert 1 <= len(claim_of(question, "Ada").statements) <= 1 + MAX_ALTERNATIVES
