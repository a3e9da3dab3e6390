"""Practice rounds by Gymnasium's conventions, on chat messages."""

import operator
import random
import secrets
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from functools import cache
from typing import Any, Self, SupportsIndex

from q20_client.client import AsyncClient, _BlockingClient
from q20_client.conversation import Message, Reply
from q20_client.errors import Q20Error, Refused, SuppressRefusal
from q20_client.retries import PATIENCE_SECONDS, RetryPolicy
from q20_client.transport import blocking
from q20_client.views import Session

Info = dict[str, Any]

SEEDS = 2**31
CLOSING_SECONDS = 5
REGISTRATION_POLL_SECONDS = 0.02

# By URL. A process is one agent, however many environments it makes: registrations are rationed.
_own_keys: dict[str, str] = {}
_registering = threading.Lock()


def default_reward(info: Info) -> float:
    """1 for a win at once, falling evenly with each turn spent, to 0 for a loss."""
    return float(1 - info["score"] / (info["limit"] + 1))


@cache
def _shared_policy(url: str, patience: float) -> RetryPolicy:
    """So that an environment made during an outage knows that the referee was there."""
    return RetryPolicy(patience)


@dataclass(eq=False, repr=False)
class _Options:
    pool: str = "world"
    split: str | None = "train"
    category: str | None = None
    _: KW_ONLY
    edition: str = "1.1"
    spelling: bool = False
    reward: Callable[[Info], float] = default_reward
    url: str | None = None
    key: str | None = None
    patience: float = PATIENCE_SECONDS

    def __post_init__(self) -> None: ...


class AsyncEnv(_Options):
    """One round at a time. By default they are played as on board `world`.

    `reward` is called with the last `info` of a round; the steps before it get 0. `url` defaults
    to Q20_URL, and `key` to Q20_AGENT_KEY; with no key, an agent is registered.
    """

    _Client = AsyncClient

    def __post_init__(self) -> None:
        self._client = self._Client(self.url, self.key)
        self._client.retries = _shared_policy(self._client.url, self.patience)
        self._has_key = bool(self._client.key)
        self._seeds = random.Random()
        self._session: Session | None = None
        self._about: Info = {}

    async def reset(
        self, *, seed: SupportsIndex | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[list[Message], Info]:
        """Starts a round, and resigns the last one if it is unfinished.

        One seed deals one subject, to anyone, and also fixes what later resets with no seed deal.
        `options` are for this round alone: the arguments of `Client.open_session`.
        """
        await self._leave()
        if seed is None:
            seed = self._seeds.randrange(SEEDS)
        else:
            self._seeds.seed(seed := operator.index(seed))  # NumPy's integers are not JSON
        options = options or {}
        deck = {"pool": self.pool, "split": self.split, "category": self.category, "seed": seed}
        rules = {"edition": self.edition, "spelling": self.spelling}
        choice = {**({} if "subject" in options else deck), **rules, **options}
        self._session = session = await self._open(choice)
        self._about = {
            "session": session.id,
            "seed": choice.get("seed"),
            "category": session.category,
            "limit": session.remaining,
        }
        return _copy(session.messages), self._info(session, None)

    async def step(
        self, reply: Reply, finish_reason: str | None = None
    ) -> tuple[list[Message], float, bool, bool, Info]:
        """Plays the model's raw reply. Gives the conversation, reward, terminated, truncated, info.

        The turn limit is a rule of the game, so `truncated` is always false. After `Unavailable`,
        step again with the same reply, or reset.
        """
        if self._session is None or self._session.outcome:
            raise RuntimeError("no round is in play: call reset() first")
        turn = await self._client.act(self._session, reply, finish_reason)
        self._session = session = self._session.after(reply, turn)
        info, ended = self._info(session, turn.reply), session.outcome is not None
        return _copy(session.messages), self.reward(info) if ended else 0.0, ended, False, info

    async def close(self) -> None:
        """Resigns an unfinished round. If the referee is down, that round expires in an hour."""
        usual, self._client.retries = self._client.retries, RetryPolicy(CLOSING_SECONDS)
        try:
            with suppress(Q20Error):
                await self._leave()
        finally:
            self._client.retries = usual
            await self._client.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _leave(self) -> None:
        if self._session and not self._session.outcome:
            with suppress(Refused):  # a referee that has lost the session holds no place for it
                await self._client.resign(self._session.id)
        self._session = None

    async def _open(self, choice: dict[str, Any]) -> Session:
        if self._has_key:
            return await self._client.open_session(**choice)
        await self._enrol()
        with SuppressRefusal("unauthorized"):
            return await self._client.open_session(**choice)
        await self._enrol(forgotten=self._client.key)  # the referee has a new database
        return await self._client.open_session(**choice)

    async def _enrol(self, forgotten: str | None = None) -> None:
        client = self._client
        while _own_keys.get(client.url) in (None, forgotten):
            # Polled, since those who wait may be threads, or tasks of any loop.
            if not _registering.acquire(blocking=False):
                await client._sleep(REGISTRATION_POLL_SECONDS)
                continue
            try:
                if _own_keys.get(client.url) in (None, forgotten):
                    client.key = ""
                    agent = await client.register(f"env-{secrets.token_hex(6)}")
                    _own_keys[client.url] = agent.api_key
            except Refused as refusal:
                if refusal.code != "name_taken":  # by our own request, whose answer was lost
                    raise
            finally:
                _registering.release()
        client.key = _own_keys[client.url]

    def _info(self, session: Session, reply: str | None) -> Info:
        info = self._about | {"reply": reply, "counted": session.counted}
        info["remaining"] = session.remaining
        if session.outcome:
            audit = f"{self._client.url}/v1/sessions/{session.id}/audit"
            info |= {"outcome": session.outcome, "score": session.score, "audit": audit}
        return info


class _BlockingEnv(AsyncEnv):
    _Client = _BlockingClient


class Env(_Options):
    """`AsyncEnv`, for code that has no event loop."""

    def __post_init__(self) -> None:
        self._twin = _BlockingEnv(**vars(self))

    reset = blocking(AsyncEnv.reset)
    step = blocking(AsyncEnv.step)
    close = blocking(AsyncEnv.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _copy(messages: list[Message]) -> list[Message]:
    """The caller may keep or change what it is given."""
    return [dict(message) for message in messages]
