"""The official client, over real HTTP."""

import json
import subprocess
import sys
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from app.services.limits import RATES
from tests import fake_chat
from tests.referee import ok, refusal, serving, settings_for

pytestmark = pytest.mark.anyio


class Tools:
    def __init__(self, client):
        self.client = client

    async def use(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    async def refused(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.content
        return json.loads(result.content[0].text)

    async def code(self, tool, /, **arguments):
        return (await self.refused(tool, **arguments))["code"]

    async def start(self, **options):
        """The arguments that name a new round."""
        opened = await self.use("start_round", subject="Mario", **options)
        return {"session_id": opened["session_id"]}


@asynccontextmanager
async def connected(visitor, mode="auto", headers=None):
    key = {"Authorization": f"Bearer {visitor.key}"} if visitor.key else {}
    async with httpx2.AsyncClient(headers=key | (headers or {}), timeout=60, verify=False) as http:
        transport = streamable_http_client(f"{visitor.url}/mcp", http_client=http)
        async with Client(transport, mode=mode) as client:
            yield Tools(client)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_official_client_wins_a_round(agent, mode):
    async with connected(agent, mode) as tools:
        opened = await tools.use("start_round", subject="Mario")
        this = {"session_id": opened["session_id"]}
        assert (opened["category"], opened["remaining"]) == ("video_game_character", 50)

        asked = await tools.use("ask", **this, question="Does he wear a cap?")
        wrong = await tools.use("guess", **this, name="Luigi", description="The tall brother.")
        right = await tools.use("guess", **this, name="Mario", description="A plumber.")
        audit = await tools.use("read_audit", **this)

    assert (asked["reply"], asked["next_turn"], wrong["reply"]) == ("YES", 2, "NO")
    assert (right["outcome"], right["score"]) == ("success", 2)
    assert "Mario" not in json.dumps([opened, asked, wrong])
    assert audit["subject"]["name"] == "Mario"
    assert audit["turns"][0]["excerpt"]["text"]
    over_http = ok(agent.get(f"/v1/sessions/{this['session_id']}/audit"))
    assert [t["receipt"] for t in over_http["turns"]] == [
        t["receipt"] for t in (asked, wrong, right)
    ]


async def test_the_tools_and_the_rules_are_listed_without_a_key(api):
    async with connected(api, "legacy") as tools:
        listed = {tool.name: tool for tool in (await tools.client.list_tools()).tools}
        assert "yes-or-no" in tools.client.instructions
        with pytest.raises(MCPError, match="start_round"):
            await tools.client.call_tool("cheat")
    reading = {name for name, tool in listed.items() if tool.annotations.read_only_hint}
    assert reading == {"read_round", "read_audit", "read_leaderboard"}
    assert listed.keys() - reading == {"start_round", "ask", "guess", "resign"}
    assert listed["guess"].input_schema["required"] == ["session_id", "name", "description"]


async def test_a_numbered_turn_can_be_repeated_but_not_changed(agent):
    async with connected(agent) as tools:
        this = await tools.start()
        first = await tools.use("ask", **this, question="Is it red?", turn=1)
        assert await tools.use("ask", **this, question="Is it red?", turn=1) == first
        assert await tools.code("ask", **this, question="Is it blue?", turn=1) == "turn_conflict"
        assert await tools.code("ask", **this, question="Is it?", turn=9) == "turn_out_of_order"
        state = await tools.use("read_round", **this)
    assert (state["counted"], state["next_turn"]) == (1, 2)
    assert state["moves"] == [{"action": "ASK", "question": "Is it red?", "reply": "YES"}]


async def test_bad_arguments_are_named_and_cost_no_turn(agent, chat):
    async with connected(agent) as tools:
        this = await tools.start()
        for tool, arguments, field in [
            ("ask", {"question": " \n"}, "question"),
            ("ask", {"question": "\x1f"}, "question"),
            ("ask", {"question": "x" * 1001}, "question"),
            ("ask", {"question": ["Is it?"]}, "question"),
            ("ask", {}, "question"),
            ("ask", {"question": "Is it?", "turn": 0}, "turn"),
            ("ask", {"question": "Is it?", "trun": 1}, "trun"),
            ("ask", {"question": "Is it?", "session_id": "a\0b"}, "session_id"),
            ("guess", {"name": "x" * 201, "description": "Long."}, "name"),
            ("guess", {"name": "Mario", "description": ""}, "description"),
        ]:
            error = await tools.refused(tool, **this | arguments)
            assert error["code"] == "invalid_request"
            assert field in error["detail"]
        assert await tools.code("start_round", edition="2.0") == "unknown_edition"
        assert await tools.code("start_round", subject="Nobody") == "subject_not_found"
        assert chat.requests == []
        assert (await tools.use("ask", **this, question=f" Is {'é' * 997} "))["counted"] == 1


async def test_an_edition_may_be_sent_as_a_number(agent):
    async with connected(agent) as tools:
        opened = await tools.use("start_round", edition=1.1)
    assert (opened["remaining"], "RATHER_YES" in opened["answers"]) == (40, True)


@pytest.mark.parametrize("bound_over", ["mcp", "http"])
async def test_a_pending_turn_is_shown_and_resumed(agent, chat, bound_over):
    round_ = agent.practise()
    this = {"session_id": round_.id}
    async with connected(agent) as tools:
        chat.respond = fake_chat.out_of_credit()
        if bound_over == "mcp":
            assert (await tools.refused("ask", **this, question="Is it red?"))["retry_after"] > 0
        else:
            assert round_.send(fake_chat.ask("Is it red?")).status_code == 503
        chat.respond = fake_chat.referee()

        state = await tools.use("read_round", **this)
        assert state["pending"] == {"turn": 1, "action": "ASK", "question": "Is it red?"}
        assert await tools.code("ask", **this, question="Is it blue?") == "turn_pending"
        resumed = await tools.use("ask", **this, question="Is it red?")
    assert (resumed["turn"], resumed["reply"], resumed["counted"]) == (1, "YES", 1)


async def test_the_audit_is_hidden_until_the_round_ends(api, agent):
    async with connected(agent) as tools, connected(api) as reader:
        this = await tools.start()
        assert await tools.code("read_audit", **this) == "not_revealed"
        resigned = await tools.use("resign", **this)
        assert (resigned["outcome"], resigned["score"]) == ("resigned", 51)
        assert await tools.code("ask", **this, question="Is it?") == "session_finished"
        assert (await reader.use("read_audit", **this))["outcome"] == "resigned"

        ok(api.admin.post(f"/v1/sessions/{this['session_id']}/withhold", {"reason": "Abuse."}))
        assert await reader.code("read_audit", **this) == "withheld"


async def test_a_runs_sessions_can_be_neither_played_nor_resigned_nor_audited_early(agent):
    run = agent.start_run()
    dealt, lost = agent.deal(run, 1), agent.deal(run, 2)
    lost.resign()
    this = {"session_id": dealt.id}
    async with connected(agent) as tools:
        assert await tools.code("ask", **this, question="Is it?", turn=1) == "practice_only"
        assert await tools.code("guess", **this, name="A", description="B") == "practice_only"
        assert await tools.code("resign", **this) == "practice_only"
        assert await tools.code("read_audit", session_id=lost.id) == "not_revealed"
    assert dealt.read() == dealt.opened


async def test_keys_and_bans_are_those_of_the_api(api, agent):
    this = {"session_id": agent.practise().id}
    async with connected(api) as nobody:
        assert await nobody.code("start_round") == "unauthorized"
    async with connected(api.register("other")) as other:
        for tool in ("read_round", "resign"):
            assert await other.code(tool, **this) == "session_not_found"
    async with connected(agent) as tools:
        path = f"/v1/agents/{agent.agent['id']}"
        ok(api.admin.request("PATCH", path, json={"banned": True}))
        assert await tools.code("read_round", **this) == "banned"
        ok(api.admin.post(f"{path}/key"))
        assert await tools.code("read_leaderboard") == "unauthorized"


async def test_both_doors_draw_on_one_allowance_and_failed_calls_count(serve):
    agent = serve(rate_limits=True).register()
    for _ in range(RATES["sessions"].by_agent - 1):
        agent.post("/v1/sessions", {"subject": "Nobody"})
    async with connected(agent) as tools:
        assert await tools.code("start_round", typo=1) == "invalid_request"
        error = await tools.refused("start_round")
    assert (error["code"], error["retry_after"] > 0) == ("rate_limited", True)


async def test_the_address_that_is_limited_is_the_one_a_trusted_proxy_gives(serve):
    api = serve(rate_limits=True, trusted_proxies="127.0.0.1")
    flooder, other = ({"X-Forwarded-For": f"192.0.2.{n}"} for n in (1, 2))
    for _ in range(RATES["sessions"].by_address):
        api.request("POST", "/v1/sessions", flooder)
    agent = api.register()
    async with connected(agent, headers=flooder) as tools:
        assert await tools.code("start_round") == "rate_limited"
    async with connected(agent, headers=other) as tools:
        assert await tools.start()


async def test_the_longest_audit_is_short_and_one_turn_can_be_read_whole(agent):
    round_ = agent.practise()
    round_.send("not JSON")
    questions = [f"Is it number {number}{' and so on' * 90}?" for number in range(50)]
    for question in questions:
        round_.ask(question)
    this = {"session_id": round_.id}
    async with connected(agent) as tools:
        audit = await tools.use("read_audit", **this)
        turn = await tools.use("read_audit", **this, turn=2)
        moves = (await tools.use("read_round", **this))["moves"]
        assert await tools.code("read_audit", **this, turn=52) == "turn_not_found"
    assert (len(audit["turns"]), audit["outcome"]) == (51, "ask_after_limit")
    assert len(json.dumps(audit, ensure_ascii=False)) < 25_000
    assert turn["question"] == questions[0]
    assert turn["excerpts"][0]["text"] == round_.audit()["turns"][1]["excerpts"][0]["text"]
    assert [opinion["role"] for opinion in turn["opinions"]] == ["oracle", "reviewer"]
    assert [move["reply"] for move in moves] == ["YES"] * 49 + [None]


async def test_the_leaderboard_needs_no_key(api):
    for name in ("first", "second"):
        agent = api.register(name)
        ok(agent.post(f"/v1/runs/{agent.start_run()['id']}/resign"))
    async with connected(api) as tools:
        table = await tools.use("read_leaderboard", limit=1)
        assert await tools.code("read_leaderboard", board="none") == "board_not_found"
    assert table["total_rows"] == 2
    assert [(row["agent"], row["score"]) for row in table["rows"]] == [("first", 51)]


def call(visitor, tool, headers=None, **arguments):
    """One bare request, with no handshake before it. A lone surrogate can travel in it."""
    params = {"name": tool, "arguments": arguments}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    usual = {"Accept": "application/json", "Content-Type": "application/json"}
    return visitor.request("POST", "/mcp", usual | (headers or {}), content=body)


def test_any_replica_takes_any_call_under_any_host_name(serve):
    agent = serve(public=True).register()
    public = {"Host": "q20.example", "Origin": "https://agents.example"}
    opened = ok(call(agent, "start_round", public, subject="Mario"))["result"]["structuredContent"]
    this = {"session_id": opened["session_id"]}
    won = call(
        agent.at(serve(public=True)),
        "guess",
        public,
        **this,
        name="Mario",
        description="A plumber.",
    )
    assert ok(won)["result"]["structuredContent"]["outcome"] == "success"


def test_a_lone_surrogate_is_refused_for_free(agent):
    round_ = agent.practise()
    for arguments in ({"question": "Is it \ud800?"}, {"question": "Is it?", "\ud800": 1}):
        response = call(agent, "ask", session_id=round_.id, **arguments)
        assert response.status_code == 400 or ok(response)["result"]["isError"]
    assert round_.read() == round_.opened


def test_the_door_takes_one_path_and_one_method(api):
    assert refusal(api.get("/mcp")) == (405, "method_not_allowed")
    assert refusal(api.post("/mcp/more")) == (404, "not_found")
    assert refusal(api.request("POST", "/mcp", content=b" " * (2**20 + 1)))[0] == 413


def test_a_database_outage_is_an_error_to_retry(postgres, tmp_path, chat):
    with serving(settings_for(tmp_path, chat, database_url=postgres.new_database())) as api:
        postgres.stop()
        try:
            error = ok(call(api, "read_leaderboard"))["result"]["structuredContent"]
        finally:
            postgres.start()
        assert (error["code"], error["retry_after"]) == ("database_unavailable", 2)
        assert not ok(call(api, "read_leaderboard"))["result"]["isError"]


def test_calls_are_measured_under_their_route(api):
    ok(call(api, "read_leaderboard"))
    assert 'method="POST",route="/mcp",status="200"' in api.admin.get("/metrics").text


def test_the_sdk_waits_for_a_caller_and_leaves_logging_alone():
    check = """
import logging, sys
import app.main
assert "mcp" not in sys.modules
from app.mcp.server import session_manager
session_manager(None)
assert (logging.root.handlers, logging.root.level) == ([], logging.WARNING)
"""
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
