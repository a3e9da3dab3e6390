"""The embedded oracle's accuracy, and how often it cites, on questions that it was not trained on.

python -m benchmarks.accuracy [SET...] > rulings.jsonl

All sets but "blind" and "play" need ../shared/data. The table goes to stderr.
"""

import asyncio
import json
import random
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

from app.evaluation.labels import Row, direction, read_rows
from retrieval.extraction.page import extract
from subjects.bundled import bundled_subjects
from subjects.catalog import read_catalog
from subjects.pools import POOLS, WORLD, pool_named
from subjects.subject import Subject
from tests.embedded import Pages, ask
from tests.shared import DATA

HERE = Path(__file__).parent
# Earlier readers learnt from these subjects and these first rows, so all are compared without them.
LEFT_OUT = ("Achilles", "Albert Schweitzer")
SKIPPED_ROWS = 400


def on_pools(file: Path) -> list[Row]:
    return read_rows(file, *(pool_named(name).members() for name in POOLS))


def published(subjects: list[Subject], size: int) -> list[Row]:
    rows = read_rows(DATA / "questions.jsonl", subjects)
    rows = [row for row in rows if row.subject.name not in LEFT_OUT and is_firm(row)]
    return random.Random(0).sample(rows, len(rows))[SKIPPED_ROWS : SKIPPED_ROWS + size]


def with_articles() -> list[Subject]:
    return list(read_catalog(DATA / "pages/catalog.json"))


def with_dossiers_and_articles() -> list[Subject]:
    links = {subject.name: subject.reference_url for subject in with_articles()}
    return [replace(each, reference_url=links.get(each.name)) for each in bundled_subjects()]


def objects(in_pool: bool) -> list[Row]:
    rows = read_rows(DATA / "objects/questions.jsonl", read_catalog(DATA / "objects/catalog.json"))
    if not in_pool:
        return rows
    named = ((row, pool_named(WORLD).named(row.subject.name)) for row in rows)
    return [replace(row, subject=subject) for row, subject in named if subject]


def reported() -> list[Row]:
    file = DATA / "faults/reported/questions.jsonl"
    return read_rows(file, bundled_subjects(), pool_named(WORLD).members())


SETS: dict[str, Callable[[], list[Row]]] = {
    "blind": lambda: on_pools(HERE / "blind_play.jsonl"),
    "play": lambda: on_pools(HERE / "play.jsonl"),
    "dossiers": lambda: published(list(bundled_subjects()), 600),
    "both": lambda: published(with_dossiers_and_articles(), 600),
    "articles": lambda: published(with_articles(), 300),
    "things": lambda: read_rows(DATA / "questions-1.1.jsonl", bundled_subjects()),
    "objects": lambda: objects(in_pool=False),
    "pool-objects": lambda: objects(in_pool=True),
    "reported": reported,
}


def is_firm(row: Row) -> bool:
    return row.label in ("YES", "NO")


@cache
def article(subject: Subject) -> str:
    page = DATA / "pages" / str(subject.reference_url).rpartition("/")[2]
    return extract(page.read_bytes(), "text/html" if page.suffix == ".html" else "text/plain")[1]


async def measure(name: str) -> None:
    rows, right, unknown, citing = list(filter(is_firm, SETS[name]())), 0, 0, 0
    for row in sorted(rows, key=lambda row: row.subject.name):  # so that each dossier is read once
        pages = Pages(article(row.subject) if name in ("articles", "both") else None)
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
