from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.oracle.embedded.quantities import with_conversions

TODAY = date(2027, 3, 1)


@pytest.mark.parametrize(
    ("quantity", "beside"),
    [
        ("20,000 feet", "6,096 metres"),
        ("a foot", "30 centimetres"),
        ("6 feet 2 inches", "1.9 metres"),
        ("half a mile", "805 metres"),
        ("two hundred and fifty miles", "402 kilometres"),
        ("1.5 million square miles", "3,885,000 square kilometres"),
        ("60 mph", "97 kilometres per hour"),
        ("10lbs", "4.5 kilograms"),
        ("an ounce", "28 grams"),
        ("-40 °F", "-40 degrees Celsius"),
        ("200 years ago", "in 1827"),
        ("twenty-five centuries ago", "in 474 BC"),
        ("the last 50 years", "since 1977"),
    ],
)
def test_a_quantity_gets_its_metric_value_or_year(quantity, beside):
    assert with_conversions(f"Over {quantity}?", TODAY) == f"Over {quantity} ({beside})?"


@pytest.mark.parametrize(
    "question",
    [
        "Is it 3 metres long?",
        "Did he reign for 50 years?",
        "Did it live 66 million years ago?",
        "Does it have feet?",
        "Does it have four feet?",
        "Is it worn on a foot?",
        "Is it found in a yard?",
    ],
)
def test_the_rest_is_left_as_it_is(question):
    assert with_conversions(question, TODAY) == question


PIECES = [
    "1",
    "9" * 30,
    ",000",
    ".5",
    "-",
    " ",
    "a",
    "half a",
    "and",
    "billion",
    "ſix",
    "feet",
    "İnch",
]


@given(st.lists(st.sampled_from([*PIECES, "years ago", "last", "٣", "°F", "over "]), max_size=10))
def test_any_jumble_keeps_all_its_characters(pieces):
    converted = iter(with_conversions("".join(pieces), TODAY))
    assert all(character in converted for character in "".join(pieces))
