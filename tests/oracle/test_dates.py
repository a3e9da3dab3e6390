from dataclasses import replace
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.oracle.dates.comparisons import compute
from retrieval.documents import Document
from retrieval.extraction.page import extract
from subjects.bundled import bundled_subjects
from subjects.catalog import read_catalog
from subjects.subject import Subject
from tests.shared import DATA, needs_data, read_jsonl

TODAY = date(2026, 12, 25)
CURIE = Subject("Marie Curie", "person", "A physicist.")
LEAD = "Marie Salomea Curie (née Skłodowska; 7 November 1867 – 4 July 1934) was a physicist."
CHAN = Subject("Jackie Chan", "person", "An actor.")
CAESAR = Subject("Julius Caesar", "person", "A Roman general.")
SONIC = Subject("Sonic", "video_game_character", "A hedgehog.")


def page(text, kind="reference", title=""):
    fetched = None if kind == "dossier" else datetime(2026, 1, 1, tzinfo=UTC)
    return Document(f"https://example.org/{kind}", kind, title, text, fetched)


def answer(subject, question, *documents, today=TODAY):
    documents = [page(each) if isinstance(each, str) else each for each in documents]
    ruling = compute(subject, question, documents, today)
    return ruling and ruling.answer


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Was she born before 1900?", "YES"),
        ("Was this person born before the year 1300 AD?", "NO"),
        ("born after 1867", "NO"),
        ("Was she born in or after 1867?", "YES"),
        ("Was she born in 1868 or later?", "NO"),
        ("Was she born before November 8, 1867?", "YES"),
        ("Was she born between 1850 and 1870?", "YES"),
        ("Was she born in the 1800s?", "YES"),
        ("Was she born in the 18th or 19th century?", "YES"),
        ("Was she born in the 19th century (1801–1900)?", "YES"),
        ("Did she die in the 1930s?", "YES"),
        ("Was she alive in 1900?", "YES"),
        ("Did she live in the 18th century?", "NO"),
        ("Did she live in ancient times (before 500 AD)?", "NO"),
        ("Did she die before the age of 67?", "YES"),
        ("Did she live to be 70?", "NO"),
    ],
)
def test_dates_and_ages_are_compared(question, expected):
    assert answer(CURIE, question, LEAD) == expected


@pytest.mark.parametrize(
    "question",
    [
        "Was she born in Germany before 1900?",
        "Was she born in Poland or before 1800?",
        "Was she born before 1900 and a painter?",
        "Did she die in 1934 or 1935 in Rome?",
        "Was her husband born before 1860?",
        "Was she portrayed in a film after 2000?",
        "Did she write about the 12th century?",
        "Did she work on a book set in the 12th century?",
        "Is she over 70 years old?",
        "Did she live mainly in the 19th century?",
        "Wasn't she born before 1900?",
        "Was she born on 45 May 1867?",
        "Is she a physicist?",
        "Is she still alive?",
        "Did she work on 1408?",
        "Was she in 1917?",
        "Is she from 300?",
        "Was she born in the 17th or 20th century?",
        "Did she win the Nobel Prize before 1910?",
    ],
)
def test_what_the_dates_do_not_settle_is_left_to_the_model(question):
    assert answer(CURIE, question, LEAD) is None


@pytest.mark.parametrize(
    "source",
    [
        page(LEAD),
        page("Marie Curie\nBorn: Maria Skłodowska; 7 November 1867; Warsaw"),
        page("Early life\nMarie Curie was born in Warsaw, Poland, on November 7, 1867. She read."),
        page("Marie Curie was born in the 19th century.\nShe was born in 1867.", "dossier"),
        page("Marie Curie was born on 7 November 1867.", "wikidata"),
        page(LEAD, "wikipedia", "Marie Curie"),
    ],
)
def test_the_excerpt_is_the_span_that_holds_the_value(source):
    ruling = compute(CURIE, "Was she born in the 1860s?", [source], TODAY)
    [excerpt] = ruling.excerpts
    assert (ruling.answer, ruling.basis, excerpt.document) == ("YES", "evidence", source)
    assert "1867" in excerpt.text
    assert "\n" not in excerpt.text
    assert '1867, so "born in the 1860s" is true' in ruling.rationale


