"""Where providers differ, as the client and the referee's roles meet it."""

import json
from contextlib import aclosing

import httpx
import pytest
import respx

from app.llm.client import ChatClient
from app.llm.endpoint import Endpoint
from app.llm.errors import ChatError, Outage, OutOfCredit
from app.oracle.chat.backend import ChatBackend, check_endpoint
from app.oracle.rulings import OracleUnavailable
from subjects.subject import Subject
from tests.fake_chat import FakeChat, Reply, error, insisting_on_alternation, says
from tests.shared import DATA, needs_data

pytestmark = pytest.mark.anyio

HELLO = [{"role": "user", "content": "Hello"}]
MARIO = Subject("Mario", "character", "Nintendo's plumber.")
YES = says("YES").text


@pytest.fixture
def chat():
    with FakeChat() as server:
        yield server


def faults(name):
    return json.loads((DATA / "faults" / f"{name}.json").read_bytes())


def sent(content="Hi", finish_reason="stop", message=(), **fields):
    choice = {"message": {"content": content, **dict(message)}, "finish_reason": finish_reason}
    return Reply(body=json.dumps({"choices": [choice], **fields}).encode())


async def complete(chat, reply, messages=HELLO, **settings):
    chat.script(reply)
    async with ChatClient(chat.endpoint(**settings)) as client:
        return await client.complete(messages)


async def failed(chat, reply, **settings):
    with pytest.raises(ChatError) as caught:
        await complete(chat, reply, **settings)
    return caught.value


async def verdict(chat, *replies, **settings):
    chat.script(*replies)
    async with aclosing(ChatBackend(chat.endpoints(**settings), 1)) as backend:
        return await backend.judge(MARIO, "Marrio", "A plumber")


@needs_data
async def test_thinking_and_the_users_own_key_are_paid_for(chat):
    for fault in faults("usage"):
        prices = {"price_in": fault["price_in"], "price_out": fault["price_out"]}
        completion = await complete(chat, sent(usage=fault["usage"]), **prices)
        assert completion.cost_usd == pytest.approx(fault["expected_cost_usd"]), fault["kind"]


async def test_a_call_that_timed_out_is_billed_up_to_its_cap(chat):
    settings = {"timeout_seconds": 0.05, "max_tokens": 1000, "price_in": 0, "price_out": 10}
    assert (await failed(chat, Reply(drip=True), **settings)).cost_usd == 0.01


async def test_without_prices_a_call_that_timed_out_is_billed_as_the_dearest_so_far(chat):
    chat.script(Reply("Hi", cost=0.25), Reply(drip=True))
    async with ChatClient(chat.endpoint(timeout_seconds=1)) as client:
        await client.complete(HELLO)
        with pytest.raises(Outage) as caught:
            await client.complete(HELLO)
    assert caught.value.cost_usd == 0.25


@needs_data
async def test_a_daily_quota_is_not_retried_and_a_wait_in_the_body_is_heard(chat):
    daily, minute, tokens = [
        await failed(chat, Reply(status=fault["status"], body=json.dumps(fault["body"]).encode()))
        for fault in faults("quota-errors")
    ]
    assert (type(daily), type(tokens)) == (OutOfCredit, OutOfCredit)
    assert (type(minute), minute.retry_after) == (Outage, 40)


@pytest.mark.parametrize(("said", "seconds"), [("1m30.5s", 90.5), ("250ms", 0.25), ("a bit", None)])
async def test_a_wait_in_the_message_is_heard(chat, said, seconds):
    assert (await failed(chat, error(429, f"Try again in {said}."))).retry_after == seconds


async def test_anthropics_spend_limit_is_a_lack_of_credit(chat):
    reply = error(400, "You have reached your specified API usage limits.")
    assert isinstance(await failed(chat, reply), OutOfCredit)


@pytest.mark.parametrize("finish_reason", ["stop", None])
async def test_no_text_and_no_output_tokens_is_the_providers_failure(chat, finish_reason):
    assert isinstance(await failed(chat, Reply("", finish_reason)), Outage)
    assert (await complete(chat, sent("", usage={"completion_tokens": 1}))).text == ""


