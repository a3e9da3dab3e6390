"""Playing rounds, many at once. The referee holds all their state, so any can be taken up again."""

import asyncio
from collections.abc import Awaitable, Callable

from app.guesser.errors import Stop
from app.guesser.halting import HaltingPolicy
from app.guesser.model import Guesser, OutOfContext, Reply
from app.guesser.tally import Tally
from app.llm.completion import Completion
from q20_client import AsyncClient, Q20Error, Refused
from q20_client.views import Session

Deal = Callable[[int], Awaitable[Session]]

OUT_OF_STEP = ("turn_conflict", "turn_pending", "turn_out_of_order", "session_finished")
MAX_TIMES_OUT_OF_STEP = 2


class RoundRunner:
    def __init__(self, client: AsyncClient, guesser: Guesser, retries: HaltingPolicy) -> None:
        self._client = client
        self._guesser = guesser
        self._retries = retries

    async def play(self, deal: Deal, tally: Tally) -> None:
        """When one round must stop, all do; but first, replies that were paid for are sent."""
        waiting = iter(range(1, tally.rounds + 1))

        async def seat() -> None:
            try:
                # Dealt only when a seat is free, since the Guesser's time runs from the deal.
                for index in waiting:
                    self._retries.check()
                    await self._play_round(await deal(index), tally)
            except Q20Error as stop:
                self._retries.halt(stop)

        async with asyncio.TaskGroup() as seats:
            for _ in range(min(tally.parallel, tally.rounds)):
                seats.create_task(seat())
        self._retries.check()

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
                session = await self._play(session, reply)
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

    async def _play(self, session: Session, reply: Reply) -> Session:
        reported = (reply.finish_reason, reply.tokens, reply.cost_usd)
        session = session.after(reply.body, await self._client.act(session, reply.body, *reported))
        if reply.cost_usd is not None:
            session.cost_usd = (session.cost_usd or 0) + reply.cost_usd
        return session
