"""The values that retrieval hands out."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal, Protocol

from subjects.subject import Subject

Kind = Literal["description", "dossier", "reference", "wikipedia", "wikidata", "web"]


@dataclass(frozen=True)
class Document:
    """A source's extracted text: one paragraph, heading or table row a line."""

    url: str
    kind: Kind
    title: str
    text: str
    fetched_at: datetime | None = None  # None for what comes with the subject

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


class Research(Protocol):
    """What an oracle may ask of retrieval. Neither call raises when a source fails."""

    async def gather(self, subject: Subject) -> Findings:
        """The subject's own pages, its description first."""

    async def search(self, subject: Subject, question: str) -> Findings:
        """Other pages that may bear on the question; none if no source can search."""


@dataclass(frozen=True)
class Fetched:
    documents: tuple[Document, ...]
    fetched_at: datetime


class SourceStore(Protocol):
    """Keeps what a source gave across restarts. Retrieval itself never touches the database."""

    async def get(self, key: str) -> Fetched | None: ...

    async def put(self, key: str, fetched: Fetched) -> None: ...
