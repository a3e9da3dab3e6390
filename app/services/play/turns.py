"""A turn: bind the action, adjudicate it outside any transaction, commit the result."""

from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from app.game import receipts, rounds
from app.game.contract import MAX_REPLY_BYTES, Move, Violation, parse
from app.game.conversation import user_message
from app.game.editions import EDITIONS
from app.game.wire import sha256
from app.services.adjudication import lookup
from app.services.adjudication.adjudicator import Ruled
from app.services.adjudication.lookup import Hearing
from app.services.errors import Conflict, Invalid, found
from app.services.limits import IDLE_EXPIRY
from app.services.outcomes import adoptions, endings
from app.services.play import sessions
from app.services.play.sessions import SessionView
from app.services.records import move_of
from app.services.referee import Referee
from app.store import play_queries
from app.store.tables import Agent, Board, Run, Session, Turn
from app.store.transaction import Transaction


@dataclass(frozen=True)
class Submission:
    """The Guesser's reply, and what its provider reported about it."""

    body: bytes
    turn: int | None = None
    finish_reason: str | None = None
    tokens: int | None = None
    cost_usd: float | None = None


class TurnView(BaseModel):
    turn: int
    reply: str | None = Field(
        description="An answer token or FORMAT_ERROR; null if the final reply was not a guess.",
        examples=["YES"],
    )
    message: str | None = Field(description="The next user message.", examples=["YES"])
    counted: int = Field(description="Turns spent so far.")
    remaining: int = Field(description="At 0, the next reply is the final guess.")
    status: Literal["active", "finished"] = "active"
    outcome: rounds.Outcome | None = None
    score: int | None = None
    subject: str | None = Field(default=None, description="Its name, once a practice round ends.")
    receipt: str
    closing_receipt: str | None = None


async def take_turn(referee: Referee, agent: Agent, session_id: str, sent: Submission) -> TurnView:
    bound = await referee.db.write(_bind, referee, agent, session_id, sent)
    if isinstance(bound, TurnView):
        return bound
    return await referee.see_through(_adjudicate(referee, bound))


def resign(referee: Referee, agent: Agent, session_id: str) -> SessionView:
    """A session that is already over stays as it ended, so this is safe to send twice."""
    with referee.writing() as tx:
        session = _lock(tx, agent.id, session_id)
        if not session.outcome:
            endings.end_session(tx, session, "resigned", referee.clock())
        return sessions.view(tx, session)


def _bind(
    tx: Transaction, referee: Referee, agent: Agent, session_id: str, sent: Submission
) -> TurnView | Hearing:
    """Makes this the turn's action for good. Commits it too, unless it must wait for a model."""
    now = referee.clock()
    session = _lock(tx, agent.id, session_id)
    if sent.turn is None and session.run_id:
        raise Invalid(f"In a run, number each action: add ?turn={session.next_turn}.")
    number = sent.turn or session.next_turn

    earlier = _sent_before(tx, session, number, sent)
    if earlier and earlier.answered_at:
        return _view(tx, session, earlier)
    _check_playable(tx, referee, session, number, now)

    move = move_of(earlier) if earlier else parse(sent.body, sent.finish_reason)
    turn = earlier or Turn(
        session_id=session.id,
        turn=number,
        raw=sent.body[:MAX_REPLY_BYTES],
        raw_size=len(sent.body),
        finish_reason=sent.finish_reason,
        tokens=sent.tokens,
        cost_usd=sent.cost_usd,
        bound_at=now,
    )
    ruling = None
    if rounds.needs_ruling(EDITIONS[session.edition], _state(session), move):
        assert not isinstance(move, Violation)
        board, recipe = _board_and_recipe(tx, referee, session)
        heard = lookup.hearing(tx, session, number, move, board, recipe, referee.oracle_id)
        ruling = lookup.known_ruling(tx, heard, now)
        if ruling is None:
            if not earlier:
                tx.add(turn)
            with tx.changing(session):
                session.pending, session.expires_at = True, _expiry(session, now)
            return heard
    return _commit(tx, session, turn, move, ruling, now)


def _sent_before(tx: Transaction, session: Session, number: int, sent: Submission) -> Turn | None:
    """The same bytes again are the same turn. Other bytes can't take its place."""
    last_bound = session.next_turn if session.pending else session.next_turn - 1
    if number > last_bound:
        return None
    earlier = tx.one(Turn, session_id=session.id, turn=number)
    if (earlier.raw, earlier.raw_size) == (sent.body[:MAX_REPLY_BYTES], len(sent.body)):
        return earlier
    if earlier.answered_at:
        raise Conflict("turn_conflict", f"Turn {number} was already played, with other bytes.")
    if session.outcome:
        raise _finished()
    raise Conflict(
        "turn_pending",
        f"Turn {number} is bound to another action, shown in the session as `pending`. "
        "Send that one again, or resign.",
    )