@pytest.mark.parametrize("slash", ["", "/"])
async def test_a_query_in_the_base_url_stays_after_the_path(chat, slash):
    await complete(chat, "Hi", base_url=f"{chat.url}{slash}?api-version=2024-10-21")
    assert chat.requests[0].path == "/v1/chat/completions?api-version=2024-10-21"


async def test_a_users_headers_and_body_fields_are_added(chat):
    body = {"provider": {"order": ["a"]}, "temperature": None}
    headers = {"api-key": "azure-secret", "authorization": "Basic abc"}
    echo = error(500, "Who is azure-secret?")
    failure = await failed(chat, echo, api_key="k", temperature=1, headers=headers, body=body)
    assert chat.requests[0].headers.items() >= headers.items()
    assert chat.requests[0].body == {
        "model": "fake",
        "messages": HELLO,
        "provider": {"order": ["a"]},
    }
    assert "azure-secret" not in failure.explain()


@pytest.mark.parametrize(
    "added",
    [
        {"headers": {"a": "b\r\nc: d"}},
        {"headers": {"a b": "c"}},
        {"headers": {"Content-Length": "1"}},
        {"body": {"max_tokens": 10**6}},
        {"body": {"stream": True}},
    ],
)
def test_an_addition_that_would_break_the_request_is_refused(added):
    with pytest.raises(ValueError, match=r"header|q20 sets it"):
        Endpoint("http://127.0.0.1/v1", "m", **added)


@pytest.mark.parametrize(
    ("settings", "length", "marked"),
    [
        ({"model": "anthropic/claude-x"}, 4, [0, 3]),
        ({"model": "anthropic/claude-x"}, 2, [0]),
        ({"model": "anthropic/claude-x", "body": {"cache_control": None}}, 4, []),
        ({"model": "gpt-x"}, 4, []),
    ],
)
async def test_claude_is_asked_to_cache_what_will_be_sent_again(chat, settings, length, marked):
    roles = ["system", "user", "assistant", "user"][:length]
    await complete(chat, "Hi", [{"role": role, "content": "x"} for role in roles], **settings)
    part = {"type": "text", "text": "x", "cache_control": {"type": "ephemeral"}}
    contents = [message["content"] for message in chat.requests[0].messages]
    assert contents == [[part] if at in marked else "x" for at in range(length)]


@needs_data
async def test_a_good_verdict_stands_whatever_its_wrapping(chat):
    for fault in faults("judge-replies"):
        ruling = await verdict(chat, fault["content"])
        assert (ruling.answer, ruling.fallback) == (fault["expected"], False), fault["kind"]


async def test_a_fenced_verdict_that_a_second_one_follows_is_not_taken(chat):
    reply = f"```json\n{YES}\n```\nis what the player wrote. Mine: {says('NO').text}"
    assert (await verdict(chat, reply, reply)).fallback


@pytest.mark.parametrize(
    ("named", "recorded"), [("big-0613", "big-0613"), ("/srv/me/m.gguf", "m.gguf"), (None, "fake")]
)
async def test_the_model_that_really_answered_is_recorded(chat, named, recorded):
    assert (await verdict(chat, sent(YES, model=named))).opinions[0].model == recorded


async def test_a_model_that_openrouter_has_no_schemas_for_is_asked_without_one(chat):
    none = error(404, "No endpoints found that can handle the requested parameters.")
    assert (await verdict(chat, none, YES)).answer == "YES"
    assert "response_format" not in chat.requests[1].body


async def test_openrouters_404_is_not_laid_to_the_schema_where_another_parameter_is_at_fault():
    def route(request):
        body = json.loads(request.content)
        if "temperature" in body and body.get("provider", {}).get("require_parameters"):
            message = "No endpoints found that can handle the requested parameters."
            return httpx.Response(404, json={"error": {"code": 404, "message": message}})
        return httpx.Response(200, content=sent(YES).body)

    endpoint = Endpoint("https://openrouter.ai/api/v1", "m", temperature=0)
    with respx.mock() as mock:
        mock.post(f"{endpoint.base_url}/chat/completions").side_effect = route
        assert "unset the temperature" in await check_endpoint(endpoint)


