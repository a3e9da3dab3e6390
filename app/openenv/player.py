"""One connection's play: a practice round at a time."""

import json
from asyncio import to_thread

from pydantic import ValidationError

from app.game.contract import finish_reason_named
from app.openenv.messages import Json, Move, Observation, Reset, State
from app.services.errors import Conflict, Invalid
from app.services.play import practice, turns
from app.services.play.practice import NewSession
from app.services.play.turns import Submission
from app.services.referee import Referee
from app.store.tables import Agent
from q20_common import training
from q20_common.replies import body_of
from q20_common.rewards import default_reward, strict_reward
from q20_common.training import Round, Style

REWARDS = {"default": default_reward, "strict": strict_reward}
USUAL = {
    "pool": training.POOL,
    "split": training.SPLIT,
    "edition": training.EDITION,
    "spelling": training.SPELLING,
}


class Player:
    def __init__(self, referee: Referee, agent: Agent, referee_url: str) -> None:
        self.round: Round | None = None
        self._referee = referee
        self._agent = agent
        self._url = referee_url
        self._options = Reset()

    async def reset(self, data: Json) -> Json:
        options = Reset.model_validate(training.session_request(USUAL, data))
        new = NewSession(**options.model_dump(include=set(NewSession.model_fields)))
        await self.leave()
        session = await to_thread(practice.open_session, self._referee, self._agent, new)
        style = Style(options.replies, options.verbatim, options.max_turns)
        self.round, self._options = Round(session, style, options.seed, self._url), options
        rules = self.round.messages()[0]["content"]
        return _observed(self.round, None, instructions=rules)

    async def step(self, data: Json) -> Json:
        game = self.round
        if game is None or game.over:
            raise Conflict("no_round", "No round is in play: send a reset first.")
        try:
            move = Move.model_validate(data)
            body = game.body(move.reply)
        except ValidationError:
            # verifiers sends any JSON that a model writes as the action itself. That is the
            # model's move: the contract's if it fits, and otherwise a format error.
            move = Move(reply=json.dumps(data, ensure_ascii=False))
            body = body_of(move.reply)
        try:
            finish_reason = finish_reason_named(move.finish_reason or "")
        except ValueError as error:
            raise Invalid(f"finish_reason: {error}") from None

        sent = Submission(body, game.next_turn, finish_reason)
        answer = await turns.take_turn(self._referee, self._agent, game.id, sent)
        resigned = await self._resign(game) if game.cuts_short(answer) else None
        game.record(move.reply, body, answer, resigned)
        return _observed(game, REWARDS[self._options.reward](game.info()) if game.over else 0.0)

    def state(self) -> State:
        if self.round is None:
            return State()
        return State(
            episode_id=self._options.episode_id or self.round.id,
            step_count=self.round.next_turn - 1,
            messages=self.round.messages(),
        )

    async def leave(self) -> None:
        if self.round and not self.round.over:
            await self._resign(self.round)
        self.round = None

    async def _resign(self, game: Round) -> training.Standing:
        resigning = to_thread(turns.resign, self._referee, self._agent, game.id)
        return await self._referee.see_through(resigning)


def _observed(game: Round, reward: float | None, instructions: str | None = None) -> Json:
    info = game.info()
    observation = Observation.model_validate(info | {"instructions": instructions})
    return {
        "observation": observation.model_dump(exclude_none=True),
        "reward": reward,
        "done": game.over,
        "metadata": info | {"truncated": game.truncated},
    }