def _check_playable(
    tx: Transaction, referee: Referee, session: Session, number: int, now: datetime
) -> None:
    if session.outcome:
        raise _finished()
    if session.run_id and session.oracle_id != referee.oracle_id:
        adoptions.require_adopted(tx, tx.one(Run, id=session.run_id), referee.oracle_id)
    if session.expires_at <= now:
        raise _finished()
    if number > session.next_turn:
        raise Conflict("turn_out_of_order", f"The next turn is {session.next_turn}.")


def _board_and_recipe(
    tx: Transaction, referee: Referee, session: Session
) -> tuple[Board | None, str | None]:
    if session.run_id is None:
        return None, None
    run = tx.one(Run, id=session.run_id)
    board = tx.one(Board, id=run.board_id)
    if run.recipe is None and referee.gatherer.must_wait(board):
        # It began under other sources, and would now have nothing but the descriptions.
        return board, referee.gatherer.recipe_for_run(tx, board)
    return board, run.recipe


async def _adjudicate(referee: Referee, heard: Hearing) -> TurnView:
    ruling = await referee.adjudicator.rule(heard)
    return await referee.db.write(_commit_if_first, heard, ruling, referee.clock())


def _commit_if_first(tx: Transaction, heard: Hearing, ruling: Ruled, now: datetime) -> TurnView:
    """A resend, or another replica, may have committed the turn meanwhile. The first stands."""
    session = _lock(tx, heard.session.agent_id, heard.session.id)
    turn = tx.one(Turn, session_id=session.id, turn=heard.turn)
    if turn.answered_at:
        return _view(tx, session, turn)
    if session.outcome:
        raise _finished()
    return _commit(tx, session, turn, heard.action, ruling, now)


def _commit(
    tx: Transaction, session: Session, turn: Turn, move: Move, ruling: Ruled | None, now: datetime
) -> TurnView:
    assert session.salt and session.last_receipt  # only imported rounds have none
    answer = ruling.answer if ruling else None
    state, reply = rounds.advance(EDITIONS[session.edition], _state(session), move, answer)
    violation = move.kind if isinstance(move, Violation) else None
    receipt = receipts.turn_receipt(
        session.salt,
        session.last_receipt,
        turn=turn.turn,
        raw_sha256=sha256(turn.raw),
        reply=reply,
        violation=violation,
        basis=ruling.basis if ruling else None,
        excerpts=ruling.excerpts if ruling else (),
    )
    # A turn that waited for its ruling was stored when it was bound.
    with tx.changing(turn) if session.pending else nullcontext():
        turn.answered_at, turn.reply, turn.violation = now, reply, violation
        turn.counted, turn.receipt = state.counted, receipt
        if ruling:
            turn.ruling_id = ruling.id
            turn.reused = ruling.asked_in != play_queries.place(session, turn.turn)
    if not session.pending:
        tx.add(turn)
    with tx.changing(session):
        session.next_turn, session.pending = turn.turn + 1, False
        session.counted, session.streak = state.counted, state.streak
        session.last_receipt, session.expires_at = receipt, _expiry(session, now)
    if state.outcome:
        endings.end_session(tx, session, state.outcome, now)
    return _view(tx, session, turn)


def _lock(tx: Transaction, agent_id: str, session_id: str) -> Session:
    return found(play_queries.locked_session(tx, agent_id, session_id), "session")


def _expiry(session: Session, now: datetime) -> datetime:
    """Each action keeps a practice session alive. A run's sessions last as long as the run."""
    return session.expires_at if session.run_id else now + IDLE_EXPIRY


def _state(session: Session) -> rounds.State:
    return rounds.State(session.counted, session.streak)


def _finished() -> Conflict:
    return Conflict("session_finished", "This session is over. Open another.")


def _view(tx: Transaction, session: Session, turn: Turn) -> TurnView:
    """The turn as it was first answered, whatever has happened since."""
    assert turn.counted is not None and turn.receipt
    view = TurnView(
        turn=turn.turn,
        reply=turn.reply,
        message=user_message(turn.reply),
        counted=turn.counted,
        remaining=EDITIONS[session.edition].limit - turn.counted,
        receipt=turn.receipt,
    )
    if turn.turn == session.next_turn - 1 and session.outcome not in (None, *rounds.FORFEITS):
        view.status, view.outcome = "finished", session.outcome
        view.score, view.closing_receipt = session.score, session.closing_receipt
        view.subject = sessions.practised_subject(tx, session)
    return view