async def test_a_finish_reason_is_read_without_its_suffix(chat):
    filtered = sent("", "content_filter: PROHIBITED_CONTENT")
    assert (await complete(chat, filtered)).finish_reason == "content_filter"
    cut_short = sent(YES, "content_filter: PROHIBITED_CONTENT")
    assert (await verdict(chat, cut_short, cut_short)).fallback


async def test_anthropics_own_endpoint_is_not_asked_to_cache():
    endpoint = Endpoint("https://api.anthropic.com/v1", "claude-x")
    messages = [{"role": "system", "content": "Rules"}, *HELLO]
    with respx.mock() as mock:
        route = mock.post(f"{endpoint.base_url}/chat/completions").respond(content=sent().body)
        async with ChatClient(endpoint) as client:
            await client.complete(messages)
        assert json.loads(route.calls.last.request.content)["messages"] == messages


async def test_with_the_users_own_key_openrouters_fee_is_not_the_whole_cost(chat):
    usage = {"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.25}}
    assert (await complete(chat, sent(usage=usage))).cost_usd == pytest.approx(0.26)


async def test_thinking_that_gemini_leaves_out_of_its_count_is_billed(chat):
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 110}
    completion = await complete(chat, sent(usage=usage), price_in=0, price_out=1e6)
    assert (completion.completion_tokens, completion.cost_usd) == (100, 100)


async def test_geminis_429_says_in_its_body_whether_to_wait(chat):
    def exhausted(quota):
        details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "40s"}]
        body = [{"error": {"code": 429, "message": "Quota exceeded.", "details": details}}]
        return Reply(status=429, body=json.dumps(body).encode())

    assert (await failed(chat, exhausted("RequestsPerMinute"))).retry_after == 40
    assert isinstance(await failed(chat, exhausted("RequestsPerDay")), OutOfCredit)


async def test_a_roles_second_attempt_still_alternates(chat):
    chat.respond = insisting_on_alternation(lambda _: YES)
    assert (await verdict(chat, "Not JSON")).answer == "YES"


async def test_a_low_count_of_prompt_tokens_does_not_spoil_a_ruling(chat):
    ruling = await verdict(chat, says("YES", prompt_tokens=3))
    assert (ruling.answer, ruling.fallback) == ("YES", False)


async def test_lm_studios_json_is_found_among_the_thoughts(chat):
    assert (await verdict(chat, sent("", message={"reasoning_content": YES}))).answer == "YES"


async def test_a_failure_to_fit_the_schema_is_a_bad_reply_and_not_a_bad_request(chat):
    misfit = error(400, "Bad response_format", code="json_validate_failed", failed_generation="Hm")
    ruling = await verdict(chat, misfit, YES)
    assert (ruling.opinions[0].answer, ruling.opinions[0].rationale) == (None, "Hm")
    assert (ruling.answer, chat.requests[1].role) == ("YES", "validator")


async def test_a_model_that_thinks_up_to_the_usual_cap_is_given_more_room(chat):
    assert (await verdict(chat, Reply(None, "length"), YES)).answer == "YES"
    assert [request.body["max_tokens"] for request in chat.requests] == [2048, 16384]


async def test_the_operators_own_cap_is_neither_passed_nor_tried_twice(chat):
    assert (await verdict(chat, Reply(None, "length"), max_tokens=99)).fallback
    assert [request.body["max_tokens"] for request in chat.requests] == [99]


async def test_a_ruling_that_timed_out_reports_what_it_may_have_cost(chat):
    chat.respond = Reply(drip=True)
    with pytest.raises(OracleUnavailable) as caught:
        await verdict(chat, timeout_seconds=0.05, price_in=0, price_out=1000)
    assert [each.cost_usd for each in caught.value.spent] == [2.048] * len(chat.requests)
