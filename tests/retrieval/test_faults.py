"""Pages and entities on made-up subjects, each of a kind that is easily misread."""

import json
from dataclasses import replace
from pathlib import Path

import httpx
import pytest

from retrieval.passages import split
from subjects.catalog import read_catalog
from subjects.subject import Subject
from tests.retrieval.fakes import PAGE, text, texts

pytestmark = pytest.mark.anyio

FAULTS = Path(__file__).parent / "faults"
SUBJECTS = {subject.name: subject for subject in read_catalog(FAULTS / "catalog.json")}

PAGES = {
    "Lake Orvane": [
        "Lake Orvane holds about 10^9 (1,000,000,000) litres of water.",
        "Lake Orvane is 10^4 (10,000) years old.",
        "Lake Orvane is 45 2⁄3 feet wide at its outlet.",
        "Lake Orvane has 12 islands.",
        "Lake Orvane was first mapped in 1874 by a travelling surveyor.",
    ],
    "Edda Varnholt": [
        "Edda Varnholt was born in 1874 in Aarhus.",
        "Edda Varnholt had 2 children.",
        "Edda Varnholt died at the age of 71.",
        "Her workshop is now a cafe.",
    ],
    "Mira Tolvane": [
        "Year: 2001; Award: Silver Heron; Work: Cold Harbour; Result: Nominated, did not win",
        "Year: 2004; Award: Golden Lynx; Work: The Ferry; Result: Nominated, did not win",
        "Year: 2006; Award: Critics Medal; Work: Thaw; Result: Nominated, did not win",
        "Year: 2010; Award: Aurora Prize; Work: Night Train; Result: Won",
        "Films",
        "Year: 1999; Title: Birch Road; Role: Nurse",
        "Year: 1999; Title: Salt Wind; Role: Pilot",
    ],
    "Joren Haskel": [
        "Club: Delta Rovers; League Games: 120; League Goals: 0; Cup Games: 14; Cup Goals: 0",
        "Club: Delta Rovers; League Games: 95; League Goals: 0; Cup Games: 9; Cup Goals: 0",
        "Club: Polder United; League Games: 60; League Goals, Cup Games: not recorded; "
        "Cup Goals: 0",
    ],
    "Brannock Light": [
        "Brannock Light is painted white.",
        "Brannock Light is built of granite.",
        "It has run unattended since 1988.",
    ],
    "Ansel Dray": [
        "Ansel Dray was an aide to Sen. Howard Pike, who was assassinated in 1881.",
        "Ansel Dray married a daughter of Gov. Elias Thorne, who was a slave owner and a poet.",
        "Ansel Dray studied under Lester B. Quill in Boston.",
        "Ansel Dray never met Maj. Tom Reade, who won the Medal of Honor.",
        "Ansel Dray lived at Ft. Wayne for ten years.",
    ],
    "Nora Quist": [
        "She was born in Denver, Colorado, to Dr. Paul V. Quist, a surgeon born in Sweden, "
        "and Ana G. Lobo, a violinist from Brazil.",
        "Her brother Erik won an Olympic gold medal in rowing.",
        "Her husband, a senator, died in 2019.",
        "She was taught by Frank Orley, and she later designed the Denver Glass Library.",
    ],
}
ENTITIES = {
    "Aldruna": ["was born in the 1st century BCE; the exact year is not known.", "died in 17 CE."],
    "Tomas Verrin": ["was born in the 20th century; the exact year is not known."],
    "Odo of Marne": [
        "was born in the 1st millennium CE; the exact year is not known.",
        "died in 870 CE.",
    ],
    "Ines Calder": [
        "is no longer a citizen of Cuba, but was for a time.",
        "is a citizen of Spain.",
        "is no longer a police officer, but was for a time.",
        "is a coach.",
        "is no longer married to Marco Pell, but was for a time.",
    ],
    "Rolf Amsel": [
        "is no longer a citizen of Cuba, but was until 1994.",
        "is a citizen of Spain (from 1994).",
        "is no longer a police officer, but was until 2001.",
    ],
    "Corran Tower": [
        "is no longer a prison, but was for a time.",
        "is an office tower.",
        "is no longer in Yugoslavia, but was for a time.",
        "is in Croatia.",
    ],
}


async def gather(internet, subject, page=None):
    page = page or (FAULTS / subject.reference_url.rpartition("/")[2]).read_text("utf-8")
    internet.routes["pages.example/otter"] = httpx.Response(200, html=page)
    async with internet.retriever() as retriever:
        return await retriever.own_pages(replace(subject, reference_url=PAGE))


@pytest.mark.parametrize("name", PAGES)
async def test_a_page_ends_in_the_sentences_that_a_person_reads_there(internet, name):
    (page,) = (await gather(internet, SUBJECTS[name])).documents
    assert [passage.text for passage in split(page)][-len(PAGES[name]) :] == PAGES[name]


@pytest.mark.parametrize("name", ["Quillon hook", "Lena Orsolo"])
async def test_a_bot_wall_or_a_missing_page_is_not_the_subjects(internet, name):
    assert texts(await gather(internet, SUBJECTS[name])) == []


async def test_a_missing_page_that_repeats_the_name_is_not_the_subjects(internet):
    page = "<h1>Page Not Found</h1><p>We have nothing on Lena Orsolo. He was a general.</p>"
    assert texts(await gather(internet, SUBJECTS["Lena Orsolo"], page)) == []


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("Otter (animal)", "Otters swim."),
        ("Pelé", "Pele scored."),
        ("The Who", "The Who played."),
        ("東京", "これは東京です。"),
        ("Stripe", "It is a grey cat, and lives in the office."),
    ],
)
async def test_a_page_that_names_or_describes_the_subject_is_its_own(internet, name, sentence):
    internet.routes["pages.example/otter"] = text(sentence)
    async with internet.retriever() as retriever:
        findings = await retriever.own_pages(Subject(name, "thing", "The office cat.", (), PAGE))
    assert texts(findings) == [sentence]


@pytest.mark.parametrize("name", ENTITIES)
async def test_an_entity_says_what_has_ended_and_no_more_of_a_date_than_is_known(
    internet, wiki, name
):
    wiki.entities = json.loads((FAULTS / "wikidata-entities.json").read_bytes())
    for entity in wiki.entities.values():
        entity["sitelinks"] = {"enwiki": {"title": entity["labels"].get("en", {}).get("value")}}
    subject = Subject(name, "thing", "Made up.", (), f"https://en.wikipedia.org/wiki/{name}")
    async with internet.retriever("wikidata") as retriever:
        [said] = texts(await retriever.own_pages(subject))
    assert said.splitlines()[-len(ENTITIES[name]) :] == [f"{name} {s}" for s in ENTITIES[name]]
