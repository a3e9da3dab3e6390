"""Host names -> addresses, such that a resolver that hangs holds nothing else up."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Sequence
from ipaddress import ip_address

from pebble.concurrent import thread

from retrieval.errors import Unreachable
from retrieval.fetching.guard import Address, literal_address

Resolver = Callable[[str], Awaitable[Sequence[str]]]

STALLED_AFTER_SECONDS = 2.0
STALLED_PATIENCE_SECONDS = 0.25
MAX_LOOKUPS = 64


async def system_resolver(host: str) -> Sequence[str]:
    # A lookup can't be cancelled. In the loop's executor, hanging ones would starve the database
    # calls and block the exit, so each gets a daemon thread.
    lookup = thread(socket.getaddrinfo)(host, None, type=socket.SOCK_STREAM)
    return [str(entry[4][0]) for entry in await asyncio.wrap_future(lookup)]


class Names:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._lookups: dict[str, asyncio.Task[list[Address]]] = {}
        self._stalled = False

    async def addresses(self, host: str) -> list[Address]:
        if literal := literal_address(host):
            return [literal]
        if host not in self._lookups and len(self._lookups) < MAX_LOOKUPS:
            self._lookups[host] = asyncio.create_task(self._look_up(host))
        if lookup := self._lookups.get(host):
            # A dead resolver is dead for all hosts: it isn't waited for anew with each of them.
            await asyncio.wait(
                [lookup], timeout=STALLED_PATIENCE_SECONDS if self._stalled else None
            )
            if lookup.done() and lookup.result():
                return lookup.result()
        raise Unreachable("has a host name that does not resolve; check it, the network and DNS")

    def close(self) -> None:
        for lookup in self._lookups.values():
            lookup.cancel()

    async def _look_up(self, host: str) -> list[Address]:
        timer = asyncio.get_running_loop().call_later(STALLED_AFTER_SECONDS, self._stall)
        try:
            found = dict.fromkeys(map(ip_address, await self._resolver(host)))
        except (OSError, ValueError):
            return []
        finally:
            timer.cancel()
            del self._lookups[host]
        self._stalled = False
        # IPv4 first: many machines have an IPv6 address that leads nowhere.
        return sorted(found, key=lambda address: address.version)

    def _stall(self) -> None:
        self._stalled = True
