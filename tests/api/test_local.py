"""Other sites' pages can't use a referee on the visitor's machine. A public one is open to all."""

import httpx
import pytest
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from tests.referee import refusal

ELSEWHERE = {"Origin": "https://elsewhere.example"}
FORWARDED = {"X-Forwarded-For": "203.0.113.7"}
DOORS = [("POST", "/v1/agents"), ("OPTIONS", "/v1/agents"), ("GET", "/"), ("POST", "/mcp")]


def register(api, headers):
    return api.request("POST", "/v1/agents", headers, json={"name": "visitor"})


def rebound(api):
    return f"elsewhere.example:{httpx.URL(api.url).port}"


@pytest.mark.parametrize("proxies", ["", "127.0.0.1"])
def test_every_door_refuses_other_sites_and_rebound_names(serve, proxies):
    api = serve(trusted_proxies=proxies)
    origins = ["https://elsewhere.example", "null", "http://localhost.elsewhere.example", ""]
    as_if_forwarded = {"Host": rebound(api), "Origin": f"http://{rebound(api)}", **FORWARDED}
    for method, path in DOORS:
        for origin in origins:
            assert refusal(api.request(method, path, {"Origin": origin})) == (403, "foreign_origin")
        for headers in ({"Host": rebound(api)}, as_if_forwarded):
            assert refusal(api.request(method, path, headers)) == (403, "foreign_host")
    assert register(api, {}).status_code == 201  # so nobody took the name


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://localhost:3000"},
        {"Host": "[::1]:9000", "Origin": "http://[::1]:9000"},
        {"Host": "192.168.1.5:8000", "Origin": "http://192.168.1.5:8000"},
        {"Host": "referee:8000"},
        {"Host": "host.docker.internal:8000"},
    ],
)
def test_local_names_and_pages_are_served(api, headers):
    assert register(api, headers).status_code == 201


@pytest.mark.parametrize("named", [{"Host": "q20.example.org"}, {}])
def test_only_a_trusted_proxy_makes_a_request_public(serve, named):
    headers = ELSEWHERE | FORWARDED | named
    refused = register(serve(trusted_proxies="192.0.2.1"), headers)
    assert (refused.status_code, "Q20_TRUSTED_PROXIES" in refused.text) == (403, True)
    served = register(serve(trusted_proxies="127.0.0.1"), headers)
    assert (served.status_code, served.headers["access-control-allow-origin"]) == (201, "*")


def test_a_public_referee_is_open_to_any_origin_under_any_name(serve):
    api = serve(public=True)
    served = register(api, ELSEWHERE | {"Host": rebound(api)})
    assert (served.status_code, served.headers["access-control-allow-origin"]) == (201, "*")


@pytest.mark.parametrize("headers", [ELSEWHERE, {"Host": "elsewhere.example"}])
def test_a_websocket_is_refused_likewise(api, headers):
    async def greet(socket):
        await socket.accept()
        await socket.send_text("hello")
        await socket.close()

    api.app.router.add_websocket_route("/greet", greet)
    client = TestClient(api.app)
    with client.websocket_connect("/greet") as socket:
        assert socket.receive_text() == "hello"
    with pytest.raises(WebSocketDisconnect), client.websocket_connect("/greet", headers=headers):
        pass
