"""Keys, and requests that are wrong in every way."""

import json
import logging
import socket

from app.logs import JsonFormatter
from tests.referee import Visitor, ok, refusal


def test_bad_requests_get_problems_that_name_the_cause(api, agent):
    bodies = {
        b"": "JSON object",
        b"[]": "JSON object",
        b'{"name":': "not JSON",
        b"\xff": "not JSON",
        b'{"name":"\\ud800"}': "not JSON",
        b"[" * 100_000: "not JSON",
        b'{"name":' + b"9" * 5000 + b"}": "",
        b'{"name":"  "}': "name",
        b'{"name":"a\\u0000b"}': "name",
        b'{"name":"a\\u202eb"}': "name",
        b'{"name":"a","url":"javascript:alert(1)"}': "url",
        b'{"name":"a","modle":"m"}': "modle",
    }
    for body, cause in bodies.items():
        response = api.request("POST", "/v1/agents", content=body)
        assert refusal(response) == (422, "invalid_request")
        assert cause in response.json()["detail"]
    assert refusal(agent.post("/v1/sessions", {"edition": "2"})) == (422, "unknown_edition")
    assert refusal(agent.post("/v1/sessions", {"subject": "Nobody"})) == (404, "subject_not_found")
    assert refusal(api.get("/v1/editions/9")) == (404, "edition_not_found")
    assert refusal(api.get("/v1/nothing")) == (404, "not_found")
    assert refusal(api.get("/v1/runs/%00"))[0] == 404
    assert refusal(api.get("/v1/runs/%ff%ed%a0%80"))[0] == 404
    assert refusal(api.get("/v1/leaderboard", board="\0"))[0] == 422
    assert refusal(api.request("DELETE", "/healthz")) == (405, "method_not_allowed")


def test_json_is_read_whatever_curl_calls_it(api):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert api.request("POST", "/v1/agents", form, content=b'{"name":"a"}').status_code == 201


def test_names_are_unique_whatever_the_case(api, agent):
    assert refusal(api.post("/v1/agents", {"name": " TESTER "})) == (409, "name_taken")


def test_an_agent_describes_itself(agent):
    ok(agent.request("PATCH", "/v1/agents/me", json={"model": "m", "url": "https://a.example"}))
    ok(agent.request("PATCH", "/v1/agents/me", json={"model": "n"}))
    me = ok(agent.get("/v1/agents/me"))
    assert (me["model"], me["url"]) == ("n", "https://a.example")
    assert refusal(agent.request("PATCH", "/v1/agents/me", json={"tier": "hosted"}))[0] == 422


def test_operations_have_short_distinct_names_for_generated_clients(api):
    paths = ok(api.get("/openapi.json"))["paths"]
    names = [operation["operationId"] for path in paths.values() for operation in path.values()]
    assert paths["/v1/agents"]["post"]["operationId"] == "register"
    assert len(set(names)) == len(names)
    assert not [name for name in names if "_v1_" in name]


def test_every_operators_route_needs_the_admin_key(api, agent):
    paths = ok(api.get("/openapi.json"))["paths"]
    routes = [(m, p) for p in paths for m in paths[p] if paths[p][m]["tags"] == ["Operator"]]
    assert len(routes) > 10
    for method, path in routes:
        assert refusal(api.request(method, path, json={})) == (401, "unauthorized")
        assert refusal(Visitor(api.http, "wrong").request(method, path)) == (401, "unauthorized")
        assert refusal(agent.request(method, path, json={})) == (403, "admin_only")


def test_a_replaced_key_stops_working_and_a_ban_can_be_lifted(api, agent):
    path = f"/v1/agents/{agent.agent['id']}"
    renewed = Visitor(api.http, ok(api.admin.post(f"{path}/key"))["api_key"])
    assert refusal(agent.post("/v1/sessions")) == (401, "unauthorized")
    ok(api.admin.request("PATCH", path, json={"banned": True}))
    assert refusal(renewed.post("/v1/sessions")) == (403, "banned")
    ok(api.admin.request("PATCH", path, json={"banned": False}))
    assert renewed.post("/v1/sessions").status_code == 201


def test_closed_registration_leaves_it_to_the_operator(serve):
    api = serve(registration="closed")
    assert refusal(api.post("/v1/agents", {"name": "a"})) == (403, "registration_closed")
    assert api.admin.register().practise().ask()["reply"] == "YES"


def raw_exchange(api, headers, body):
    with socket.create_connection(("127.0.0.1", api.http.base_url.port), timeout=30) as client:
        client.sendall(
            b"POST /v1/contract/check HTTP/1.1\r\nHost: x\r\n%b\r\n\r\n%b" % (headers, body)
        )
        return client.makefile("rb").read()


def test_an_oversized_body_is_cut_off_before_it_has_all_arrived(api):
    assert b"body_too_large" in raw_exchange(api, b"Content-Length: 9999999999", b"x")
    endless = (b"10000\r\n" + b"x" * 0x10000 + b"\r\n") * 17
    assert b"body_too_large" in raw_exchange(api, b"Transfer-Encoding: chunked", endless)


def test_a_slow_body_is_cut_off(api):
    assert raw_exchange(api, b"Content-Length: 10", b"x").startswith(b"HTTP/1.1 408")


def test_a_request_is_logged_under_its_id_without_its_key_or_path(api, agent, caplog):
    caplog.set_level(logging.INFO, "q20")
    caplog.handler.setFormatter(JsonFormatter())
    response = agent.get("/v1/subjects/Garfield")
    api.get("/healthz")  # the line is written just after the reply
    line = next(
        line for line in caplog.text.splitlines() if response.headers["x-request-id"] in line
    )
    assert json.loads(line)["route"] == "/v1/subjects/{name:path}"
    assert "Garfield" not in caplog.text
    assert agent.key not in caplog.text


def test_metrics_count_requests_and_rulings(api, agent):
    agent.practise().ask()
    metrics = api.admin.get("/metrics").text
    assert 'q20_rulings_total{result="made"} 1.0' in metrics
    assert 'count{method="POST",route="/v1/sessions",status="201"} 1.0' in metrics


def test_a_ban_stops_turns_at_once_here_and_within_a_second_on_a_replica(api, agent, serve, clock):
    here, there = agent.practise(), agent.at(serve()).practise()
    assert here.ask()["reply"] == there.ask()["reply"] == "YES"
    ok(api.admin.request("PATCH", f"/v1/agents/{agent.agent['id']}", json={"banned": True}))
    assert refusal(here.send(b"")) == (403, "banned")
    clock.advance(seconds=1)
    assert refusal(there.send(b"")) == (403, "banned")
