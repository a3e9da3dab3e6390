import pytest

from app.store import search
from subjects.text import name_key, stems, words


def test_words_ignore_case_accents_and_what_does_not_show():
    assert words("SØREN’s ca\u00adfé™, Straße") == ["soren", "s", "cafe", "strasse"]


def test_stems_leave_out_stop_words():
    assert stems("Is the subject known for painting cafés?") == ["paint", "cafe"]


@pytest.mark.parametrize(
    ("text", "key", "indexed"),
    [
        ("Søren  KIERKEGAARD", "søren kierkegaard", "søren kierkegaard"),
        ("Pelé, Łódź", "pelé, łódź", "pele łodz"),
        ("Lego™ Stra\u00adße", "legotm strasse", "legotm stra sse"),
    ],
)
def test_what_databases_hold_is_still_made_the_same(text, key, indexed):
    assert (name_key(text), search.words(text)) == (key, indexed)
