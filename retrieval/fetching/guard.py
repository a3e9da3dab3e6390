"""Which addresses a page may be fetched from."""

import socket
from collections.abc import Collection, Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from retrieval.errors import Refused

Address = IPv4Address | IPv6Address

DEFAULT_PORTS = {"http": 80, "https": 443}

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Not all the Python versions that we run on know that these are special.
_SPECIAL = tuple(map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "3fff::/20")))


def literal_address(host: str) -> Address | None:
    """The address that a host spells out, be it as `127.1`, `0x7f000001` or `2130706433`."""
    try:
        return ip_address(host) if ":" in host else IPv4Address(socket.inet_aton(host.rstrip(".")))
    except (OSError, ValueError):
        return None


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        if address.ipv4_mapped or address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if address not in _GLOBAL_UNICAST:
            return False
    special = address.is_multicast or any(address in network for network in _SPECIAL)
    return address.is_global and not special


def check(url: httpx.URL, addresses: Sequence[Address], allowed: Collection[str]) -> None:
    host = url.host.rstrip(".")
    bracketed = f"[{host}]" if ":" in host else host
    spellings = (host, bracketed, f"{bracketed}:{url.port or DEFAULT_PORTS[url.scheme]}")
    is_allowed = any(name.lower().rstrip(".") in spellings for name in allowed)
    if not (is_allowed or all(map(is_public, addresses))):
        raise Refused("is at a private address; if you trust it, add its host to Q20_FETCH_ALLOW")
