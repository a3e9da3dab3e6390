"""Opening, reading and resigning sessions. Of the subject, they show only the category."""

import base64
import secrets
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from app.game import receipts
from app.game.conversation import Message, conversation, opening
from app.game.editions import DEFAULT_EDITION, EDITIONS, Edition
from app.game.rounds import Outcome
from app.services.errors import Invalid, NotFound, RateLimited
from app.services.fields import Line, Request
from app.services.limits import IDLE_EXPIRY, MAX_OPEN_PRACTICE
from app.services.paging import Page, Window, paged
from app.services.ranking import endings
from app.services.records import move_of
from app.services.referee import Referee
from app.store import queries
from app.store.tables import Agent, Session, Turn
from app.store.transaction import Transaction, columns, new_id
from subjects.catalog import name_key
from subjects.subject import Subject


class NewSession(Request):
    edition: Line = Field(default=DEFAULT_EDITION, examples=list(EDITIONS))
    subject: Line | None = Field(
        default=None,
        description="A practice subject's name; else a random one.",
        examples=["Mario"],
    )
    round: int = Field(default=1, ge=1, le=1_000_000, description="Picks the variation token.")


class RawReply(BaseModel):
    turn: int
    raw: str = Field(description="The reply's first 16 KiB, as text.")
    raw_base64: str | None = Field(description="The exact bytes, where they aren't UTF-8.")
    finish_reason: str | None

    @classmethod
    def of(cls, turn: Turn, **more: Any) -> Self:
        text = turn.raw.decode(errors="replace")
        exact = None if text.encode() == turn.raw else base64.b64encode(turn.raw).decode()
        return cls(
            turn=turn.turn, raw=text, raw_base64=exact, finish_reason=turn.finish_reason, **more
        )


class SessionView(BaseModel):
    id: str
    edition: str
    status: Literal["active", "finished"]
    messages: list[Message] = Field(description="The whole conversation, ready for a chat API.")
    next_turn: int
    pending: RawReply | None = Field(description="A turn that is bound: send its `raw` again.")
    counted: int
    remaining: int
    outcome: Outcome | None
    score: int | None
    commitment: str
    closing_receipt: str | None
    expires_at: datetime
    created_at: datetime
    run: str | None = Field(description="Null in practice.")
    index: int | None
    cost_usd: float | None = Field(description="The sum of what the agent reported with its turns.")


def open_practice(referee: Referee, agent: Agent, new: NewSession) -> SessionView:
    with referee.writing() as tx:
        now, edition = referee.clock(), edition_named(new.edition)
        if new.subject is None:
            subject = secrets.choice(list(referee.practice.values()))
        elif (named := referee.practice.get(name_key(new.subject))) is not None:
            subject = named
        else:
            raise NotFound("subject", "GET /v1/subjects lists those that can be practised.")
        if referee.limiter.enabled:
            tx.one(Agent, id=agent.id, lock=True)
            expiries = queries.open_practice(tx, agent.id, now)
            if len(expiries) >= MAX_OPEN_PRACTICE:
                raise RateLimited(
                    "too_many_sessions",
                    f"An agent may have {MAX_OPEN_PRACTICE} practice sessions open. Resign one.",
                    (min(expiries) - now).total_seconds(),
                )
        session = create(
            tx,
            subject,
            edition,
            new.round,
            now,
            subject_key=subject.key,
            agent_id=agent.id,
            oracle_id=referee.oracle_id,
            expires_at=now + IDLE_EXPIRY,
        )
        return view(tx, session)


def create(
    tx: Transaction, subject: Subject, edition: Edition, number: int, now: datetime, **place: Any
) -> Session:
    session_id, salt = new_id("ses"), secrets.token_hex(16)
    commitment = receipts.commitment(salt, subject.name)
    tx.add(
        Session,
        id=session_id,
        edition=edition.id,
        round=number,
        opening=opening(edition, subject.category, number),
        salt=salt,
        commitment=commitment,
        last_receipt=commitment,
        created_at=now,
        **place,
    )
    return tx.one(Session, id=session_id)


def read(referee: Referee, agent: Agent, session_id: str) -> SessionView:
    with referee.reading() as tx:
        return view(tx, own_session(tx, agent, session_id))


def listing(referee: Referee, agent: Agent, window: Window) -> Page[SessionView]:
    with referee.reading() as tx:
        mine = queries.matching(Session, agent_id=agent.id)
        return paged(tx, Session, window, lambda session: view(tx, session), *mine)


def resign(referee: Referee, agent: Agent, session_id: str) -> SessionView:
    """A session that is already over stays as it ended, so this is safe to send twice."""
    with referee.writing() as tx:
        session = own_session(tx, agent, session_id, lock=True)
        if not session.outcome:
            session = endings.end_session(tx, session.id, "resigned", referee.clock())
        return view(tx, session)


def edition_named(edition_id: str) -> Edition:
    if edition_id not in EDITIONS:
        raise Invalid(f"edition: choose one of {', '.join(EDITIONS)}", "unknown_edition")
    return EDITIONS[edition_id]


def own_session(tx: Transaction, agent: Agent, session_id: str, lock: bool = False) -> Session:
    if lock:
        queries.lock_run_of(tx, session_id)
    session = tx.find(Session, id=session_id, lock=lock)
    if session is None or session.agent_id != agent.id:
        raise NotFound("session")
    return session


def expiry(session: Session, now: datetime) -> datetime:
    """Each action keeps a practice session alive. A run's sessions last as long as the run."""
    return session.expires_at if session.run_id else now + IDLE_EXPIRY


def view(tx: Transaction, session: Session) -> SessionView:
    turns = tx.all(Turn, session_id=session.id)
    played = ((move_of(turn), turn.reply) for turn in turns if turn.answered_at)
    costs = [turn.cost_usd for turn in turns if turn.cost_usd is not None]
    return SessionView.model_validate(
        columns(session)
        | {
            "status": "finished" if session.outcome else "active",
            "messages": conversation(session.opening, played),
            "pending": RawReply.of(turns[-1]) if session.pending and not session.outcome else None,
            "remaining": EDITIONS[session.edition].limit - session.counted,
            "run": session.run_id,
            "index": session.run_index,
            "cost_usd": sum(costs) if costs else None,
        }
    )