@pytest.mark.parametrize(
    "source",
    [
        page("Marie Curie's daughter was born in 1897."),
        page("Marie Curie had a daughter. She was born in 1897."),
        page("Pierre Dupont (15 May 1859 – 19 April 1906) was a friend of hers."),
        page("Pierre Curie (15 May 1859 – 19 April 1906) was a physicist.", title="Pierre Curie"),
        page("Marie Curie was born in Lodz, where her aunt settled in 1850."),
        page("Marie Curie (r. 1850–1870) was a queen."),
        page("Marie Curie was born in the ſecond century."),
        page("Marie Curie was born four years after the uprising in 1863."),
        page("Marie Curie was born in the 18th century house of her aunt."),
        page("Marie Curie was not born in 1850.", "dossier"),
        page("Born: 12 September 1897", "wikipedia", "Irène Joliot-Curie"),
    ],
)
def test_dates_of_others_are_not_taken_for_the_subjects(source):
    assert answer(CURIE, "Was she born before 1900?", source) is None


def test_sources_that_disagree_settle_only_what_they_agree_on():
    other = page("Marie Curie was born in 1871.", "dossier")
    assert answer(CURIE, "Was she born before 1870?", LEAD, other) is None
    assert answer(CURIE, "Was she born before 1880?", LEAD, other) == "YES"


def test_a_rough_date_settles_nothing_near_it():
    lead = "Marie Curie (c. 1162 – 1227) was someone."
    assert answer(CURIE, "Was she born before 1163?", lead) is None
    assert answer(CURIE, "Was she born in the 12th century?", lead) == "YES"


def test_a_year_that_two_centuries_claim_settles_neither():
    assert (
        answer(CURIE, "Was she born in the 20th century?", "Marie Curie was born in 1900.") is None
    )


@pytest.mark.parametrize(
    "source",
    [
        page("Gaius Julius Caesar (12 July 100 BC – 15 March 44 BC) was a general."),
        page("Julius Caesar (100–44 BC) was a general."),
        page("Julius Caesar (99 BC or 98 BC – 44 BC) was a general."),
        page("Julius Caesar was born in 100 BCE.\nJulius Caesar died in 44 BCE.", "wikidata"),
    ],
)
def test_years_before_the_era_run_backwards(source):
    assert answer(CAESAR, "Was he born before 50 BC?", source) == "YES"
    assert answer(CAESAR, "Did he die before 50 BCE?", source) == "NO"
    assert answer(CAESAR, "Did he live before 1 AD?", source) == "YES"
    assert answer(CAESAR, "Did he die in the 1st century BC?", source) == "YES"
    assert answer(CAESAR, "Did he live after AD 1?", source) == "NO"
    assert answer(CAESAR, "Did he live past the age of 50?", source) == "YES"


def test_an_age_turns_on_the_birthday():
    lead, question = "Jackie Chan (born April 7, 1954) is an actor.", "Is he at least 72?"
    assert answer(CHAN, question, lead, today=date(2026, 4, 6)) == "NO"
    assert answer(CHAN, question, lead, today=date(2026, 4, 7)) == "YES"


def test_a_present_age_needs_a_source_that_says_so_and_none_that_knows_better():
    lead, question = "Jackie Chan (born 7 April 1954) is an actor.", "Is he over 60?"
    assert answer(CHAN, question, f"{lead}\nJackie Chan died in 2008.") == "YES"  # his father
    assert answer(CHAN, question, "Jackie Chan was born in 1954.") is None
    assert answer(CHAN, question, lead, page("He died at an unknown date.", "wikidata")) is None


