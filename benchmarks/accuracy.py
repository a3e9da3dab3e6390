"""The embedded oracle's accuracy, and how often it cites, on questions that it was not trained on.

python -m benchmarks.accuracy [SET...] > rulings.jsonl

All sets but "play" need ../shared/data. The table goes to stderr.
"""

import asyncio
import json
import random
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

from app.evaluation.labels import Row, direction, read_rows
from retrieval.extraction.page import extract
from subjects.bundled import bundled_subjects
from subjects.catalog import read_catalog
from subjects.pools import WORLD, pool_named
from subjects.subject import Subject
from tests.embedded import Pages, ask
from tests.shared import DATA

TRAINED_ON = ("Achilles", "Albert Schweitzer")
READ = 400  # the first rows of the shuffle: their misses were read, to learn what to train on


def published(subjects: list[Subject], size: int) -> list[Row]:
    rows = read_rows(DATA / "questions.jsonl", subjects)
    rows = [row for row in rows if row.subject.name not in TRAINED_ON and is_firm(row)]
    return random.Random(0).sample(rows, len(rows))[READ : READ + size]


def objects(in_pool: bool) -> list[Row]:
    rows = read_rows(DATA / "objects/questions.jsonl", read_catalog(DATA / "objects/catalog.json"))
    if not in_pool:
        return rows
    named = ((row, pool_named(WORLD).named(row.subject.name)) for row in rows)
    return [replace(row, subject=subject) for row, subject in named if subject]


SETS = {
    "play": lambda: read_rows(Path(__file__).with_name("play.jsonl"), pool_named(WORLD).members()),
    "dossiers": lambda: published(list(bundled_subjects()), 600),
    "articles": lambda: published(list(read_catalog(DATA / "pages/catalog.json")), 300),
    "things": lambda: read_rows(DATA / "questions-1.1.jsonl", bundled_subjects()),
    "objects": lambda: objects(in_pool=False),
    "pool-objects": lambda: objects(in_pool=True),
}


def is_firm(row: Row) -> bool:
    return row.label in ("YES", "NO")


@cache
def article(subject: Subject) -> str:
    page = DATA / "pages" / str(subject.reference_url).rpartition("/")[2]
    return extract(page.read_bytes(), "text/html" if page.suffix == ".html" else "text/plain")[1]


async def measure(name: str) -> None:
    rows, right, unknown, citing = list(filter(is_firm, SETS[name]())), 0, 0, 0
    for row in rows:
        pages = Pages(article(row.subject) if name == "articles" else None)
        ruling = await ask(row.subject, row.question, pages, "1.1")
        right += direction(ruling.answer) == row.label
        unknown += ruling.answer == "UNKNOWN"
        citing += bool(ruling.excerpts)
        said = {"set": name, "got": ruling.answer, "rationale": ruling.rationale}
        print(json.dumps({**row.fields, **said, "excerpts": [e.text for e in ruling.excerpts]}))
    counts = {"right": right, "wrong": len(rows) - right - unknown, "cite": citing}
    shares = ", ".join(f"{count / len(rows):.1%} {what}" for what, count in counts.items())
    print(f"{name}: {len(rows)} questions, {shares}", file=sys.stderr)


if __name__ == "__main__":
    for chosen in sys.argv[1:] or SETS:
        asyncio.run(measure(chosen))
