"""Playing rounds, many at once. The referee holds all their state, so any can be taken up again."""

import time
from collections.abc import Awaitable, Callable

from app.guesser.halting import Stop, work_through
from app.guesser.model import Guesser, OutOfContext
from app.guesser.screen import Tally
from app.llm.completion import Completion
from q20_client import AsyncClient, Refused
from q20_client.views import Session

OUT_OF_STEP = ("turn_conflict", "turn_pending", "turn_out_of_order", "session_finished")
MAX_TIMES_OUT_OF_STEP = 2


async def play_rounds(
    client: AsyncClient, guesser: Guesser, deal: Callable[[int], Awaitable[Session]], tally: Tally
) -> None:
    """When one round must stop, all do; but first, replies that were paid for are sent."""

    async def play(index: int) -> None:
        try:
            # Dealt only when a seat is free, since the Guesser's time runs from the deal.
            await _play_round(client, guesser, await deal(index), tally)
        except Exception:
            guesser.retries.halt()
            raise

    with tally.bar:
        await work_through(range(1, tally.rounds + 1), play, tally.parallel)


async def _play_round(
    client: AsyncClient, guesser: Guesser, session: Session, tally: Tally
) -> None:
    tally.sessions[session.id] = session
    reply: Completion | None = None
    slips = 0
    while not session.outcome:
        started = time.monotonic()
        try:
            if pending := session.pending:
                turn = await client.act(session, pending.body, pending.finish_reason)
                session = session.after(pending.body, turn)
            else:
                reply = await guesser.think(session.messages, reply)
                session = await _play(client, session, reply)
        except OutOfContext:
            if not guesser.short_context:
                raise
            session = await client.resign(session.id)
        except Refused as refusal:
            if refusal.code not in OUT_OF_STEP:
                raise
            if (slips := slips + 1) > MAX_TIMES_OUT_OF_STEP:
                raise Stop("another program is playing this run with the same key") from refusal
            session = await client.session(session.id)
        tally.moved(session, time.monotonic() - started)


async def _play(client: AsyncClient, session: Session, reply: Completion) -> Session:
    tokens = reply.prompt_tokens + reply.completion_tokens or None
    turn = await client.act(session, reply.text, reply.finish_reason, tokens, reply.cost_usd)
    if reply.cost_usd is not None:
        session.cost_usd = (session.cost_usd or 0) + reply.cost_usd
    return session.after(reply.text, turn)
