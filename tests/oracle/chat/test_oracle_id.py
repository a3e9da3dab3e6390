"""The oracle id covers all that decides a chat oracle's rulings."""

import zlib

import pytest

from app.game.editions import EDITIONS
from app.game.wire import canonical, sha256
from app.main import describe, open_oracle
from subjects.subject import Subject
from tests.fake_chat import FakeChat, referee, says
from tests.referee import Clock, ok, serving, settings_for

pytestmark = pytest.mark.anyio

# When rulings change, raise a METHOD so that the id does too, and add a line. Never edit one.
RULINGS_BY_ID = {
    "6533cd044609": "52ceaf5c7ae1",
    "58c040f90372": "52ceaf5c7ae1",
    "1b01fbca6a18": "3d1b43e21ec3",
    "835dc80d04eb": "3d1b43e21ec3",
}

CURIE = Subject(
    "Marie Curie",
    "person",
    "A physicist and chemist.",
    dossier=("She was born in Warsaw in 1867.", "She discovered radium.", "She died in 1934."),
)
QUESTIONS = (
    "Was she born before 1900?",
    "Did she work on 1408?",
    "Did she discover radium?",
    "Was she born in Warsaw?",
    "Does her name start with M?",
    "What is her name?",
)


def by_the_prompt(request):
    """A model whose reply turns on every byte that it is shown, but for the date."""
    digest = zlib.crc32(repr(request.messages).replace(request.data.get("today", ""), "").encode())
    return says("YES" if digest % 3 else "NO", [1 + digest % 2], str(digest))


def fingerprint(value):
    return sha256(canonical(value))[:12]


async def description(tmp_path, **overrides):
    model = {"base_url": "http://127.0.0.1/v1", "model": "fake"} | overrides.pop("llm", {})
    settings = settings_for(tmp_path, llm=model, **overrides)
    async with open_oracle(settings) as oracle:
        return describe(oracle, settings)


async def test_rulings_do_not_change_unless_the_id_does(tmp_path):
    with FakeChat() as chat:
        chat.respond = by_the_prompt
        settings = settings_for(tmp_path, chat)
        async with open_oracle(settings) as oracle:
            rulings = [await oracle.rule(CURIE, q, EDITIONS["1.1"].answers) for q in QUESTIONS]
            rulings.append(await oracle.judge(CURIE, "Curie", "A chemist"))
            spelling = [await oracle.is_spelling(question) for question in QUESTIONS]
            oracle_id = fingerprint(describe(oracle, settings))
    told = [[r.answer, r.basis, r.rationale, [e.text for e in r.excerpts]] for r in rulings]
    ruled = fingerprint([told, spelling])
    assert oracle_id in RULINGS_BY_ID, f'a new id: add "{oracle_id}": "{ruled}" to RULINGS_BY_ID'
    assert RULINGS_BY_ID[oracle_id] == ruled, "the rulings changed and the id didn't"


@pytest.mark.parametrize(
    "change",
    [
        {"llm": {"temperature": 0}},
        {"llm": {"reasoning_effort": "low"}},
        {"llm": {"max_tokens": 100}},
        {"llm": {"body": '{"top_k": 5}'}},
        {"judge": {"temperature": 1}},
        {"prompt_tokens": 4000},
    ],
)
async def test_what_changes_a_ruling_changes_the_id(tmp_path, change):
    assert await description(tmp_path, **change) != await description(tmp_path)


async def test_keys_prices_and_timeouts_do_not(tmp_path):
    model = {"api_key": "secret", "price_in": 1, "timeout_seconds": 5}
    assert await description(tmp_path, llm=model) == await description(tmp_path)


async def test_without_the_encoder_it_starts_and_says_so(tmp_path):
    (tmp_path / "file").touch()
    without = await description(tmp_path, cache_dir=tmp_path / "file")
    assert "by words alone" in without["prompts"]["encoder"]
    assert without != await description(tmp_path)


def test_the_date_is_the_referees_and_is_not_in_the_id(tmp_path):
    clock, ids = Clock(), set()
    with FakeChat(referee()) as chat:
        for today in ("2026-06-01", "2026-06-02"):
            with serving(settings_for(tmp_path, chat), clock=clock) as api:
                chat.requests.clear()
                api.register(today).practise().ask(f"Is it famous in {len(ids)} lands?")
                assert [request.data["today"] for request in chat.requests] == [today] * 2
                ids.add(ok(api.get("/healthz"))["oracle"])
            clock.advance(days=1)
    assert len(ids) == 1
