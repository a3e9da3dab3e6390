"""Turns the labelled questions into what the reader would be shown for each."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from app.oracle.embedded.notes import own_notes, wording
from app.oracle.embedded.reader import layout
from retrieval.documents import Document, Kind, Passage
from retrieval.encoder import Encoder, Vocabulary
from retrieval.extraction.page import extract
from retrieval.ranking import rank
from subjects.bundled import bundled_subjects
from subjects.pools import WORLD, pool_named
from subjects.subject import Subject

FILES = sorted(Path(__file__).with_name("data").glob("*.jsonl"))
STATED = Path(__file__).with_name("stated.jsonl")  # invented facts, each shown and left out
SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"

# The published subjects that no evaluation or test of faults uses, with their saved articles.
PUBLISHED = {"Achilles": "Achilles.html", "Albert Schweitzer": "Albert_Schweitzer.txt"}
PUBLISHED_OF_A_KIND = 200  # the most of one subject and answer, lest it learn the subject by heart
ON_ARTICLE = 0.6

# Shares of our own questions on dossiers.
DESCRIPTION_ALONE = 0.3  # of those that need no more: many catalogs give no more
STRANGER = 0.06  # get a fact about another subject, as a search may bring


@dataclass(frozen=True)
class Example:
    subject: str
    source: str
    question: str
    answer: str
    notes: list[str]
    supports: list[bool] | None  # whether each note alone bears the answer out, if that is labelled
    tokens: list[int]
    spans: list[tuple[int, int]]


def published(encoder: Encoder, vocabulary: Vocabulary) -> Iterator[Example]:
    """Questions that agents really asked, on real articles. Their evidence is not labelled."""
    rows = [json.loads(line) for line in (SHARED / "questions.jsonl").read_bytes().splitlines()]
    for subject in (each for each in bundled_subjects() if each.name in PUBLISHED):
        _, text = extract((SHARED / "pages" / PUBLISHED[subject.name]).read_bytes(), "text/plain")
        article = _document(subject, "reference", [text])
        for answer in ("YES", "NO"):
            alike = [
                row for row in rows if (row["subject"], row["answer"]) == (subject.name, answer)
            ]
            for row in alike[:PUBLISHED_OF_A_KIND]:
                on_article = random.Random(row["question"]).random() < ON_ARTICLE
                documents = [_description(subject), article if on_article else _dossier(subject)]
                notes = own_notes(subject, row["question"], documents, encoder)
                source = "article" if on_article else "dossier"
                yield _example(vocabulary, subject, row | {"source": source}, notes)


def written(file: Path, encoder: Encoder, vocabulary: Vocabulary) -> Iterator[Example]:
    """Our own questions. One on any subject outside the pool's train split is an error."""
    train = {subject.name: subject for subject in pool_named(WORLD).members("train")}
    articles = {}
    for line in file.read_text("utf-8").splitlines():
        row, chance = json.loads(line), random.Random(line)
        subject = train[row["subject"]]
        if "article" in row:
            articles[subject] = _document(subject, "reference", row["article"])
            continue
        documents = [_description(subject)]
        plain = not row["evidence"] or subject.description in row["evidence"]
        if row["source"] == "article":
            documents.append(articles[subject])
        elif row["source"] == "dossier" and (not plain or chance.random() > DESCRIPTION_ALONE):
            documents.append(_dossier(subject))
        notes = own_notes(subject, row["question"], documents, encoder)
        if row["source"] == "dossier" and chance.random() < STRANGER:
            notes[max(1, len(notes) - 1) :] = _stranger(subject, row["question"], chance)
        yield _example(vocabulary, subject, row, notes)


def _example(
    vocabulary: Vocabulary, subject: Subject, row: dict[str, Any], notes: list[Passage]
) -> Example:
    texts = [wording(note) for note in notes]
    tokens, spans = layout(vocabulary, subject, texts, row["question"])
    supports = None
    if "evidence" in row:
        supports = [any(n.text in fact for fact in row["evidence"]) for n in notes[: len(spans)]]
    return Example(
        subject.name, row["source"], row["question"], row["answer"], texts, supports, tokens, spans
    )


def _stranger(subject: Subject, question: str, chance: random.Random) -> list[Passage]:
    alike = [
        each for each in pool_named(WORLD).members("train", subject.category) if each != subject
    ]
    return rank(question, [_dossier(each) for each in chance.sample(alike, 5)], 1)


def _description(subject: Subject) -> Document:
    return _document(subject, "description", [subject.description])


def _dossier(subject: Subject) -> Document:
    return _document(subject, "dossier", list(subject.dossier))


def _document(subject: Subject, kind: Kind, lines: list[str]) -> Document:
    return Document(f"q20:{kind}", kind, subject.name, "\n".join(lines))
