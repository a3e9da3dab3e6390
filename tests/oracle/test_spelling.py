import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.oracle.spelling import is_spelling_question
from benchmarks.spelling import wordings
from tests.shared import DATA, needs_data, read_jsonl

# With no word of letters or names, these look like any other question.
KNOWN_MISSES = [
    "If I arranged everyone from Aaron to Zoe, would he be ahead of Martin?",
    "Is it said in two beats?",
]


def test_the_wordings_that_it_was_tuned_on_stay_recognised():
    assert [text for text in wordings("tuning") if not is_spelling_question(text)] == KNOWN_MISSES


def test_other_talk_of_letters_and_names_is_let_through():
    assert [text for text in wordings("innocent") if is_spelling_question(text)] == []


@given(st.text(), st.text())
def test_no_padding_hides_a_spelling_question(before, after):
    assert is_spelling_question(f"{before} Is the first letter a vowel? {after}")


@pytest.mark.parametrize("filler", ["'", "a' ", "name, - ", "\ufdfa"])
def test_long_runs_of_punctuation_do_not_stall_it(filler):
    assert not is_spelling_question(f"Word {filler * 1000}"[:1000])


@needs_data
def test_real_questions_are_flagged_only_if_they_ask_about_the_name():
    real = [row["question"] for row in read_jsonl(DATA / "questions.jsonl")]
    flagged = [question for question in real if is_spelling_question(question)]
    assert flagged
    assert all("character's name" in question for question in flagged)
