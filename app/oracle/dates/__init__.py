"""Rulings on dates and ages, computed from cited values because models invert comparisons.

`grammar` reads the question into one of the `checks`, and `facts` reads the documents.
"""

from collections.abc import Sequence
from datetime import date

from app.oracle.dates.dates import day_number
from app.oracle.dates.facts import read_facts
from app.oracle.dates.grammar import read_question
from app.oracle.rulings import MAX_EXCERPTS, Ruling
from retrieval.documents import Document
from subjects.subject import Subject


def compute(
    subject: Subject, question: str, documents: Sequence[Document], today: date
) -> Ruling | None:
    """None unless the subject's own dates settle the whole question."""
    now = day_number(today)
    check = read_question(question, now)
    finding = check and check(read_facts(subject, documents), now)
    if not finding:
        return None
    excerpts = tuple(dict.fromkeys(fact.passage for fact in finding.facts))[:MAX_EXCERPTS]
    answer = "YES" if finding.holds else "NO"
    return Ruling(answer, f"Computed. {finding.reason}", basis="evidence", excerpts=excerpts)
