"""The embedded judge, on guesses that it was not trained on.

python -m benchmarks.guesses [SET...]

All sets but "new" need ../shared/data. Each miss is printed.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from app.evaluation.labels import Row, read_rows
from benchmarks.accuracy import HERE, on_pools
from subjects.bundled import bundled_subjects
from subjects.catalog import read_catalog
from subjects.pools import WORLD, pool_named
from tests.embedded import judge
from tests.shared import DATA, read_jsonl


def outside(name: str) -> list[Row]:
    made_up = read_catalog(DATA / "faults/catalog.json")
    rows = read_jsonl(DATA / name)
    for row in rows:
        if "verdict" in row:  # it says more than "wins", and a row may have only one label
            row.pop("wins", None)
    with TemporaryDirectory() as folder:
        file = Path(folder, "guesses.jsonl")
        file.write_text("\n".join(map(json.dumps, rows)))
        return read_rows(file, bundled_subjects(), made_up, pool_named(WORLD).members())


SETS: dict[str, Callable[[], list[Row]]] = {
    "new": lambda: on_pools(HERE / "new_guesses.jsonl"),
    "reported": lambda: outside("faults/reported/guesses.jsonl"),
    "faults": lambda: outside("faults/guesses.jsonl") + outside("hard-guesses.jsonl"),
    "published": lambda: outside("guesses.jsonl"),
}


def measure(name: str) -> None:
    judged = [(row, judge(row.subject, row.name, row.description)) for row in SETS[name]()]
    for row, ruling in judged:
        if ruling.answer not in row.accepted:
            print(f"  {row.subject.name}: {row.name} | {row.description} | {ruling.rationale}")
    right = [ruling.answer for row, ruling in judged if row.label == "YES"]
    wrong = [ruling.answer for row, ruling in judged if row.label != "YES"]
    ended = sum(
        ruling.answer == "UNKNOWN" for row, ruling in judged if "UNKNOWN" not in row.accepted
    )
    print(
        f"{name}: {right.count('YES')} of {len(right)} right guesses win, "
        f"and {wrong.count('YES')} of {len(wrong)} wrong ones; {ended} wrongly end the round"
    )


if __name__ == "__main__":
    for chosen in sys.argv[1:] or SETS:
        measure(chosen)
