"""How many real questions are settled by computing, and how many of those rightly.

Q20_SOURCES=dossier python -m benchmarks.dates

It uses the subjects and sources of the settings, as `q20 eval` does, and no model.
"""

import asyncio
import json
from pathlib import Path

from app.clock import system_clock
from app.evaluation.labels import read_rows
from app.main import practice_subjects
from app.oracle.dates import compute
from app.settings import load_settings
from retrieval.memory_store import MemorySourceStore
from retrieval.retriever import Retriever

QUESTIONS = Path(__file__).resolve().parents[2] / "shared" / "data" / "questions.jsonl"


async def main() -> None:
    settings = load_settings()
    rows = read_rows(QUESTIONS, practice_subjects(settings))
    retriever = Retriever(settings.retrieval(), MemorySourceStore(), system_clock)
    for half, start in (("even", 0), ("odd", 1)):
        firm = [row for row in rows[start::2] if row.label in ("YES", "NO")]
        settled = right = 0
        for row in firm:
            documents = (await retriever.gather(row.subject)).documents
            ruling = compute(row.subject, row.question or "", documents, system_clock().date())
            if ruling:
                settled += 1
                right += ruling.answer == row.label
                if ruling.answer != row.label:
                    print(f"    {json.dumps(row.fields)}\n    {ruling.rationale}")
        print(f"{half} half: {settled} of {len(firm)} computed, {right} as labelled")
    await retriever.aclose()


if __name__ == "__main__":
    asyncio.run(main())
