"""What goes to the model, and what reaches the referee of its reply."""

import base64
import json

import pytest

from q20_client import alternating
from tests import fake_chat
from tests.fake_chat import Reply, ask, guesser
from tests.guesser.commands import MOVES, ROUNDS, TURNS
from tests.referee import ok

TRIAL = QUESTION = json.dumps(MOVES[0])


def first_turn(bench, model, *replies):
    """The turn that the referee recorded for these replies, which open the run."""
    model.script(TRIAL, *replies)
    audits = bench.audits(bench.report("--parallel", "1"))
    return min(audits, key=lambda audit: audit["created_at"])["turns"][0]


def test_the_model_sees_exactly_the_referees_conversation(api, bench, model):
    agent = api.register()
    untidy = json.dumps(ask("  Is she née Byron?\n"), indent=3)
    model.respond = guesser(untidy, "not JSON", *MOVES)

    bench.report(Q20_AGENT_KEY=agent.key)

    conversations = [each["messages"] for each in ok(agent.get("/v1/sessions"))["items"]]
    prefixes = [
        alternating(messages[: end + 1])
        for messages in conversations
        for end, message in enumerate(messages[:-1])
        if message["role"] == "user"
    ]
    seen = [request.messages for request in model.requests[1:]]
    assert sorted(seen, key=json.dumps) == sorted(prefixes, key=json.dumps)


def test_a_run_with_format_errors_ends_where_roles_must_alternate(bench, model):
    moves = ("Hello!", MOVES[0], "Hm.", "Hmm.", *MOVES[1:])
    model.respond = fake_chat.insisting_on_alternation(guesser(*moves))

    report = bench.report()

    replies = [turn["reply"] for turn in bench.turns(report)]
    assert (report["success_rate"], replies.count("FORMAT_ERROR")) == (1, 3 * ROUNDS)


def test_extra_headers_and_fields_go_to_the_model_alone(bench, model, relay):
    extras = ("--body", '{"top_k": 5, "response_format": null}', "--url", relay.url)
    azure = ("--base-url", f"{model.url}/chat/completions?api-version=1")

    bench.report(*extras, *azure, Q20_GUESSER_HEADERS='{"api-key": "secret"}')

    sent = model.requests[-1]
    assert sent.path == "/v1/chat/completions?api-version=1"
    assert (sent.headers["api-key"], sent.body["top_k"]) == ("secret", 5)
    assert "response_format" not in sent.body
    assert "secret" not in str(relay.seen)
    assert "Registered" in bench("--url", relay.url).stderr


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("--headers", "api-key: secret"),
        ("--headers", '{"api-key": ["secret"]}'),
        ("--headers", '{"api-key": "secret\\n"}'),
        ("--body", "[]"),
        ("--body", '{"top_k": NaN}'),
        ("--body", '{"messages": []}'),
    ],
)
def test_unusable_extras_are_refused_unquoted(bench, option, value):
    result = bench(option, value)

    assert (result.exit_code, "secret" in result.output) == (2, False)


def test_the_model_that_answered_and_its_whole_cost_are_reported(bench, model):
    def routed(request):
        reply = json.loads(guesser(*MOVES)(request).content(request))
        upstream = {"upstream_inference_cost": 0.25}
        usage = reply["usage"] | {"cost": 0, "is_byok": True, "cost_details": upstream}
        return Reply(body=json.dumps(reply | {"usage": usage, "model": "tiny-0601"}).encode())

    model.respond = routed

    report = bench.report()

    assert (report["answered_by"], report["spent_usd"]) == (["tiny-0601"], 0.25 * (TURNS + 1))
    assert report["cost_per_round_usd"] == 0.25 * TURNS / ROUNDS


def test_only_the_schema_is_asked_for_unless_told_otherwise(api, bench, model):
    bench.report()

    body = model.requests[-1].body
    assert body.keys() == {"model", "messages", "response_format"}
    schema = ok(api.get("/v1/editions/1.0"))["action_schema"]
    assert body["response_format"]["json_schema"]["schema"] == schema


def test_settings_and_the_key_go_to_the_model(bench, model, config):
    options = "--reasoning-effort low --temperature 0 --top-p 0.9 --seed 7 --max-tokens 99"

    result = bench("--no-schema", *options.split(), Q20_GUESSER_API_KEY="sk-secret")

    request = model.requests[-1]
    assert request.body | {"messages": []} == {
        "model": "tiny",
        "messages": [],
        "reasoning_effort": "low",
        "temperature": 0,
        "top_p": 0.9,
        "seed": 7,
        "max_tokens": 99,
    }
    assert request.headers["authorization"] == "Bearer sk-secret"
    kept = [file.read_text() for file in config.rglob("*.json")]
    assert "sk-secret" not in "".join([result.output, *kept])


@pytest.mark.parametrize(
    ("reply", "violation"),
    [
        (Reply(f"<think>Hm.</think>{QUESTION}"), "invalid_json"),
        (Reply(f"```json\n{QUESTION}\n```"), "invalid_json"),
        (Reply(f"\n {QUESTION} \n"), None),
        (Reply(QUESTION.replace("she", "\ud800\x00")), "invalid_json"),
        (Reply(QUESTION.replace("she", "\udcc3\udca9")), "invalid_json"),
        (Reply(QUESTION, "length"), "output_limit_exceeded"),
        (Reply(None, "MAX_TOKENS"), "output_limit_exceeded"),
        (Reply(None, refusal="No."), "empty_output"),
        (Reply(QUESTION, "content_filter"), "incomplete_output"),
        (Reply(QUESTION, None), None),
        (Reply(QUESTION, "all done\x00\ud800"), None),
    ],
)
def test_a_reply_is_played_byte_for_byte(bench, model, reply, violation):
    turn = first_turn(bench, model, reply)

    raw = base64.b64decode(turn["raw_base64"]) if turn["raw_base64"] else turn["raw"].encode()
    assert raw == (reply.text or "").encode(errors="surrogatepass")
    assert turn["violation"] == violation