def test_a_bare_span_of_years_is_a_life_only_to_a_question_about_a_person():
    war, lead = (
        Subject("Crimean War", "anything", "A war."),
        "The Crimean War (1853–1856) was a war.",
    )
    assert answer(war, "Was it alive in 1855?", lead) is None
    assert answer(replace(CURIE, category="anything"), "Was she alive in 1900?", LEAD) == "YES"


def test_a_debut_is_the_first_of_all():
    sheet = page("Sonic first appeared in films in 1993.\nSonic debuted in 1991.")
    assert answer(SONIC, "Did he first appear before 1992?", sheet) == "YES"
    assert answer(SONIC, "Was he created in the 20th century?", sheet) == "YES"
    assert answer(SONIC, "Did he first appear in a film after 2000?", sheet) is None


def test_in_a_list_of_characters_only_the_subjects_own_row_counts():
    cast = "Tails\nFirst appearance: 1992\nSonic\nFirst appearance: June 23, 1991"
    assert answer(SONIC, "Did he debut in 1991?", "Games. " * 1000 + f"\n{cast}") == "YES"


@given(st.integers(100, 2020), st.integers(100, 2100))
def test_before_and_after_are_never_inverted(born, year):
    sheet = page(f"Marie Curie was born in {born}.", "dossier")
    for words, holds in (("before", born < year), ("after", born > year), ("in", born == year)):
        assert answer(CURIE, f"Was she born {words} {year}?", sheet) == ("YES" if holds else "NO")


WORDS = (
    "born|died|live|in|the|before|between|and|or|not|c.|1867|0|44|BC|AD|0th|19th|century|1860s"
    "|twenty first|fırst|May|ſept|31|-|/|(|)|,|.|age|over|early|year|1867-13-45|١٨٦٧"
)
PIECES = st.lists(st.sampled_from(WORDS.split("|")), max_size=8).map(" ".join)


@given(PIECES, PIECES)
def test_any_jumble_gives_a_cited_ruling_or_none(asked, told):
    text = f"Marie Curie ({told}) was\nBorn: {told}\nMarie Curie died in {told}."
    for source in (page(text), page(LEAD)):
        ruling = compute(CURIE, f"Was she born {asked}?", [source], TODAY)
        assert ruling is None or 1 <= len(ruling.excerpts) <= 3


def dossiers():
    return [
        (subject, page("\n".join(subject.dossier), "dossier")) for subject in bundled_subjects()
    ]


def articles():
    for subject in read_catalog(DATA / "pages" / "catalog.json"):
        path = DATA / "pages" / subject.reference_url.rpartition("/")[2]
        kind = "text/html" if path.suffix == ".html" else "text/plain"
        title, text = extract(path.read_bytes(), kind)
        yield subject, page(text, title=title)


@needs_data
@pytest.mark.parametrize("sources", [dossiers, articles])
def test_the_hard_dates_are_computed_and_no_real_question_wrongly(sources):
    sheets = {subject.name: (subject, source) for subject, source in sources()}

    def computed(row):
        subject, source = sheets[row["subject"]]
        return answer(subject, row["question"], source)

    hard = [row for row in read_jsonl(DATA / "hard-cases.jsonl") if row["kind"] == "dates"]
    assert [row for row in hard if computed(row) not in row["accept"]] == []
    real = [row for row in read_jsonl(DATA / "questions.jsonl") if row["answer"] != "UNKNOWN"]
    assert [row for row in real if computed(row) not in (None, row["answer"])] == []


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Was he created before 1995?", "YES"),
        ("Was he created after 1995?", "NO"),
        ("Was he created before 1990?", None),
        ("Was the character first published before 1990?", "NO"),
        ("Was he around in 2005?", None),
        ("Did the character exist after 2000?", None),
    ],
)
def test_a_debut_dates_an_origin_that_is_told_only_roughly(question, expected):
    dossier = "Sonic was created in the 20th century.\nSonic first appeared in 1991."
    assert answer(SONIC, question, page(dossier, "dossier")) == expected
