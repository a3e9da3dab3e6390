"""What the client sends, and how it reads a reply."""

import asyncio
import json
import threading

import pytest
import respx
from hypothesis import given
from hypothesis import strategies as st

from app.llm.client import MAX_BODY_BYTES, ChatClient
from app.llm.completion import Completion, strip_thinking
from app.llm.endpoint import Endpoint
from tests.fake_chat import FakeChat, Reply, error
from tests.shared import DATA, needs_data

pytestmark = pytest.mark.anyio

HELLO = [{"role": "user", "content": "Hello"}]
SCHEMA = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
FORMAT = {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": SCHEMA}}


@pytest.fixture
def chat():
    with FakeChat() as server:
        yield server


async def complete(chat, reply, messages=HELLO, **settings):
    chat.script(reply)
    async with ChatClient(chat.endpoint(**settings)) as client:
        return await client.complete(messages)


async def test_what_is_not_set_is_not_sent(chat):
    await complete(chat, "Hi")
    assert chat.requests[0].body == {"model": "fake", "messages": HELLO}
    assert "authorization" not in chat.requests[0].headers


async def test_key_and_sampling_are_sent_even_when_zero(chat):
    await complete(chat, "Hi", api_key="sk-1", temperature=0, top_p=0.5, seed=0)
    request = chat.requests[0]
    assert request.headers["authorization"] == "Bearer sk-1"
    assert [request.body[name] for name in ("temperature", "top_p", "seed")] == [0, 0.5, 0]


@pytest.mark.parametrize(
    ("base_url", "dialect"),
    [
        ("https://api.openai.com/v1", {"max_completion_tokens": 9, "reasoning_effort": "low"}),
        ("http://localhost:11434/v1", {"max_tokens": 9, "reasoning_effort": "low"}),
        ("https://notopenai.com/v1", {"max_tokens": 9, "reasoning_effort": "low"}),
        (
            "https://openrouter.ai/api/v1",
            {
                "max_tokens": 9,
                "reasoning": {"effort": "low"},
                "provider": {"require_parameters": True},
            },
        ),
    ],
)
async def test_each_provider_gets_the_parameters_that_it_takes(base_url, dialect):
    endpoint = Endpoint(base_url, "m", max_tokens=9, reasoning_effort="low")
    with respx.mock() as mock:
        route = mock.post(f"{base_url}/chat/completions")
        route.respond(json={"choices": [{"message": {"content": "{}"}}]})
        async with ChatClient(endpoint) as client:
            await client.complete(HELLO, SCHEMA)
        sent = json.loads(route.calls.last.request.content)
    assert sent == {"model": "m", "messages": HELLO, "response_format": FORMAT} | dialect


async def test_a_proxy_to_openai_is_recognised_by_its_first_complaint(chat):
    complaint = "'max_tokens' is not supported with this model. Use 'max_completion_tokens'."
    chat.script(error(400, complaint, param="max_tokens"), "one", "two")
    async with ChatClient(chat.endpoint(max_tokens=9)) as client:
        assert [(await client.complete(HELLO)).text for _ in range(2)] == ["one", "two"]
    assert ["max_tokens" in request.body for request in chat.requests] == [True, False, False]
    assert chat.requests[-1].body["max_completion_tokens"] == 9


@pytest.mark.parametrize("text", [" <think>hm</think> {} ", "\x00\ud800é😀", "9" * 5000])
async def test_text_travels_both_ways_exactly_as_it_is(chat, text):
    completion = await complete(chat, text, [{"role": "user", "content": text}])
    assert completion.text == chat.requests[0].messages[0]["content"] == text


async def test_bytes_that_are_not_utf8_are_not_repaired(chat):
    completion = await complete(chat, Reply(body=b'{"choices":[{"message":{"content":"a\xff"}}]}'))
    assert completion.text.encode(errors="surrogateescape") == b"a\xff"


async def test_content_in_parts_is_joined_without_the_thinking(chat):
    parts = [{"type": "thinking", "text": "hm"}, *({"type": "text", "text": t} for t in "ab")]
    body = json.dumps({"choices": [{"message": {"content": parts}}]}).encode()
    assert (await complete(chat, Reply(body=body))).text == "ab"


async def test_a_refusal_and_an_unknown_finish_reason_are_passed_on(chat):
    completion = await complete(chat, Reply(None, "odd", refusal="I can't."))
    assert (completion.text, completion.finish_reason, completion.refusal) == (
        "",
        "odd",
        "I can't.",
    )


@needs_data
@pytest.mark.parametrize("name", ["openai_chat", "openrouter_chat", "openrouter_web_annotations"])
async def test_recorded_replies_are_read(chat, name):
    body = (DATA / "replies" / f"{name}.json").read_bytes()
    recorded = json.loads(body)
    completion = await complete(chat, Reply(body=body))
    assert completion.text == recorded["choices"][0]["message"]["content"]
    assert completion.prompt_tokens == recorded["usage"]["prompt_tokens"]
    assert completion.cost_usd == recorded["usage"].get("cost")


@pytest.mark.parametrize(
    ("reported", "prices", "cost"),
    [
        (0.5, {"price_in": 2, "price_out": 10}, 0.5),
        (0, {"price_in": 2, "price_out": 10}, 0),
        (None, {"price_in": 2, "price_out": 10}, 0.0021),
        (-1, {"price_in": 2}, 0.002),
        (float("nan"), {}, None),
        (None, {}, None),
    ],
)
async def test_cost_is_the_reported_one_or_else_comes_from_prices(chat, reported, prices, cost):
    completion = await complete(chat, Reply("x" * 40, prompt_tokens=1000, cost=reported), **prices)
    assert completion.cost_usd == cost


async def test_a_priced_server_that_counts_no_tokens_is_not_free(chat):
    reply = Reply(body=b'{"choices":[{"message":{"content":"Hi"}}]}')
    assert (await complete(chat, reply, price_in=1, price_out=1)).cost_usd > 0


@pytest.mark.parametrize(("tokens", "cut"), [(2048, True), (5000, False), (10, False), (0, False)])
async def test_a_prompt_cut_short_in_silence_is_noticed(chat, tokens, cut):
    long = [{"role": "user", "content": "word " * 4000}]
    assert (await complete(chat, Reply("Hi", prompt_tokens=tokens), long)).prompt_truncated is cut


def test_a_growing_conversation_whose_count_shrinks_has_lost_context():
    earlier = Completion("", prompt_tokens=4090)
    assert Completion("", prompt_tokens=4050).lost_context_since(earlier)
    assert not Completion("", prompt_tokens=4150).lost_context_since(earlier)
    assert not Completion("").lost_context_since(earlier)


async def test_an_oversized_reply_counts_as_cut_off(chat):
    completion = await complete(chat, "x" * (MAX_BODY_BYTES + 1))
    assert (completion.text, completion.finish_reason) == ("", "length")


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("<think>hm</think>\n{}", "{}"),
        ("no opening tag</think>{}", "{}"),
        ("<think>never closed {}", ""),
        ('{"reason": "it says </think>{}"}', '{"reason": "it says </think>{}"}'),
    ],
)
def test_thinking_is_stripped(text, reply):
    assert strip_thinking(text) == reply


