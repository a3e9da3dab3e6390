import asyncio
import gzip
import ssl
import subprocess
from contextlib import aclosing
from shutil import which

import httpx
import pytest

from retrieval.config import RetrievalConfig
from retrieval.fetching.http import MAX_BYTES
from retrieval.retriever import Retriever
from tests.retrieval.fakes import PAGE, PUBLIC, TEXT, otter, redirect, text, texts

pytestmark = pytest.mark.anyio

PLACE, ROBOTS = "pages.example/otter", "pages.example/robots.txt"


class Endless(httpx.AsyncByteStream):
    async def __aiter__(self):
        while True:
            yield b"otter " * 10_000


def packed(body):
    return httpx.Response(200, headers={"Content-Encoding": "gzip"}, stream=httpx.ByteStream(body))


async def outcome(internet, url=PAGE):
    async with internet.retriever() as retriever:
        findings = await retriever.own_pages(otter(url))
    return "unreachable" if findings.unreachable else texts(findings)


@pytest.mark.parametrize(
    ("robots", "expected"),
    [
        (text("User-agent: *\nDisallow: /ot*r$"), []),
        (text("\ufeffUser-agent: q20-referee\nDisallow: /\n\nUser-agent: *\nAllow: /"), []),
        (text("User-agent: *\nDisallow: /\nAllow: /otter"), [TEXT]),
        (text("User-agent: *\n" + "# padding\n" * 50_000 + "Disallow: /\n" * 9_000), []),
        (httpx.Response(403), [TEXT]),
        (httpx.Response(500), "unreachable"),
    ],
)
async def test_robots_txt_is_obeyed(internet, robots, expected):
    internet.routes |= {ROBOTS: robots, PLACE: text()}
    assert await outcome(internet) == expected
    assert len(internet.asked(PLACE)) == (expected == [TEXT])


async def test_robots_txt_is_read_once_a_day(internet):
    async with internet.retriever() as retriever:
        await asyncio.gather(*(retriever.own_pages(otter(f"{PAGE}/{n}")) for n in range(5)))
        assert len(internet.asked(ROBOTS)) == 1
        internet.advance(hours=24)
        await retriever.own_pages(otter())
    assert len(internet.asked(ROBOTS)) == 2


async def test_a_redirect_meets_the_next_sites_robots_txt(internet):
    internet.routes |= {
        PLACE: redirect("https://other.example/otter"),
        "other.example/robots.txt": text("User-agent: *\nDisallow: /"),
        "other.example/otter": text(),
    }
    assert await outcome(internet) == []


@pytest.mark.parametrize(("hops", "expected"), [(5, [TEXT]), (6, "unreachable")])
async def test_redirects_are_capped(internet, hops, expected):
    internet.routes |= {f"pages.example/{n}": redirect(f"/{n + 1}") for n in range(hops)}
    internet.routes[f"pages.example/{hops}"] = text()
    assert await outcome(internet, "https://pages.example/0") == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (lambda _: packed(gzip.compress(TEXT.encode())), [TEXT]),
        (lambda _: packed(gzip.compress(TEXT.encode())[:-12]), "unreachable"),
        (lambda _: packed(b"not gzip"), "unreachable"),
        (lambda _: packed(gzip.compress(b"a" * (MAX_BYTES + 1))), []),
        (lambda _: httpx.Response(200, stream=Endless()), []),
    ],
)
async def test_decoded_bytes_are_capped(internet, reply, expected):
    internet.routes[PLACE] = reply
    assert await outcome(internet) == expected


@pytest.mark.parametrize("wait", ["120", "Thu, 01 Jan 2026 00:02:00 GMT"])
async def test_a_host_is_left_alone_for_as_long_as_it_asks(internet, wait):
    internet.routes[PLACE] = httpx.Response(429, headers={"Retry-After": wait})
    async with internet.retriever() as retriever:
        await retriever.own_pages(otter())
        internet.advance(seconds=119)
        assert (await retriever.own_pages(otter(f"{PAGE}/1"))).unreachable
        internet.advance(seconds=1)
        assert not (await retriever.own_pages(otter(f"{PAGE}/2"))).unreachable
    assert internet.asked(f"{PLACE}/1") == []


async def test_the_next_address_is_tried_when_one_is_down(internet):
    def first_is_down(request):
        if request.url.host == PUBLIC:
            raise httpx.ConnectError("refused")
        return text()

    internet.addresses["pages.example"] = [PUBLIC, "2606:2800:220:1::1"]
    internet.routes[PLACE] = first_is_down
    assert await outcome(internet) == [TEXT]


@pytest.mark.skipif(not which("openssl"), reason="needs openssl to make a certificate")
async def test_tls_verifies_the_name_although_an_address_is_dialled(
    internet, tmp_path, monkeypatch
):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    command += ["-addext", "subjectAltName=DNS:pages.example", "-keyout", key, "-out", certificate]
    await asyncio.to_thread(subprocess.run, command, check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    async def serve(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(f"HTTP/1.1 200 OK\r\nContent-Length: {len(TEXT)}\r\n\r\n{TEXT}".encode())
        writer.close()

    hosts = ("pages.example", "other.example")
    internet.addresses = dict.fromkeys(hosts, ("127.0.0.1",))
    config = RetrievalConfig(("reference",), fetch_allow=hosts)
    retriever = Retriever(config, internet.store, lambda: internet.now, resolver=internet.resolve)
    async with await asyncio.start_server(serve, "127.0.0.1", ssl=context) as server:
        port = server.sockets[0].getsockname()[1]
        async with aclosing(retriever):
            [right], [wrong] = [
                await retriever.check(otter(f"https://{host}:{port}/")) for host in hosts
            ]
    assert right.ok
    assert "certificate" in wrong.detail