def test_a_reply_too_large_to_post_is_still_a_move(bench, model):
    assert first_turn(bench, model, "a" * 2_000_000)["violation"] == "output_limit_exceeded"


def test_finish_reason_tokens_and_cost_are_passed_on(bench, model):
    turn = first_turn(bench, model, Reply(QUESTION, "end_turn", cost=0.25, prompt_tokens=500))

    assert (turn["finish_reason"], turn["cost_usd"]) == ("stop", 0.25)
    assert turn["tokens"] == 500 + len(QUESTION) // 4


@pytest.mark.parametrize(
    "outage",
    [
        fake_chat.outage(),
        fake_chat.error(429, headers={"retry-after-ms": 10}),
        fake_chat.error(200, code=502),
        Reply(wire=b""),
        Reply(body=b"   "),
        Reply('{"result', "error"),
        Reply('{"result', "abort"),
        Reply(None, None),
    ],
)
def test_an_outage_is_retried_and_is_no_format_error(bench, model, outage):
    turn = first_turn(bench, model, outage)

    assert (turn["raw"], turn["reply"]) == (QUESTION, "YES")


@pytest.mark.parametrize("outage", [fake_chat.outage(), Reply(wire=b"")])
def test_an_outage_during_the_trial_call_is_retried(bench, model, outage):
    model.script(outage)

    assert bench.report()["format_compliance"] == 1


def test_a_billed_failure_counts_toward_the_turns_cost(bench, model):
    broken = Reply('{"res', "error", cost=0.5)

    assert first_turn(bench, model, broken, Reply(QUESTION, cost=0.25))["cost_usd"] == 0.75


def test_no_text_and_no_output_tokens_is_never_the_models_move(bench, model):
    assert first_turn(bench, model, *[Reply(None, None), Reply("")] * 2)["raw"] == QUESTION


def test_a_filtered_prompt_does_not_wedge_the_run(bench, model):
    blocked = fake_chat.error(403, "Flagged by moderation.")

    assert first_turn(bench, model, blocked)["violation"] == "incomplete_output"


@pytest.mark.parametrize("trouble", [fake_chat.outage(3000), fake_chat.out_of_credit()])
def test_a_lasting_failure_stops_the_run_and_spoils_no_turn(bench, model, trouble):
    model.script(*[TRIAL] * 4)
    model.respond = trouble
    stopped = bench.report(exit_code=3)
    model.respond = guesser(*MOVES)

    report = bench.report()

    assert (report["id"], report["format_compliance"]) == (stopped["id"], 1)


def test_silent_truncation_stops_the_run_before_the_reply_is_played(bench, model):
    model.script(TRIAL, Reply(QUESTION, prompt_tokens=4000), Reply("lost", prompt_tokens=2000))

    assert "OLLAMA_CONTEXT_LENGTH" in bench.report("--parallel", "1", exit_code=3)["error"]
    assert bench.report()["format_compliance"] == 1


def test_a_count_that_leaves_out_a_cached_prefix_does_not_stop_the_run(bench, model):
    model.script(TRIAL, *(Reply(QUESTION, prompt_tokens=count) for count in (4000, 2000, 4100)))

    assert bench.report("--parallel", "1")["format_compliance"] == 1
    assert model.requests[3].messages[0] != model.requests[2].messages[0]


def test_short_context_plays_cut_prompts_and_resigns_what_does_not_fit(bench, model):
    overflow = fake_chat.error(400, type="exceed_context_size_error")
    model.script(TRIAL, overflow)
    assert "--short-context" in bench.report("--parallel", "1", exit_code=3)["error"]
    model.script(Reply(QUESTION, prompt_tokens=4000), Reply(QUESTION, prompt_tokens=2000), overflow)

    report = bench.report("--parallel", "1", "--short-context")

    endings = [(audit["outcome"], audit["counted"]) for audit in bench.audits(report)]
    assert ("resigned", 2) in endings
    assert report["success_rate"] == (ROUNDS - 1) / ROUNDS


def test_max_cost_stops_each_call_and_the_same_command_goes_on(bench, model):
    model.respond = guesser(*MOVES, cost=0.1)

    reports = [bench.report("--max-cost", "1", exit_code=code) for code in (3, 3, 0)]

    assert [report["spent_usd"] for report in reports] == pytest.approx([1, 1, 0.6])
    assert len({report["id"] for report in reports}) == 1
    assert len(model.requests) == 1 + TURNS  # no reply that was paid for was dropped
    assert reports[-1]["cost_per_round_usd"] == pytest.approx(0.1 * TURNS / ROUNDS)


def test_prices_stand_in_for_a_cost_that_is_not_reported(bench, model):
    model.respond = guesser(*MOVES, prompt_tokens=1000)

    report = bench.report("--price-in", "2", "--max-cost", "1")

    assert report["spent_usd"] == pytest.approx((1 + TURNS) * 0.002)


def test_a_rate_limit_is_waited_out_while_other_rounds_move(bench, model):
    model.script(TRIAL, fake_chat.outage(), fake_chat.error(429, headers={"Retry-After": 1}))

    result = bench("--parallel", "3")

    assert result.exit_code == 0
    assert result.stderr.count("Retrying: tiny") == 1 and "rate-limited" in result.stderr