@given(st.text().filter(lambda text: "th" not in text.lower()))
def test_text_without_thinking_is_left_alone(text):
    assert strip_thinking(text) == text


async def test_calls_beyond_the_concurrency_wait_and_connections_are_reused(chat):
    chat.respond = Reply("Hi", delay=0.02)
    async with ChatClient(chat.endpoint(), concurrency=3) as client:
        await asyncio.gather(*(client.complete(HELLO) for _ in range(20)))
    assert (len(chat.requests), chat.connections) == (20, 3)


async def test_hundreds_of_calls_are_in_flight_at_once(chat):
    calls, all_in = 300, threading.Event()  # two sockets each, under the usual limit of 1,024

    def respond(request):
        if len(chat.requests) == calls:
            all_in.set()
        return Reply(request.messages[0]["content"], hold=all_in)

    chat.respond = respond
    async with ChatClient(chat.endpoint(), concurrency=calls) as client:
        asked = [client.complete([{"role": "user", "content": str(n)}]) for n in range(calls)]
        assert [int(reply.text) for reply in await asyncio.gather(*asked)] == list(range(calls))
    assert chat.peak == calls


async def test_a_cancelled_call_gives_back_its_slot(chat):
    chat.script(Reply("late", hold=threading.Event()), "prompt")
    async with ChatClient(chat.endpoint(), concurrency=1) as client:
        stuck = asyncio.create_task(client.complete(HELLO))
        while not chat.requests:  # noqa: ASYNC110 (the server has its own thread)
            await asyncio.sleep(0.01)
        stuck.cancel()
        assert (await client.complete(HELLO)).text == "prompt"


def test_a_client_can_be_built_before_there_is_a_loop(chat):
    client = ChatClient(chat.endpoint())
    assert chat.connections == 0
    chat.script("Hi")

    async def use():
        async with client:
            return await client.complete(HELLO)

    assert asyncio.run(use()).text == "Hi"
