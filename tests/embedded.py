"""The real embedded model, loaded once for the whole suite."""

import os
from contextlib import aclosing
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from app.game.editions import EDITIONS
from app.oracle.embedded.backend import EmbeddedBackend
from app.oracle.embedded.judging import judge_guess
from app.oracle.embedded.models import load_models
from app.oracle.pipeline import PRACTICE, Oracle
from retrieval.documents import Document, Findings
from retrieval.encoder import load_encoder

# Read on import, before any test changes the environment.
CACHE_DIR = Path(os.environ.get("Q20_CACHE_DIR") or user_cache_path("q20"))
NOW = datetime(2026, 12, 1, tzinfo=UTC)


@cache
def encoder():
    return load_encoder(CACHE_DIR)


@cache
def embedded_models():
    return load_models(CACHE_DIR)


class Pages:
    """Stands in for the web: a subject's description and dossier, an article, and search hits."""

    can_search = True

    def __init__(self, article=None, hits=()):
        self.article = article
        self.hits = hits
        self.searches = []

    def shipped(self, subject):
        texts = {"description": subject.description, "dossier": "\n".join(subject.dossier)}
        return tuple(
            Document(f"q20:{k}", k, subject.name, text) for k, text in texts.items() if text
        )

    async def own_pages(self, subject):
        texts = [self.article] if self.article else []
        return Findings(
            tuple(Document("q20:reference", "reference", subject.name, t) for t in texts)
        )

    async def search(self, subject, question, skip=()):
        self.searches.append(question)
        return Findings(tuple(Document("https://example.org/", "web", "", t) for t in self.hits))


async def ask(subject, question, pages=None, edition="1.0", terms=PRACTICE, models=None):
    """The whole oracle's ruling, with the embedded back end."""
    oracle = Oracle(
        EmbeddedBackend(models or embedded_models()), pages or Pages(), lambda: NOW, encoder()
    )
    async with aclosing(oracle):
        return await oracle.rule(subject, question, EDITIONS[edition].answers, terms)


def judge(subject, name, description="", terms=PRACTICE):
    return judge_guess(embedded_models(), subject, name, description or name, terms)
