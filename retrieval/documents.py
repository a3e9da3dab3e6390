"""The values that retrieval hands out."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Literal

from retrieval.memory import SHARED, Memory

Kind = Literal["description", "dossier", "reference", "wikipedia", "wikidata", "web"]


@dataclass(frozen=True)
class Document:
    """A source's extracted text: one paragraph, heading or table row a line."""

    url: str
    kind: Kind
    title: str
    text: str
    fetched_at: datetime | None = None  # None for what comes with the subject
    memory: Memory = SHARED

    @property
    def is_article(self) -> bool:
        return self.kind in ("reference", "wikipedia", "web")

    @cached_property
    def snapshot(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()


@dataclass(frozen=True)
class Passage:
    """A span of a document, in code points."""

    document: Document
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.document.text[self.start : self.end]


@dataclass(frozen=True)
class Findings:
    documents: tuple[Document, ...]
    unreachable: tuple[str, ...] = ()  # names of sources; one with nothing to say is not here
    # By source, why it had no page of the subject's own, such as that it answered 404.
    missing: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Fetched:
    documents: tuple[Document, ...]
    fetched_at: datetime


class SourceStore:
    """Keeps what sources gave. This one lasts as long as its process; the referee's, for good."""

    def __init__(self) -> None:
        self._fetched: dict[str, Fetched] = {}

    async def get(self, key: str) -> Fetched | None:
        return self._fetched.get(key)

    async def put(self, key: str, fetched: Fetched) -> None:
        self._fetched[key] = fetched
