"""Every way for a call to fail ends in one of our errors, by what can be done about it."""

import json
import socket
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.llm.client import ChatClient
from app.llm.endpoint import Endpoint
from app.llm.errors import (
    BadRequest,
    ChatError,
    ContextOverflow,
    Filtered,
    Misconfigured,
    Outage,
    OutOfCredit,
)
from tests.fake_chat import FakeChat, Reply, error, out_of_credit
from tests.shared import DATA, needs_data

pytestmark = pytest.mark.anyio

HELLO = [{"role": "user", "content": "Hello"}]


def body(value, status=200):
    return Reply(status=status, body=json.dumps(value).encode())


async def raised(endpoint):
    async with ChatClient(endpoint) as client:
        with pytest.raises(ChatError) as caught:
            await client.complete(HELLO)
    return caught.value


async def outcome(reply, **settings):
    """The error, and how many requests it took."""
    with FakeChat(reply) as chat:
        return await raised(chat.endpoint(**settings)), len(chat.requests)


@pytest.mark.parametrize(
    "reply",
    [
        *(error(status) for status in (408, 429, 500, 502, 503)),
        error(402, metadata={"reason": "in_flight_budget_exhausted"}),
        body({"error": {"code": 502, "message": "Model is down"}}),
        body({"choices": [{"message": {"content": "{"}, "error": {"code": "server_error"}}]}),
        body({"choices": [{"message": {"content": "{"}, "finish_reason": "error"}]}),
        error(500, "Context size has been exceeded."),
        body({"choices": []}),
        Reply(body=b"\n   \n"),
        Reply(body=b"<html>Welcome</html>"),
        Reply(body=b"[" * 100_000),
        Reply(body=b"not gzip", headers={"Content-Encoding": "gzip"}),
        Reply(wire=b""),
        Reply(wire=b"\x00\xff\r\n\r\n"),
        Reply(wire=b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"),
    ],
)
async def test_a_failure_that_may_pass_is_an_outage(reply):
    failure, requests = await outcome(reply)
    assert (type(failure), requests) == (Outage, 1)


@pytest.mark.parametrize(
    ("reply", "kind", "advice"),
    [
        (out_of_credit(), OutOfCredit, "credit"),
        (error(429, code="credit_balance_exhausted"), OutOfCredit, "credit"),
        (error(429, code="organization_usage_limit_exceeded"), OutOfCredit, "credit"),
        (error(429, code="project_spend_limit_exceeded"), OutOfCredit, "credit"),
        (error(402, code=402), OutOfCredit, "credit"),
        (error(200, code=402), OutOfCredit, "credit"),
        (error(400, "Your credit balance is too low"), OutOfCredit, "credit"),
        (error(401), Misconfigured, "API key"),
        (
            body([{"error": {"code": 400, "message": "API key not valid."}}], 400),
            Misconfigured,
            "key",
        ),
        (body({"error": "model 'x' not found"}, 404), Misconfigured, "model's name"),
        (Reply(status=301, body=b"", headers={"Location": "/"}), Misconfigured, "base URL"),
        (error(400, code="unsupported_value", param="temperature"), BadRequest, "temperature"),
        (error(400, 'Unknown name "seed"'), BadRequest, "unset the seed"),
        (error(403), BadRequest, "API key"),
        (error(400, type="exceed_context_size_error"), ContextOverflow, "context size"),
        (error(400, code="context_length_exceeded"), ContextOverflow, "context size"),
        (error(400, code="content_filter"), Filtered, "filter"),
        (error(403, metadata={"reasons": ["violence"], "flagged_input": "…"}), Filtered, "filter"),
    ],
)
async def test_a_lasting_failure_is_not_retried_and_says_what_to_fix(reply, kind, advice):
    failure, requests = await outcome(reply)
    assert (type(failure), requests) == (kind, 1)
    assert advice in str(failure)


@needs_data
async def test_a_recorded_error_is_an_outage_even_under_a_200():
    failure, _ = await outcome(Reply(body=(DATA / "replies/openrouter_error.json").read_bytes()))
    assert isinstance(failure, Outage)
    assert "rate-limited upstream" in failure.detail


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "30"}, 30),
        ({"Retry-After": "30", "Retry-After-Ms": "20000"}, 20),
        ({"Retry-After": "inf"}, 3600),
        ({"Retry-After": format_datetime(datetime.now(UTC) + timedelta(days=1), True)}, 3600),
    ],
)
async def test_a_long_retry_after_is_handed_to_the_caller_and_not_waited_for(headers, seconds):
    failure, requests = await outcome(error(429, headers=headers))
    assert (failure.retry_after, requests) == (seconds, 1)


@pytest.mark.parametrize("value", ["soon", "-5", "nan", ""])
async def test_a_senseless_retry_after_is_ignored(value):
    assert (await outcome(error(429, headers={"Retry-After": value})))[0].retry_after is None


async def test_endless_padding_meets_the_deadline():
    failure, _ = await outcome(Reply(drip=True), timeout_seconds=0.2)
    assert isinstance(failure, Outage)
    assert "no reply in 0.2 s" in str(failure)


async def test_a_refused_connection_is_an_outage_that_names_the_host_but_no_password():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        failure = await raised(Endpoint(f"http://me:hunter2@{host}/v1", "m"))
    assert isinstance(failure, Outage)
    assert host in str(failure)
    assert "hunter2" not in failure.explain()


@pytest.mark.parametrize("url", ["", "example", "ftp://x/v1", "http://[::1/v1", "http://x:y/v1"])
async def test_a_malformed_url_is_a_misconfiguration(url):
    failure = await raised(Endpoint(url, "m"))
    assert isinstance(failure, Misconfigured)
    assert "base URL" in str(failure)


async def test_a_malformed_proxy_is_a_misconfiguration(monkeypatch):
    monkeypatch.setenv("all_proxy", "gopher://127.0.0.1")
    failure = await raised(Endpoint("http://model.invalid/v1", "m"))  # fails before any look-up
    assert isinstance(failure, Misconfigured)
    assert "ALL_PROXY" in str(failure)


@pytest.mark.parametrize("key", ["sk-secret", "sk-secret\n", "sk-secreté"])
async def test_no_error_holds_the_key(key):
    failure, _ = await outcome(error(401, f"Incorrect API key: {key}"), api_key=key)
    assert isinstance(failure, Misconfigured)
    assert "sk-secret" not in failure.explain()


async def test_the_servers_words_are_kept_apart_from_the_message():
    failure, _ = await outcome(error(500, "Choked on\n\x1b'Hello'"))
    assert "Hello" not in str(failure)
    assert failure.detail == "Choked on 'Hello'"


KEYS = "choices message content finish_reason refusal usage prompt_tokens cost error code metadata"
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
    max_leaves=8,
)
SHAPED = st.fixed_dictionaries({"choices": st.tuples(JSON), "usage": JSON})


@pytest.fixture(scope="module")
def chat():
    with FakeChat() as server:
        yield server


@given(
    st.sampled_from([200, 400, 500]), st.binary() | (JSON | SHAPED).map(json.dumps).map(str.encode)
)
async def test_any_body_gives_a_well_typed_completion_or_one_of_our_errors(chat, status, content):
    chat.respond = Reply(status=status, body=content)
    async with ChatClient(chat.endpoint()) as client:
        with suppress(ChatError):
            completion = await client.complete(HELLO)
            assert status == 200
            assert isinstance(completion.text, str)
            assert completion.prompt_tokens >= 0
            assert (completion.cost_usd or 0) >= 0
