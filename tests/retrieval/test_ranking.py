from hypothesis import given
from hypothesis import strategies as st

from retrieval.documents import Document
from retrieval.ranking import MAX_ENCODED_PASSAGES, rank
from tests.embedded import encoder


def page(*lines):
    return Document("https://example.org/", "reference", "Title", "\n".join(lines))


LIFE = page("She was born in Lyon.", "She painted harbours.", "She treated patients in a clinic.")
HONOURS = page("She won two prizes.", "A street in Lyon bears her name.")


def texts(*arguments):
    return [passage.text for passage in rank(*arguments)]


class CountingEncoder:
    def __init__(self):
        self.seen = []

    def encode(self, texts):
        self.seen += texts
        return encoder().encode(texts)

    encode_afresh = encode


def test_the_best_match_of_any_document_comes_first():
    assert texts("Which street in Lyon?", [LIFE, HONOURS], 5) == [
        "A street in Lyon bears her name.",
        "She was born in Lyon.",
    ]


def test_words_match_in_any_form_and_case():
    assert texts("PAINTING", [LIFE], 5) == ["She painted harbours."]


def test_only_an_encoder_finds_a_passage_that_shares_no_word():
    assert texts("a physician", [LIFE, HONOURS], 1) == []
    assert texts("a physician", [LIFE, HONOURS], 1, encoder()) == [
        "She treated patients in a clinic."
    ]


def test_a_document_is_encoded_once_whatever_it_is_ranked_with():
    counting = CountingEncoder()
    rank("birth", [LIFE], 1, counting)
    rank("prizes", [HONOURS, LIFE, page()], 1, counting)
    assert counting.seen.count("She was born in Lyon.") == 1


def test_the_end_of_a_long_document_is_not_encoded_but_is_still_found():
    counting = CountingEncoder()
    long = page(*["Hm."] * MAX_ENCODED_PASSAGES, "She kept bees.")
    assert "She kept bees." in texts("bees", [long], 2, counting)
    assert "She kept bees." not in counting.seen


@given(st.text(), st.lists(st.text(), max_size=3, unique=True), st.integers(0, 4))
def test_any_query_on_any_documents_gives_distinct_passages_within_the_limit(query, bodies, limit):
    passages = rank(query, [page(body) for body in bodies], limit)
    assert len(set(passages)) == len(passages) <= limit
