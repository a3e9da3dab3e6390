"""The agent that a process registers for itself, when it is given no key.

There is one for each referee, however many environments the process makes, because registrations
are rationed.
"""

import os
import secrets
import threading
from collections import defaultdict
from typing import Any

from q20_client.client import AsyncClient
from q20_client.errors import SuppressRefusal
from q20_client.views import Session

POLL_SECONDS = 0.02

_keys: dict[str, str] = {}  # by the referee's URL
# By process, since a lock that was held at a fork would never be released in the child.
_registering: dict[int, threading.Lock] = defaultdict(threading.Lock)


async def open_session(client: AsyncClient, request: dict[str, Any]) -> Session:
    await _enrol(client)
    with SuppressRefusal("unauthorized"):
        return await client.open_session(**request)
    await _enrol(client, forgotten=client.key)  # the referee has a new database
    return await client.open_session(**request)


async def _enrol(client: AsyncClient, forgotten: str | None = None) -> None:
    def needs_key() -> bool:
        return _keys.get(client.url) in (None, forgotten)

    lock = _registering[os.getpid()]
    while needs_key():
        # Polled, since those who wait may be threads, or tasks of any loop.
        if not lock.acquire(blocking=False):
            await client._sleep(POLL_SECONDS)
            continue
        try:
            if needs_key():
                client.key = ""
                with SuppressRefusal("name_taken"):  # by our own request, whose answer was lost
                    agent = await client.register(f"env-{secrets.token_hex(6)}")
                    _keys[client.url] = agent.api_key
        finally:
            lock.release()
    client.key = _keys[client.url]
