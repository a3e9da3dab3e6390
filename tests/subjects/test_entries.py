import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subjects.bundled import bundled_subjects
from subjects.catalog import CatalogError, name_key, parse_entries
from subjects.subject import Subject

ENTRY = {"name": "Pelé", "category": "person", "description": "A footballer."}

anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)
changes = st.dictionaries(
    st.sampled_from([*ENTRY, "aliases", "reference_url", "dossier"]), anything, max_size=2
)


def parsed(**fields):
    return parse_entries([ENTRY | fields])[0]


def test_three_fields_make_a_subject():
    assert parsed(notes="mine", subcategory="sport") == Subject("Pelé", "person", "A footballer.")


def test_entries_read_back_as_the_same_subjects():
    entries = json.loads(json.dumps([subject.content for subject in bundled_subjects()]))
    assert tuple(parse_entries(entries)) == bundled_subjects()


def test_lists_may_be_given_as_text():
    subject = parsed(aliases="O Rei | Edson||O Rei", dossier="Pelé was a man.\r\n\r\nPelé scored.")
    assert subject.aliases == ("O Rei", "Edson")
    assert subject.dossier == ("Pelé was a man.", "Pelé scored.")


@pytest.mark.parametrize(
    ("typed", "aliases"),
    [
        ("O Rei; Edson", ("O Rei", "Edson")),
        ("Washington, D.C.; DC", ("Washington, D.C.", "DC")),
        ("Washington, D.C.|", ("Washington, D.C.",)),
        ("Steins;Gate | SG", ("Steins;Gate", "SG")),
        ("10,000 Maniacs", ("10,000 Maniacs",)),
        (["Washington, D.C."], ("Washington, D.C.",)),
    ],
)
def test_aliases_are_split_at_the_strongest_separator(typed, aliases):
    assert parsed(aliases=typed).aliases == aliases


def test_facts_may_be_split_by_bars():
    assert parsed(Facts="He ran; he won. | He scored.").dossier == ("He ran; he won.", "He scored.")


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        (["Thing", "Thing.", "thing"], ["thing"] * 3),
        (["video game character", "video_game_character"], ["video_game_character"] * 2),
        (["Rock band", "Rock Band", "rock-band", "Rock Band"], ["Rock Band"] * 4),
        (["Person", "thing"], ["Person", "thing"]),
    ],
)
def test_spellings_of_one_category_make_one(typed, read):
    entries = [ENTRY | {"name": number, "category": each} for number, each in enumerate(typed)]
    assert [subject.category for subject in parse_entries(entries)] == read


def test_a_whole_number_is_a_name():
    assert parsed(name=1984).name == "1984"


def test_a_pasted_name_is_tidied():
    assert parsed(name=" Pele\u0301\u200b\xa0 Jr\n").name == "Pelé Jr"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": " "}, "the name is missing"),
        ({"description": None}, "the description of 'Pelé' is missing"),
        ({"name": True}, "the name must be text"),
        ({"name": 10**5000}, "the name must be text"),
        ({"name": "a\0b"}, "the name contains NUL"),
        ({"aliases": ["\ud800"]}, "an alias contains a lone surrogate"),
        ({"category": "\x1b[31m"}, "the category contains a control character"),
        ({"name": "x" * 201}, "the name is longer than 200"),
        ({"aliases": ["x"] * 101}, "more than 100 aliases"),
        ({"dossier": "x" * 1001}, "a dossier sentence is longer than 1,000"),
        ({"reference_url": "javascript:alert(1)"}, "is not an http"),
        ({"reference_url": "example.org/pele"}, "is not an http"),
        ({"reference_url": "http://[oops"}, "is not an http"),
        ({"reference_url": "https://me:secret@example.org/"}, "holds a user or a password"),
        ({"aliases": "O Rei, Edson"}, "one alias or several"),
        ({"description": "#REF!"}, "the spreadsheet's error"),
        ({"aliasses": ["O Rei"]}, "did you mean aliases"),
        ({"Name": "Edson"}, "the field name is given twice"),
        ({"name": "  MOON"}, "repeats the name in entry 1"),
    ],
)
def test_a_bad_entry_is_refused_with_its_place_and_cause(fields, cause):
    with pytest.raises(CatalogError, match=f"^entry 2: .*{cause}"):
        parse_entries([ENTRY | {"name": "Moon"}, ENTRY | fields])


def test_a_catalog_has_a_largest_size():
    with pytest.raises(CatalogError, match="at most 10,000 subjects"):
        parse_entries([ENTRY | {"name": number} for number in range(10_001)])


@given(changes)
def test_any_entry_is_refused_in_one_line_or_reads_back_unchanged(fields):
    try:
        subject = parsed(**fields)
    except CatalogError as error:
        assert str(error).isprintable()
    else:
        assert parse_entries([subject.content]) == [subject]


@given(st.text(st.characters(max_codepoint=0x17F, exclude_characters="ı")))
def test_case_spacing_and_unicode_form_do_not_change_a_name_key(name):
    assert name_key(f" {unicodedata.normalize('NFD', name.upper())}\t") == name_key(name)


def test_accents_tell_names_apart():
    assert name_key("Pelé") != name_key("Pele")
