"""Values on their way into and out of rows: subjects, oracles, snapshots and moves."""

from collections.abc import Collection, Iterable
from dataclasses import asdict
from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel, Field

from app.game.contract import Move, Violation, parse
from app.game.wire import canonical, sha256
from app.oracle.rulings import Opinion
from app.store import queries, tables
from app.store.database import Database
from app.store.tables import Json, Snapshot, StoredSource, StoredSubject, Turn
from app.store.transaction import Transaction
from retrieval.documents import Document, Fetched, Passage, SourceStore
from subjects.catalog import name_key
from subjects.pools import Split
from subjects.subject import Subject


class SubjectView(BaseModel):
    name: str
    category: str
    aliases: list[str]
    description: str
    reference_url: str | None
    split: Split | None = Field(
        default=None, description="Only in a pool's list.", exclude_if=lambda split: not split
    )
    matched_alias: str | None = Field(
        default=None,
        description="Only where a search found it by this alias, and not by its name.",
        exclude_if=lambda alias: not alias,
    )

    @property
    def variant(self) -> str:
        return variant_of(self)

    @classmethod
    def of(cls, subject: Subject, split: Split | None = None) -> Self:
        return cls(
            name=subject.name,
            category=subject.category,
            aliases=list(subject.aliases),
            description=subject.description,
            reference_url=subject.reference_url,
            split=split,
        )


def variant_of(subject: Subject | SubjectView) -> str:
    """Tells subjects of one name apart. One whose facts were mended is still the same subject."""
    return sha256(canonical([subject.category, subject.description]))[:8]


def save_subjects(tx: Transaction, subjects: Iterable[Subject]) -> None:
    tx.add_missing(
        [
            StoredSubject(
                key=subject.key,
                name_key=name_key(subject.name),
                identity=subject.identity,
                content=subject.content,
            )
            for subject in sorted(subjects, key=lambda subject: subject.key)
        ]
    )


def load_subject(tx: Transaction, key: str) -> Subject:
    return Subject.of(tx.one(StoredSubject, key=key).content)


def load_subjects(tx: Transaction, keys: Collection[str]) -> dict[str, Subject]:
    return {row.key: Subject.of(row.content) for row in tx.among(StoredSubject, "key", keys)}


def save_oracle(tx: Transaction, description: Json) -> str:
    tx.add_if_new(tables.StoredOracle(id=oracle_id(description), description=description))
    return oracle_id(description)


def oracle_id(description: Json) -> str:
    """A short hash of all that decides a ruling."""
    return sha256(canonical(description))[:12]


def save_snapshots(tx: Transaction, documents: Iterable[Document]) -> None:
    texts = {document.snapshot: document.text for document in documents}
    missing = sorted(texts.keys() - queries.snapshot_states(tx, texts).keys())
    tx.add_missing([Snapshot(sha256=each, content=texts[each].encode()) for each in missing])


def source_record(document: Document) -> Json:
    return {
        "url": document.url,
        "kind": document.kind,
        "title": storable(document.title),
        "snapshot": document.snapshot,
        "fetched_at": document.fetched_at and document.fetched_at.isoformat(),
    }


def excerpt_record(passage: Passage) -> Json:
    span = {"text": passage.text, "start": passage.start, "end": passage.end}
    return source_record(passage.document) | span


def opinion_record(opinion: Opinion) -> Json:
    return asdict(opinion) | {"rationale": storable(opinion.rationale)}


def storable(text: str) -> str:
    """The text without NUL, which PostgreSQL refuses, or lone surrogates, which UTF-8 refuses."""
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()


def move_of(turn: Turn) -> Move:
    """A stored turn's move. What was ruled a violation at the time stays one."""
    move = parse(turn.raw, turn.finish_reason, turn.raw_size)
    kind: Any = turn.violation
    if kind and not (isinstance(move, Violation) and move.kind == kind):
        return Violation(kind, "the reply was rejected when it was played")
    return move


def ruling_flags(stored: list[str] | None, superseding_answer: str | None) -> list[str]:
    return [*(stored or ()), *(["superseded"] if superseding_answer else [])]


def load_documents(tx: Transaction, sources: Iterable[Json]) -> tuple[Document, ...]:
    return tuple(
        Document(
            source["url"],
            source["kind"],
            source["title"],
            tx.one(Snapshot, sha256=source["snapshot"]).content.decode(),
            source["fetched_at"] and datetime.fromisoformat(source["fetched_at"]),
        )
        for source in sources
    )


class DatabaseSourceStore(SourceStore):
    """In the database, so that restarts and replicas fetch nothing."""

    def __init__(self, db: Database) -> None:
        self._db = db

    async def get(self, key: str) -> Fetched | None:
        return await self._db.read(_load_source, key)

    async def put(self, key: str, fetched: Fetched) -> None:
        await self._db.write(_save_source, key, fetched)


def _load_source(tx: Transaction, key: str) -> Fetched | None:
    entry = tx.find(StoredSource, key=key)
    return Fetched(load_documents(tx, entry.documents), entry.fetched_at) if entry else None


def _save_source(tx: Transaction, key: str, fetched: Fetched) -> None:
    save_snapshots(tx, fetched.documents)
    documents = [source_record(document) for document in fetched.documents]
    source = StoredSource(key=key, documents=documents, fetched_at=fetched.fetched_at)
    if not tx.add_if_new(source):
        tx.update(tx.one(StoredSource, key=key), source.model_dump())
