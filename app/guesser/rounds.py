"""Playing rounds, many at once. The referee holds all their state, so any can be taken up again."""

import asyncio
from collections.abc import Awaitable, Callable

from app.game.contract import Violation, parse, serialise
from app.game.rounds import FORMAT_ERROR
from app.guesser.client import Client, Reply
from app.guesser.errors import Refused, Stop
from app.guesser.model import Guesser, OutOfContext
from app.guesser.retry_policy import RetryPolicy
from app.guesser.tally import Tally
from app.guesser.views import Session, Turn
from app.llm.completion import Completion

Deal = Callable[[int], Awaitable[Session]]

OUT_OF_STEP = ("turn_conflict", "turn_pending", "turn_out_of_order", "session_finished")
MAX_TIMES_OUT_OF_STEP = 2


class RoundRunner:
    def __init__(self, client: Client, guesser: Guesser, retry_policy: RetryPolicy) -> None:
        self._client = client
        self._guesser = guesser
        self._retry_policy = retry_policy

    async def play(self, deal: Deal, tally: Tally) -> None:
        """When one round must stop, all do; but first, replies that were paid for are sent."""
        waiting = iter(range(1, tally.rounds + 1))

        async def seat() -> None:
            try:
                # Dealt only when a seat is free, since the Guesser's time runs from the deal.
                for index in waiting:
                    self._retry_policy.check()
                    await self._play_round(await deal(index), tally)
            except Stop as stop:
                self._retry_policy.halt(stop)

        async with asyncio.TaskGroup() as seats:
            for _ in range(min(tally.parallel, tally.rounds)):
                seats.create_task(seat())
        self._retry_policy.check()

    async def _play_round(self, session: Session, tally: Tally) -> None:
        tally.dealt(session)
        completion: Completion | None = None
        slips = 0
        while not session.outcome:
            try:
                if session.pending:
                    reply = Reply(session.pending.body, session.pending.finish_reason)
                else:
                    completion = await self._guesser.think(session.messages, completion)
                    reply = self._guesser.reply(completion)
                session = await self._after(session, reply, await self._client.act(session, reply))
            except OutOfContext:
                if not self._guesser.short_context:
                    raise
                session = await self._client.resign(session.id)
            except Refused as refusal:
                if refusal.code not in OUT_OF_STEP:
                    raise
                if (slips := slips + 1) > MAX_TIMES_OUT_OF_STEP:
                    raise Stop("another program is playing this run with the same key") from refusal
                session = await self._client.session(session.id)
            tally.moved(session)
            self._retry_policy.renew()

    async def _after(self, session: Session, reply: Reply, turn: Turn) -> Session:
        """The session as the referee now has it. Working that out saves a request a turn."""
        messages = list(session.messages)
        if turn.reply not in (FORMAT_ERROR, None):
            move = parse(reply.body)
            if isinstance(move, Violation):  # a referee more lenient than ours
                return await self._client.session(session.id)
            messages.append({"role": "assistant", "content": serialise(move)})
        if turn.message is not None:
            messages.append({"role": "user", "content": turn.message})
        changes = turn.model_dump(exclude={"reply", "message"})
        changes |= {"messages": messages, "next_turn": session.next_turn + 1, "pending": None}
        if reply.cost_usd is not None:
            changes["cost_usd"] = (session.cost_usd or 0) + reply.cost_usd
        return session.model_copy(update=changes)
