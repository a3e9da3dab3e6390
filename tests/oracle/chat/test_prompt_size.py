"""A fresh question's prompt tokens over all roles, by a real tokenizer. `-s` prints them."""

import json
from dataclasses import replace
from mimetypes import guess_type
from statistics import median

import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from app.oracle.chat.backend import ChatBackend
from app.oracle.pipeline import Case
from retrieval.documents import Document
from retrieval.extraction.page import extract
from subjects.bundled import bundled_subjects
from tests.fake_chat import FakeChat, says
from tests.shared import DATA, needs_data, read_jsonl

pytestmark = [pytest.mark.anyio, needs_data]

MOST_TOKENS = 2500
QUESTIONS = 40
ANSWERS = ("YES", "NO", "UNKNOWN", "RATHER_YES", "RATHER_NO")  # the longer prompt


@pytest.fixture(scope="module")
def count():
    path = hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json")
    tokenizer = Tokenizer.from_file(path).compile()

    def tokens(request):
        """With the chat template, and with the schema, which hosted models bill as prompt."""
        turns = (f"<|im_start|>{m['role']}\n{m['content']}<|im_end|>\n" for m in request.messages)
        schema = request.body["response_format"]["json_schema"]["schema"]
        text = (
            "".join(turns) + json.dumps(schema, separators=(",", ":")) + "<|im_start|>assistant\n"
        )
        return len(tokenizer.encode(text).ids)

    return tokens


@pytest.fixture(scope="module")
def articles():
    found = {}
    for entry in json.loads((DATA / "pages/catalog.json").read_bytes()):
        url = entry["reference_url"]
        page = DATA / "pages" / url.rpartition("/")[2]
        _, text = extract(page.read_bytes(), guess_type(page)[0])
        found[entry["name"]] = Document(url, "reference", entry["name"], text)
    return found


def citing_most(answer):
    def respond(request):
        passages = request.data["passages"]
        return says(answer, sorted(map(int, passages), key=lambda n: -len(passages[str(n)])))

    return respond


def longest_path(chat, searched):
    """The Oracle cites nothing until it has searched; then the Reviewer differs."""

    def respond(request):
        if searched and len(chat.requests) == 1:
            return says("YES")
        return citing_most("NO" if request.role == "reviewer" else "YES")(request)

    return respond


@pytest.mark.parametrize(
    ("path", "length", "most_calls"),
    [
        ("usual", None, 2),
        ("disputed", None, 3),
        ("longest", None, 4),
        ("longest", 240, 4),
        ("longest", 1000, 3),
    ],
)
@pytest.mark.parametrize("source", ["dossier", "article"])
async def test_a_fresh_question_stays_within_its_tokens(
    count, articles, source, path, length, most_calls
):
    subjects = {subject.name: subject for subject in bundled_subjects()}
    lines = read_jsonl(DATA / "questions.jsonl")[:QUESTIONS]
    totals, calls = [], set()
    with FakeChat() as chat:
        chat.respond = longest_path(chat, searched=path == "longest")
        if path == "usual":
            chat.respond = citing_most("YES")
        backend = ChatBackend(chat.endpoints(), concurrency=1)
        for line in lines:
            subject, question = subjects[line["subject"]], line["question"]
            if length:
                question = (f"{question} " * 100)[:length]
            chat.requests.clear()
            asked = case(subject, question, articles[subject.name], source)
            await backend.rule(replace(asked, can_search=path != "disputed"))
            totals.append(sum(map(count, chat.requests)))
            calls.add(len(chat.requests))
        await backend.aclose()
    print(f"\n{source}, {path}, length {length}: median {median(totals):.0f}, most {max(totals)}")
    assert max(calls) == most_calls
    assert max(totals) <= MOST_TOKENS


def case(subject, question, article, source):
    async def search():
        return (replace(article, kind="web", text=f"{article.text}\n"),)

    description = Document("q20:description", "description", subject.name, subject.description)
    dossier = Document("q20:dossier", "dossier", subject.name, "\n".join(subject.dossier))
    own = dossier if source == "dossier" else article
    return Case(subject, question, ANSWERS, (description, own), search)
