from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrieval.documents import Document
from retrieval.passages import MAX_PASSAGE_LENGTH, MAX_PASSAGES, lead, split
from subjects.subject import Subject


def page(text, url="https://example.org/"):
    return Document(url, "reference", "Title", text)


def texts(text):
    return [passage.text for passage in split(page(text))]


@pytest.mark.parametrize(
    "sentences",
    [
        ["She was born in Lyon.", "Did she stay?", "No!", "She left."],
        ["Dr. J. S. Bell met Mr. Gray in St. Louis c. 1900.", "They talked."],
        ["It weighs 3.5 kg, i.e. very little.", "1901 was its first year."],
        ["He said “Go.”", "“Why?” she asked."],
        ["It is old.[3][4]", "It is 𝔟ig."],
    ],
)
def test_a_paragraph_is_cut_at_the_ends_of_its_sentences(sentences):
    assert texts(" ".join(sentences)) == sentences


def test_no_passage_spans_two_lines():
    assert texts("Early life\r\n\n  She was born\n") == ["Early life", "She was born"]


def test_a_long_sentence_is_cut_at_a_clause():
    first, second = "word " * 70 + "end;", "more " * 70 + "end."
    assert texts(f"{first} {second}") == [first, second]


def test_a_document_gives_a_bounded_number_of_passages():
    assert len(texts("Yes. " * (MAX_PASSAGES + 10))) == MAX_PASSAGES


def test_passages_belong_to_the_document_asked_about_when_two_share_a_text():
    split(page("One text.", "https://a.example/"))
    (passage,) = split(page("One text.", "https://b.example/"))
    assert passage.document.url == "https://b.example/"


@given(st.lists(st.text() | st.sampled_from([". ", "\n", "Dr. ", " A", "x" * 600])).map("".join))
def test_passages_are_trimmed_bounded_ordered_and_lose_nothing(text):
    passages = split(page(text))
    assert all(0 < len(p.text) <= MAX_PASSAGE_LENGTH and p.text == p.text.strip() for p in passages)
    assert all(one.end <= other.start for one, other in pairwise(passages))
    assert "".join("".join(p.text for p in passages).split()) == "".join(text.split())


@pytest.mark.parametrize(
    "top", ["", "Pelé\nNickname: Pelé, or the King.\n", "This page is protected.\n"]
)
def test_the_lead_is_the_first_sentence_to_name_the_subject(top):
    subject, sentence = Subject("Pele", "person", "A footballer."), "Pelé (born: 1940) played."
    assert lead(subject, page(f"{top}{sentence} Pelé won.")).text == sentence
    assert lead(subject, page(f"{top}He played.")) is None
