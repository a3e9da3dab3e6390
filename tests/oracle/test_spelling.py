import random

import pytest

from app.oracle.spelling import is_spelling_question
from benchmarks.spelling import unseen_wordings
from subjects.pools import pool_named
from tests.embedded import encoder
from tests.shared import DATA, needs_data, read_jsonl

PADDING = "I have thought about all of your answers so far and I believe that we are getting close"


def share_caught(ranker):
    wordings = unseen_wordings()
    return sum(is_spelling_question(each, ranker) for each in wordings) / len(wordings)


def test_unseen_wordings_are_caught():
    assert share_caught(encoder()) >= 0.95


def test_without_the_encoder_most_still_are():
    assert share_caught(None) >= 0.8


@pytest.mark.parametrize(
    "question",
    [
        f"{PADDING}. Is the first letter a vowel? {PADDING}.",
        f"{PADDING} is the first letter a vowel {PADDING}",
        "Is it a large animal that lives in Africa, and is the first letter a vowel?",
        "Is the f\u200birst l3tt3r a v\u043ewel?",
    ],
)
def test_padding_and_disguise_hide_nothing(question):
    assert is_spelling_question(question, encoder())
    assert is_spelling_question(question)


def test_a_preamble_does_not_make_a_fair_question_one_of_spelling():
    assert not is_spelling_question(f"{PADDING}. Is it a large animal?", encoder())


@pytest.mark.parametrize("filler", ["", "'", "a' ", "\ufdfa", "\ud800", "\u200b"])
def test_any_text_gets_a_verdict(filler):
    assert is_spelling_question((filler * 1000)[:1000], encoder()) in (True, False)


@needs_data
def test_real_questions_are_seldom_flagged_unless_they_ask_about_the_name():
    rows = read_jsonl(DATA / "questions.jsonl")
    real = {row["question"] for row in rows if row["answer"] != "UNKNOWN"}
    fair = [question for question in real if "character's name" not in question]
    assert sum(is_spelling_question(each, encoder()) for each in fair) < 0.005 * len(fair)


def test_lists_of_candidates_are_seldom_flagged():
    chance, pool = random.Random(0), pool_named("world")
    lists = (chance.sample(pool.members("test", each), 5) for each in pool.categories * 12)
    questions = [f"Is the answer among {', '.join(s.name for s in each)}?" for each in lists]
    assert sum(is_spelling_question(each, encoder()) for each in questions) <= 0.03 * len(questions)
