"""How often a chat oracle is shown the passage that decides a question.

python -m benchmarks.passages

The questions are model-written, in words that the articles don't use. Even lines may be tuned on.
"""

import asyncio
import json
from dataclasses import replace
from mimetypes import guess_type
from pathlib import Path

from app.game.editions import EDITIONS
from app.oracle.chat.backend import ChatBackend
from app.oracle.pipeline import Case
from app.settings import Settings
from retrieval.documents import Document
from retrieval.encoder import load_encoder
from retrieval.extraction.page import extract
from subjects.catalog import read_catalog
from tests.fake_chat import FakeChat, says

PAGES = Path(__file__).resolve().parents[2] / "shared" / "data" / "pages"


async def _nothing() -> tuple[Document, ...]:
    return ()


def cases() -> list[tuple[Case, list[str]]]:
    """Each question, with phrases of which a deciding passage holds one."""
    about = {}
    for subject in read_catalog(PAGES / "catalog.json"):
        page = PAGES / str(subject.reference_url).rpartition("/")[2]
        title, text = extract(page.read_bytes(), str(guess_type(page)[0]))
        description = Document("q20:description", "description", subject.name, subject.description)
        documents = (description, Document(page.name, "reference", title, text))
        about[subject.name] = Case(subject, "", EDITIONS["1.0"].answers, documents, _nothing)
    rows = map(json.loads, Path(__file__).with_suffix(".jsonl").read_bytes().splitlines())
    return [(replace(about[r["subject"]], question=r["question"]), r["deciding"]) for r in rows]


async def shown(case: Case, phrases: list[str], backend: ChatBackend) -> bool:
    ruling = await backend.rule(case)
    return any(phrase in passage.text for passage in ruling.uncited for phrase in phrases)


async def main() -> None:
    encoder, asked = load_encoder(Settings().cache_dir), cases()
    with FakeChat() as chat:
        chat.respond = says("UNKNOWN")
        for title, tokens, ranker, can_search in (
            ("No source that searches", 2500, encoder, False),
            ("With room kept for a search", 2500, encoder, True),
            ("The same, in 4,000 tokens", 4000, encoder, True),
            ("No search, and no encoder", 2500, None, False),
        ):
            backend = ChatBackend(chat.endpoints(), 1, tokens)
            hits = [
                await shown(replace(case, encoder=ranker, can_search=can_search), phrases, backend)
                for case, phrases in asked
            ]
            await backend.aclose()
            half = len(hits) // 2
            print(f"{title}: {sum(hits[1::2])} of {half} tuned on, {sum(hits[::2])} not")


if __name__ == "__main__":
    asyncio.run(main())
