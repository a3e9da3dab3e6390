"""Practice rounds by Gymnasium's conventions, on chat messages."""

import operator
import os
import random
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from functools import cache
from typing import Any, Self, SupportsIndex

from q20_client import own_agent
from q20_client.client import AsyncClient, _BlockingClient
from q20_client.errors import Q20Error, Refused
from q20_client.retries import PATIENCE_SECONDS, RetryPolicy
from q20_client.transport import finish
from q20_client.views import Session
from q20_common import training
from q20_common.replies import Message, Reply
from q20_common.rewards import Info, default_reward
from q20_common.training import Replies, Round, Style

Start = tuple[list[Message], Info]
Step = tuple[list[Message], float, bool, bool, Info]

SEEDS = 2**31
CLOSING_SECONDS = 5


@dataclass(eq=False, repr=False)
class _Options:
    """Any of these may be assigned to, and the next `reset` obeys it."""

    pool: str = training.POOL
    split: str | None = training.SPLIT
    category: str | None = None
    _: KW_ONLY
    edition: str = training.EDITION
    spelling: bool = training.SPELLING
    replies: Replies = "json"
    verbatim: bool = False
    max_turns: int | None = None
    reward: Callable[[Info], float] = default_reward
    url: str | None = None
    key: str | None = None
    patience: float = PATIENCE_SECONDS

    _Client = AsyncClient

    def __post_init__(self) -> None:
        self._style()  # so that a wrong option is raised where it was given
        # Read now, so that a copy in another process plays at the same referee, as the same agent.
        resolved = AsyncClient(self.url, self.key)
        self.url, self.key = resolved.url, resolved.key
        self._last_player: _Player | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy has the options, but none of the original's connections, round or seeds."""
        return vars(self) | {"_last_player": None}

    def _player(self) -> "_Player":
        """A fork makes a copy too."""
        if self._last_player is None or self._last_player.process != os.getpid():
            self._last_player = _Player(self)
        return self._last_player

    def _style(self) -> Style:
        return Style(self.replies, self.verbatim, self.max_turns)


class AsyncEnv(_Options):
    """One round at a time. By default they are played as on board `world`.

    With `replies="text"`, a reply is a plain question or `GUESS: name`. With `verbatim`, the
    conversation keeps each reply as it was given. `max_turns` ends a round after so many replies.
    `reward` is called with the last `info` of a round; the steps before it get 0. `url` defaults
    to Q20_URL, and `key` to Q20_AGENT_KEY; with no key, an agent is registered.
    """

    async def reset(
        self, *, seed: SupportsIndex | None = None, options: Mapping[str, Any] | None = None
    ) -> Start:
        """Starts a round, and resigns the last one if it is unfinished.

        One seed deals one subject, to anyone, and also fixes what later resets with no seed deal.
        `options` are for this round alone: the arguments of `Client.open_session`, as in
        `{"subject": "Kettle"}`.
        """
        return await self._player().reset(self, seed, options or {})

    async def step(self, reply: Reply, finish_reason: str | None = None) -> Step:
        """Plays the model's raw reply. Gives the conversation, reward, terminated, truncated, info.

        A round is `terminated` by the game's rules, or else `truncated` by `max_turns`. After
        `Unavailable`, step again with the same reply, or reset.
        """
        return await self._player().step(reply, finish_reason, self.reward)

    async def close(self) -> None:
        """Resigns an unfinished round. If the referee is down, that round expires in an hour."""
        await self._player().close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()


class Env(_Options):
    """`AsyncEnv`, for code that has no event loop."""

    _Client = _BlockingClient

    def reset(
        self, *, seed: SupportsIndex | None = None, options: Mapping[str, Any] | None = None
    ) -> Start:
        """As `AsyncEnv.reset`."""
        return finish(self._player().reset(self, seed, options or {}))

    def step(self, reply: Reply, finish_reason: str | None = None) -> Step:
        """As `AsyncEnv.step`."""
        return finish(self._player().step(reply, finish_reason, self.reward))

    def close(self) -> None:
        """As `AsyncEnv.close`."""
        finish(self._player().close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class _Player:
    """All that one environment must not share with its copies."""

    def __init__(self, env: _Options) -> None:
        self.process = os.getpid()
        self._seeds = random.Random()
        self._playing: tuple[Session, Round] | None = None
        self._client = env._Client(env.url, env.key)
        self._made_for = env.url, env.key

    async def reset(
        self, env: _Options, seed: SupportsIndex | None, options: Mapping[str, Any]
    ) -> Start:
        style = env._style()
        if self._made_for != (env.url, env.key):
            await self.close()
            self._client, self._made_for = env._Client(env.url, env.key), (env.url, env.key)
        self._client.retries = _shared_policy(self._client.url, env.patience)
        await self._leave()

        if seed is None:
            seed = self._seeds.randrange(SEEDS)
        else:
            self._seeds.seed(seed := operator.index(seed))  # NumPy's integers are not JSON
        deal = {"pool": env.pool, "split": env.split, "category": env.category, "seed": seed}
        rules = {"edition": env.edition, "spelling": env.spelling}
        request = training.session_request(deal | rules, options)
        if env.key:
            session = await self._client.open_session(**request)
        else:
            session = await own_agent.open_session(self._client, request)
        game = Round(session, style, request.get("seed"), self._client.url)
        self._playing = session, game
        return game.messages(), game.info()

    async def step(
        self, reply: Reply, finish_reason: str | None, reward: Callable[[Info], float]
    ) -> Step:
        if self._playing is None:
            raise RuntimeError("no round is in play: call reset() first")
        session, game = self._playing
        # Nothing is recorded until both calls succeed, so a step that failed can be made again.
        body, session.next_turn = game.body(reply), game.next_turn
        answer = await self._client.act(session, body, finish_reason)
        resigned = await self._client.resign(game.id) if game.cuts_short(answer) else None
        game.record(reply, body, answer, resigned)

        info = game.info()
        if not game.over:
            return game.messages(), 0.0, False, False, info
        self._playing = None
        return game.messages(), reward(info), not game.truncated, game.truncated, info

    async def close(self) -> None:
        self._client.retries = RetryPolicy(CLOSING_SECONDS)
        try:
            with suppress(Q20Error):
                await self._leave()
        finally:
            await self._client.close()

    async def _leave(self) -> None:
        if self._playing:
            session, _ = self._playing
            with suppress(Refused):  # a referee that has lost the session holds no place for it
                await self._client.resign(session.id)
        self._playing = None


@cache
def _shared_policy(url: str, patience: float) -> RetryPolicy:
    """So that an environment made during an outage knows that the referee was there."""
    return RetryPolicy(patience)
