"""Subjects with no dossier, each with a short article and the questions that open a round."""

from pathlib import Path

import yaml

from subjects.subject import Subject
from tests.embedded import Pages, ask

OPENINGS = yaml.safe_load(Path(__file__).with_name("openings.yaml").read_text("utf-8"))
ARTICLES = {entry["name"]: entry["article"] for entry in OPENINGS}
SUBJECTS = {e["name"]: Subject(e["name"], e["category"], e["description"]) for e in OPENINGS}


async def about(name, question):
    return await ask(SUBJECTS[name], question, Pages(ARTICLES[name]))
