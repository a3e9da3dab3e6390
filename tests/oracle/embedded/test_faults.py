"""Questions that referees get wrong (model-labelled). The reader is not trained on these."""

import json
from dataclasses import replace
from pathlib import Path

import httpx
import pytest

from benchmarks.accuracy import article
from subjects.bundled import bundled_subjects
from subjects.catalog import read_catalog
from tests.embedded import Pages, ask
from tests.retrieval.fakes import PAGE, FakeInternet, FakeWikimedia
from tests.shared import DATA, needs_data, read_jsonl

pytestmark = pytest.mark.anyio

HERE = Path(__file__).parent
PAGES = HERE.parents[1] / "retrieval/faults"

MISSES = {
    "Did he work on 1408?": "no date is computed, but the dossier is silent and the reader says NO",
    "Did she win the Silver Heron?": "the reader takes a table's row that names a prize for a win",
    "Was he born before 1950?": "the reader guesses within a century",
    "Was he born after 1950?": "the reader guesses within a century",
}


def cases(file):
    return [
        pytest.param(
            case,
            id=f"{case['subject']}: {case['question']}",
            marks=[pytest.mark.xfail(reason=why)] if (why := MISSES.get(case["question"])) else [],
        )
        for case in read_jsonl(file)
    ]


def named(name, subjects):
    return next(subject for subject in subjects if subject.name == name)


@pytest.mark.parametrize("case", cases(HERE / "faults.jsonl"))
async def test_a_question_is_read_as_it_was_asked(case):
    ruling = await ask(named(case["subject"], bundled_subjects()), case["question"])
    assert ruling.answer in case["accept"]


@pytest.mark.parametrize("case", cases(PAGES / "questions.jsonl"))
async def test_a_source_is_read_as_a_person_reads_it(case):
    subject, internet = named(case["subject"], read_catalog(PAGES / "catalog.json")), FakeInternet()
    if subject.reference_url:
        page = PAGES / subject.reference_url.rpartition("/")[2]
        internet.routes["pages.example/otter"] = httpx.Response(200, html=page.read_text("utf-8"))
        source, url = "reference", PAGE
    else:
        wiki = FakeWikimedia(internet)
        wiki.entities = json.loads((PAGES / "wikidata-entities.json").read_bytes())
        for entity in wiki.entities.values():
            entity["sitelinks"] = {"enwiki": {"title": entity["labels"].get("en", {}).get("value")}}
        source, url = "wikidata", f"https://en.wikipedia.org/wiki/{subject.name}"
    async with internet.retriever(source) as retriever:
        ruling = await ask(replace(subject, reference_url=url), case["question"], retriever)
    assert ruling.answer in case["accept"]


@needs_data
@pytest.mark.parametrize(
    ("name", "question", "beside_the_point"),
    [
        ("Genghis Khan", "Did he die in battle?", "Tayang Khan was killed"),
        ("Genghis Khan", "Could he read and write?", "The founder of the Mongol Empire"),
        ("Genghis Khan", "Was he a ruler?", "a greedy and arbitrary ruler"),
        ("Genghis Khan", "Did he have more than one wife?", "second wife"),
        ("Genghis Khan", "Was he Chinese?", "a Chinese hero"),
        ("Mario", "Does he drive a vehicle?", "Mario Golf"),
        ("Albert Einstein", "Was he a chemist?", "Marie Curie"),
        pytest.param(
            *("Albert Einstein", "Was he married more than once?", "married"),
            marks=pytest.mark.xfail(reason="it is shown both marriages, and cites only the second"),
        ),
        ("Stephen King", "Has he won an Oscar?", "Scholastic"),
        ("Stephen King", "Does he write children's books?", "to his children"),
    ],
)
async def test_a_sentence_that_only_shares_words_is_not_cited(name, question, beside_the_point):
    subject = named(name, read_catalog(DATA / "pages/catalog.json"))
    ruling = await ask(subject, question, Pages(article(subject)))
    assert any(beside_the_point in each.text for each in (*ruling.uncited, *ruling.excerpts))
    assert not any(beside_the_point in each.text for each in ruling.excerpts)
