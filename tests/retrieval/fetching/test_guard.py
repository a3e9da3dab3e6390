"""Nothing here is dialled: the resolver and the transport are fakes."""

from ipaddress import IPv6Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from q20_common.urls import web_url
from retrieval.fetching.guard import is_public, literal_address
from tests.retrieval.fakes import PUBLIC, TEXT, otter, redirect, text, texts

pytestmark = pytest.mark.anyio

PRIVATE = [
    *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.0.1", "169.254.1.1", "100.64.0.1"),
    *("0.0.0.0", "224.0.0.1", "255.255.255.255", "192.0.0.9", "::", "::1", "fe80::1", "fc00::1"),
    *("fec0::1", "ff0e::1", "::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
]
SPELLINGS = ["2130706433", "0x7f000001", "127.1", "0177.0.0.1", "0x7f.1", "127.0.0.1.", "0"]


async def test_only_http_urls_of_public_addresses_are_fetched(internet):
    hosts = [f"[{host}]" if ":" in host else host for host in PRIVATE + SPELLINGS]
    urls = [f"http://{host}/" for host in hosts]
    urls += ["file:///otter.txt", "ftp://pages.example/", "http://", "otter", "\0"]
    urls += ["http://pages.example@10.0.0.1/", "http://pages.example:99999/", "http://xn--/"]
    for number, address in enumerate(PRIVATE):
        internet.addresses[f"host{number}.example"] = [PUBLIC, address]
        urls.append(f"https://host{number}.example/")
    async with internet.retriever() as retriever:
        for url in urls:
            assert (await retriever.own_pages(otter(url))).unreachable == ("reference",), url
    assert internet.requests == []


async def test_the_checked_address_is_the_one_dialled(internet):
    answers = iter([[PUBLIC], [PUBLIC], ["10.0.0.1"]])

    async def changing():
        return next(answers)

    internet.addresses["pages.example"] = changing
    internet.routes["pages.example/otter"] = text()
    async with internet.retriever() as retriever:
        assert texts(await retriever.own_pages(otter())) == [TEXT]
        assert (await retriever.own_pages(otter("https://pages.example/beaver"))).unreachable
    dialled = {(each.url.host, each.extensions["sni_hostname"]) for each in internet.requests}
    assert dialled == {(PUBLIC, "pages.example")}


@pytest.mark.parametrize("place", ["pages.example/otter", "pages.example/robots.txt"])
@pytest.mark.parametrize(
    "target", ["http://10.0.0.1/", "//inner.example/", "file:///otter.txt", "http://[oops"]
)
async def test_each_redirect_is_checked(internet, place, target):
    internet.addresses["inner.example"] = ["192.168.0.1"]
    internet.routes[place] = redirect(target)
    async with internet.retriever() as retriever:
        assert (await retriever.own_pages(otter())).unreachable == ("reference",)
    assert {request.url.host for request in internet.requests} == {PUBLIC}


async def test_an_allowed_host_opens_no_other(internet):
    internet.addresses["inner.example"] = ["10.0.0.1"]
    internet.routes |= {"10.0.0.1/a": text(), "10.0.0.1/b": redirect("http://inner.example/a")}
    async with internet.retriever(fetch_allow=("10.0.0.1",)) as retriever:
        assert texts(await retriever.own_pages(otter("http://10.0.0.1/a"))) == [TEXT]
        [check] = await retriever.check(otter("http://10.0.0.1/b"))
    assert "Q20_FETCH_ALLOW" in check.detail
    assert internet.asked("inner.example") == []


@given(st.ip_addresses(v=4))
def test_an_address_is_judged_alike_however_it_is_written(address):
    number = int(address)
    assert literal_address(str(number)) == literal_address(hex(number)) == address
    for prefix in ("::ffff:", "64:ff9b::"):
        assert is_public(IPv6Address(f"{prefix}{address}")) == is_public(address)


@given(st.sampled_from(["", "http://", "https://a"]), st.text())
def test_any_text_is_a_web_url_or_is_refused(start, rest):
    if url := web_url(start + rest):
        assert url.scheme in ("http", "https")
        assert url.host
