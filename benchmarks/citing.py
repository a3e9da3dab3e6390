"""A chat oracle on published questions and saved articles: is it right, and does it cite them?

Q20_LLM_BASE_URL=... Q20_LLM_MODEL=... python -m benchmarks.citing > excerpts.jsonl

It needs ../shared/data. The totals go to stderr. Each answer that cites an article goes to stdout
with those excerpts, to be judged apart. No label is printed, so whoever runs this may also answer
its prompts. `--develop` asks other questions, on which prompts may be tuned.
"""

import argparse
import asyncio
import json
import random
import sys
import threading
from collections.abc import Iterator
from contextlib import aclosing, contextmanager
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from statistics import mean

from app.clock import system_clock
from app.evaluation.labels import Row, read_rows
from app.evaluation.trials import Trial
from app.game.editions import EDITIONS
from app.oracle.chat.backend import ChatBackend
from app.oracle.pipeline import Oracle
from app.settings import Settings
from retrieval.documents import SourceStore
from retrieval.encoder import load_encoder
from retrieval.retriever import Retriever
from subjects.catalog import read_catalog
from subjects.subject import Subject
from tests.shared import DATA

SEED = 23
MEASURED, FOR_DEVELOPING = 100, 30
PATIENCE_SECONDS = 60  # for the articles, which a first question would otherwise go without


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def served_subjects() -> Iterator[list[Subject]]:
    """The catalog's subjects, with their articles on a free port."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=DATA / "pages")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        yield [
            replace(each, reference_url=f"{site}/{str(each.reference_url).rpartition('/')[2]}")
            for each in read_catalog(DATA / "pages/catalog.json")
        ]
        server.shutdown()


def sample(subjects: list[Subject], develop: bool) -> list[Row]:
    rows = read_rows(DATA / "questions.jsonl", subjects)
    firm = [row for row in rows if row.label in ("YES", "NO")]
    drawn = random.Random(SEED).sample(firm, MEASURED + FOR_DEVELOPING)
    return drawn[MEASURED:] if develop else drawn[:MEASURED]


async def ask(rows: list[Row], settings: Settings) -> list[Trial]:
    config = replace(settings.retrieval(), deadline_seconds=PATIENCE_SECONDS)
    retriever = Retriever(config, SourceStore(), system_clock)
    backend = ChatBackend(settings.endpoints(), len(rows), settings.prompt_tokens)
    oracle = Oracle(backend, retriever, system_clock, load_encoder(settings.cache_dir))
    async with aclosing(retriever), aclosing(backend):
        answers = EDITIONS["1.0"].answers
        asked = (oracle.rule(row.subject, str(row.question), answers) for row in rows)
        rulings = await asyncio.gather(*asked)
    return [Trial(row, ruling, 0) for row, ruling in zip(rows, rulings, strict=True)]


def report(trials: list[Trial]) -> None:
    citing = 0
    for trial in trials:
        excerpts = trial.ruling.excerpts
        if from_article := [each.text for each in excerpts if each.document.is_article]:
            citing += 1
            line = {
                "subject": trial.row.subject.name,
                "question": trial.row.question,
                "answer": trial.ruling.answer,
                "excerpts": from_article,
                "also_cited": [each.text for each in excerpts if not each.document.is_article],
            }
            print(json.dumps(line, ensure_ascii=False))
    grades = [trial.grade for trial in trials]
    tokens = [sum(each.prompt_tokens for each in trial.ruling.opinions) for trial in trials]
    with_evidence = sum(bool(trial.ruling.excerpts) for trial in trials)
    print(
        f"{len(trials)} questions: {grades.count('right')} right, {grades.count('wrong')} wrong, "
        f"{grades.count('unknown')} UNKNOWN. {citing} cite the article, and "
        f"{with_evidence - citing} only the description. {tokens.count(0)} needed no model. "
        f"Prompt tokens over all roles: mean {mean(filter(None, tokens)):.0f}, most {max(tokens)}.",
        file=sys.stderr,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--develop", action="store_true")
    develop = parser.parse_args().develop
    settings = Settings(sources=("reference",), fetch_allow=("127.0.0.1",))
    if not settings.endpoints():
        sys.exit("Set Q20_LLM_BASE_URL and Q20_LLM_MODEL.")
    with served_subjects() as subjects:
        report(asyncio.run(ask(sample(subjects, develop), settings)))


if __name__ == "__main__":
    main()
