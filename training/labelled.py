"""Reads the written examples. One on a subject outside the pools' train splits is an error."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from subjects.pools import POOLS, pool_named
from subjects.subject import Subject

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Question:
    text: str
    answer: str
    evidence: tuple[str, ...] | None = ()  # sentences that each bear the answer out, if known
    together: tuple[str, ...] = ()  # sentences that do so only jointly


@dataclass(frozen=True)
class Guess:
    name: str
    description: str
    answer: str
    kind: str = "derived"


@dataclass
class Labelled:
    """All that is written on one subject."""

    on_dossier: list[Question] = field(default_factory=list)
    on_description: list[Question] = field(default_factory=list)
    on_articles: list[tuple[list[str], list[Question]]] = field(default_factory=list)
    guesses: list[Guess] = field(default_factory=list)


def train_subjects() -> list[Subject]:
    return [subject for pool in POOLS for subject in pool_named(pool).members("train")]


def read_labelled() -> dict[Subject, Labelled]:
    named = {subject.name: subject for subject in train_subjects()}
    labelled: dict[Subject, Labelled] = defaultdict(Labelled)
    for row in rows("data"):
        own = labelled[named[row["subject"]]]
        if "article" in row:
            own.on_articles.append((row["article"], []))
            continue
        evidence = None if row["evidence"] is None else tuple(row["evidence"])
        question = Question(
            row["question"], row["answer"], evidence, tuple(row.get("together", ()))
        )
        if row["source"] == "article":
            own.on_articles[-1][1].append(question)
        elif row["source"] == "description":
            own.on_description.append(question)
        else:
            own.on_dossier.append(question)
    for row in rows("guesses"):
        guess = Guess(row["name"], row["description"], row["verdict"], row["kind"])
        labelled[named[row["subject"]]].guesses.append(guess)
    return dict(labelled)


def rows(folder: str) -> Iterator[dict[str, Any]]:
    for file in sorted((HERE / folder).glob("*.jsonl")):
        yield from map(json.loads, file.read_bytes().splitlines())


def wordings(name: str) -> list[str]:
    return (HERE / "wordings" / f"{name}.txt").read_text("utf-8").splitlines()
