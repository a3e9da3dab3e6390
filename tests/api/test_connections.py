"""The limits on headers, on the bare port of a real `q20 serve`."""

import json
import select
import socket
from contextlib import ExitStack

import httpx
import pytest

from app.services.limits import HEADER_SECONDS, MAX_BODY_BYTES, MAX_HEADER_BYTES
from tests.fake_chat import FakeChat
from tests.processes import Server, environment
from tests.referee import refusal

START = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n"


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    with FakeChat() as chat, Server(environment(tmp_path_factory.mktemp("bare"), chat)) as server:
        yield server.ready()


def connect(bare):
    return socket.create_connection(("127.0.0.1", httpx.URL(bare.url).port), 6 * HEADER_SECONDS)


def last_code(connection):
    """Reads until the referee hangs up."""
    replies = connection.makefile("rb").read()
    return json.loads(replies.rpartition(b"\r\n\r\n")[2])["code"] if replies else None


def test_headers_have_a_limit_that_bodies_do_not_share(bare):
    assert bare.request("GET", "/healthz", {"Cookie": "a" * (MAX_HEADER_BYTES - 999)}).is_success
    for size in (MAX_HEADER_BYTES, 4 * MAX_HEADER_BYTES):
        refused = bare.request("GET", "/healthz", {"Cookie": "a" * size})
        assert refusal(refused) == (431, "headers_too_large")
    padded = b'{"name": "roomy"}'.ljust(MAX_BODY_BYTES)
    assert bare.request("POST", "/v1/agents", content=padded).status_code == 201


def test_a_bodys_trailers_have_the_same_limit(bare):
    with connect(bare) as connection:
        trailer = b"A: " + b"a" * 3 * MAX_HEADER_BYTES
        connection.sendall(START + b"Transfer-Encoding: chunked\r\n\r\n0\r\n" + trailer)
        assert last_code(connection) == "headers_too_large"


def test_half_sent_requests_are_let_go_and_an_idle_connection_is_kept(bare):
    with ExitStack() as stack:
        idle, second, silent, half, drip = (stack.enter_context(connect(bare)) for _ in range(5))
        for used in (idle, second):
            used.sendall(START + b"\r\n")
            received = b""
            while not received.endswith(b"}"):
                received += used.recv(9999)
        for connection in (second, half, drip):
            connection.sendall(START)
        for _ in range(6 * HEADER_SECONDS):
            if select.select([drip], [], [], 1)[0]:
                break
            drip.sendall(b"A: b\r\n")
        assert [last_code(each) for each in (second, half, drip)] == ["headers_too_slow"] * 3
        assert last_code(silent) is None
        idle.sendall(START + b"\r\n")
        assert idle.recv(9999).startswith(b"HTTP/1.1 200")


def test_on_loopback_a_referee_is_not_public(bare):
    elsewhere = bare.request("GET", "/healthz", {"Origin": "https://elsewhere.example"})
    assert refusal(elsewhere) == (403, "foreign_origin")
