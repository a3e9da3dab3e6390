import datetime
import json

import pytest

from retrieval.sources.claims import sentences
from subjects.subject import Subject
from tests.retrieval.fakes import claim, date, otter, texts
from tests.shared import DATA, needs_data

pytestmark = pytest.mark.anyio

TODAY = datetime.date(2026, 6, 1)
CIRCA = "Q5727902"
LABELS = {"Q1": "author", "Q2": "judge", "Q3": "Rome", "Q4": "metre"}


def said(**claims):
    return sentences("X", {"claims": claims}, LABELS, TODAY)


@pytest.mark.parametrize(
    ("time", "precision", "expected"),
    [
        ("+1952-03-11", 11, "on 11 March 1952"),
        ("+1952-03-11", 10, "in March 1952"),
        ("+1952-00-00", 11, "in 1952"),
        ("+1700-02-29", 11, "on 29 February 1700"),
        ("-0044-03-15", 11, "on 15 March 44 BCE"),
        ("-0044-00-00", 9, "in 44 BCE"),
        ("+0079-01-01", 9, "in 79 CE"),
        ("+1162-00-00", 8, "in the 1160s; the exact year is not known"),
        ("+1200-00-00", 7, "in the 12th century; the exact year is not known"),
        ("+2001-00-00", 7, "in the 21st century; the exact year is not known"),
        ("-0800-00-00", 7, "in the 8th century BCE; the exact year is not known"),
        ("-2500-00-00", 6, "in the 3rd millennium BCE; the exact year is not known"),
        ("-4500000000-00-00", 1, "about 4,500,000,000 years ago"),
    ],
)
def test_a_date_is_as_exact_as_its_precision(time, precision, expected):
    assert said(P570=[date(time, precision)]) == [f"X died {expected}."]


def test_a_preferred_date_hides_the_others_but_a_preferred_occupation_does_not():
    born = [date("+1155-00-00", 9), date("+1162-00-00", 9, rank="preferred", P1480=claim(CIRCA))]
    work = [claim("Q2"), claim("Q1", rank="preferred"), claim("Q3", rank="deprecated")]
    assert said(P569=born, P106=work) == [
        "X was born around 1162.",
        "X is an author.",
        "X is a judge.",
    ]


def test_unknown_and_absent_values_are_told_apart():
    assert said(P570=[claim("somevalue")], P40=[claim("novalue")], P22=[claim("somevalue")]) == [
        "X died at an unknown date.",
        "X had no children.",
    ]


def test_periods_and_units_are_kept_and_ids_never_shown():
    home = claim("Q3", P580=date("+1901-02-21"), P582=date("+1955-00-00", 9))
    height = claim({"amount": "+1.96", "unit": "http://www.wikidata.org/entity/Q4"}, "quantity")
    assert said(P551=[home, claim("Q999")], P2048=[height]) == [
        "X lived in Rome (from 1901 until 1955), but no longer.",
        "X's height is 1.96 metre.",
    ]


@pytest.mark.parametrize(
    ("end", "expected"),
    [
        (claim("somevalue"), "X is no longer a judge, but was for a time."),
        (claim("novalue"), "X is a judge."),
        (date("+2026-05-31"), "X is no longer a judge, but was until 2026."),
        (date("+2030-00-00", 9), "X is a judge (until 2030)."),
        (date("-3000-00-00", 7), "X is no longer a judge, but was until the 30th century BCE."),
    ],
)
def test_a_claim_that_has_ended_is_not_read_as_current(end, expected):
    assert said(P106=[claim("Q2", P582=end)]) == [expected]


def test_no_longer_is_not_said_of_what_began_again_or_of_the_dead():
    left, back = claim("Q3", P582=date("+1990-00-00", 9)), claim("Q3", P580=date("+2001-00-00", 9))
    assert said(P27=[left, back]) == [
        "X was a citizen of Rome (until 1990).",
        "X is a citizen of Rome (from 2001).",
    ]
    assert said(P570=[claim("somevalue")], P27=[left])[1:] == [
        "X was a citizen of Rome (until 1990)."
    ]


async def test_labels_are_asked_for_in_batches(internet, wiki):
    props = ("P106", "P39", "P166", "P463", "P551", "P800")
    claims = {p: [claim(f"Q{p[1:]}0{n}") for n in range(10)] for p in props}
    for prop in props:
        for n in range(10):
            wiki.entity(f"Q{prop[1:]}0{n}", f"label {n}")
    wiki.entity("Q1", "otter", "Otter", **claims)
    async with internet.retriever("wikidata") as retriever:
        (entity,) = (
            await retriever.own_pages(otter("https://en.wikipedia.org/wiki/Otter"))
        ).documents
    assert len(entity.text.splitlines()) == 60
    assert entity.url == "https://www.wikidata.org/w/index.php?oldid=88"


async def test_with_no_article_the_description_picks_among_namesakes(internet, wiki):
    wiki.entity("Q1", "Otter", description="river in Devon")
    wiki.entity("Q2", "Otter", description="mammal that eats fish")
    async with internet.retriever("wikidata") as retriever:
        found = await retriever.own_pages(otter())
        unknown = await retriever.own_pages(Subject("Otter", "thing", "The office boat."))
    assert texts(found) == ["Otter is described as: mammal that eats fish."]
    assert (texts(unknown), unknown.unreachable) == ([], ())


async def test_a_redirect_to_a_list_lends_the_subject_no_claims(internet, wiki):
    wiki.redirects["Otter"] = {"to": "List of mammals"}
    wiki.entity("Q1", "list of mammals", "List of mammals", "Wikimedia list article")
    async with internet.retriever("wikidata") as retriever:
        assert texts(await retriever.own_pages(otter("https://en.wikipedia.org/wiki/Otter"))) == []


@needs_data
async def test_the_recorded_entity_reads_as_sentences(internet, wiki):
    wiki.entities = json.loads((DATA / "replies/wikidata_Q42.json").read_bytes())["entities"]
    wiki.entity("Q5", "human")
    subject = otter("https://en.wikipedia.org/wiki/Douglas_Adams", "Douglas Adams")
    wiki.entities["Q42"]["sitelinks"] = {"enwiki": {"title": "Douglas Adams"}}
    async with internet.retriever("wikidata") as retriever:
        [text] = texts(await retriever.own_pages(subject))
    assert all(line.startswith("Douglas Adams") for line in text.splitlines())
    assert {
        "Douglas Adams was a human.",
        "Douglas Adams was born on 11 March 1952.",
        "Douglas Adams died on 11 May 2001.",
    } <= set(text.splitlines())
