"""Fits the embedded model's weights on the even rows of labelled questions, and prints them.

python -m benchmarks.weights QUESTIONS.jsonl...

Q20_SUBJECTS and Q20_SOURCES choose the pages. They, and whether the files ask about things,
decide which weights these are.
"""

import asyncio
import sys
from collections.abc import Sequence
from contextlib import aclosing
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from app.clock import system_clock
from app.evaluation.labels import Row, read_rows
from app.main import practice_subjects
from app.oracle.dates.comparisons import compute
from app.oracle.embedded.claims import claim_of
from app.oracle.embedded.letters import is_about_letters
from app.oracle.embedded.models import Models, load_models
from app.oracle.embedded.notes import own_notes, profile_of
from app.oracle.embedded.reading import arbitrate, skim
from app.oracle.embedded.weights import Signs
from app.settings import load_settings
from retrieval.documents import Document
from retrieval.memory_store import MemorySourceStore
from retrieval.retriever import Retriever

IN_DOUBT = 2.5  # log-odds; the second weights are fitted on rows that the first put within it
NEWTON_STEPS = 20


def fit(samples: Sequence[tuple[Signs, bool]]) -> Signs:
    """Logistic regression, with a unit normal prior on each weight but the bias."""
    signs: NDArray[np.float64] = np.array([each for each, _ in samples], float)
    holds = np.array([label for _, label in samples], float)
    weights = np.zeros(signs.shape[1])
    prior = np.diag(np.array(Signs._fields) != "bias").astype(float)
    for _ in range(NEWTON_STEPS):
        chance = 1 / (1 + np.exp(-signs @ weights))
        curvature = signs.T * (chance * (1 - chance)) @ signs + prior
        weights += np.linalg.solve(curvature, signs.T @ (holds - chance) - prior @ weights)
    return Signs(*weights.round(2).tolist())


def fit_both(models: Models, rows: Sequence[tuple[Row, tuple[Document, ...]]]) -> list[Signs]:
    """The weights of a skimmed reading, and those of an arbitrated one."""
    skimmed = []
    for row, documents in rows:
        question, today = row.question or "", system_clock().date()
        if is_about_letters(question) or compute(row.subject, question, documents, today):
            continue
        profile = profile_of(models, row.subject, documents)
        claim = claim_of(question, profile.name)
        look_up = partial(own_notes, profile=profile, documents=documents, encoder=models.encoder)
        given = (claim, profile, look_up)
        holds = (row.label == "YES") != claim.negated
        skimmed.append((given, skim(models, *given), holds))
    first = fit([(reading.signs, holds) for _, reading, holds in skimmed])
    doubted = [
        (arbitrate(models, claim, profile, look_up, reading).signs, holds)
        for (claim, profile, look_up), reading, holds in skimmed
        # Rows on things are too few to leave any out.
        if profile.is_dossier_thing or abs(np.dot(first, reading.signs)) < IN_DOUBT
    ]
    return [first, fit(doubted)]


async def main() -> None:
    settings = load_settings()
    subjects = practice_subjects(settings)
    rows = [row for name in sys.argv[1:] for row in read_rows(Path(name), subjects)[::2]]
    async with aclosing(
        Retriever(settings.retrieval(), MemorySourceStore(), system_clock)
    ) as retriever:
        sourced = [
            (row, (await retriever.gather(row.subject)).documents)
            for row in rows
            if row.question and row.label in ("YES", "NO")
        ]
    print(*fit_both(load_models(settings.cache_dir), sourced), sep="\n")


if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit(__doc__)
    asyncio.run(main())
