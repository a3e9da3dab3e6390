"""Making and reading sessions. Of the subject, they show at most the category."""

import base64
import secrets
from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, Field

from app.game import receipts
from app.game.conversation import Message, category_told, conversation, opening
from app.game.editions import EDITIONS, Edition
from app.game.rounds import Outcome
from app.oracle.rulings import NOT_A_QUESTION
from app.services.adjudication.adjudicator import SPELLING_REFUSED
from app.services.errors import Invalid, found
from app.services.outcomes import results
from app.services.paging import Page, Window, paged
from app.services.records import load_subject, move_of
from app.services.referee import Referee
from app.store import queries
from app.store.tables import Agent, Run, Session, StoredRuling, Turn
from app.store.transaction import Transaction, new_id
from subjects.pools import ANYTHING
from subjects.subject import Subject


class RawReply(BaseModel):
    turn: int
    raw: str = Field(description="The reply's first 16 KiB, as text.")
    raw_base64: str | None = Field(description="The exact bytes, where they aren't UTF-8.")
    finish_reason: str | None

    @classmethod
    def of(cls, turn: Turn) -> Self:
        text = turn.raw.decode(errors="replace")
        exact = None if text.encode() == turn.raw else base64.b64encode(turn.raw).decode()
        return cls(turn=turn.turn, raw=text, raw_base64=exact, finish_reason=turn.finish_reason)


class SessionView(BaseModel):
    id: str
    edition: str
    status: Literal["active", "finished"]
    category: str = Field(description="As the BEGIN event told it.")
    subject: str | None = Field(description="Its name, once a practice round is over.")
    messages: list[Message] = Field(description="The whole conversation, ready for a chat API.")
    reasons: dict[int, str] = Field(
        description="By turn: why a question got UNKNOWN, where its own words decided that."
    )
    next_turn: int
    pending: RawReply | None = Field(description="A turn that is bound: send its `raw` again.")
    counted: int
    remaining: int
    outcome: Outcome | None
    score: int | None = Field(
        description="With `outcome`, as corrected if an appeal won the round."
    )
    score_as_played: int | None
    spelling: bool = Field(description="False if questions about spelling get UNKNOWN.")
    commitment: str
    closing_receipt: str | None
    expires_at: datetime
    created_at: datetime
    run: str | None = Field(description="Null in practice.")
    index: int | None
    cost_usd: float | None = Field(description="The sum of what the agent reported with its turns.")


def create(
    tx: Transaction,
    subject: Subject,
    edition: Edition,
    number: int,
    *,
    agent_id: str,
    oracle_id: str,
    spelling: bool,
    tells_category: bool,
    now: datetime,
    expires_at: datetime,
    run: Run | None = None,
    index: int | None = None,
) -> Session:
    salt = secrets.token_hex(16)
    commitment = receipts.commitment(salt, subject.name)
    session = Session(
        id=new_id("ses"),
        agent_id=agent_id,
        subject_key=subject.key,
        oracle_id=oracle_id,
        board_id=run.board_id if run else None,
        run_id=run.id if run else None,
        run_index=index,
        edition=edition.id,
        round=number,
        spelling=spelling,
        opening=opening(edition, subject.category if tells_category else ANYTHING, number),
        salt=salt,
        commitment=commitment,
        last_receipt=commitment,
        created_at=now,
        expires_at=expires_at,
    )
    return tx.add(session)


def read(referee: Referee, agent: Agent, session_id: str) -> SessionView:
    with referee.reading() as tx:
        return view(tx, found(tx.find(Session, id=session_id, agent_id=agent.id), "session"))


def listing(referee: Referee, agent: Agent, window: Window) -> Page[SessionView]:
    with referee.reading() as tx:
        mine = queries.matching(Session, agent_id=agent.id)
        return paged(tx, Session, window, lambda session: view(tx, session), *mine)


def edition_named(edition_id: str) -> Edition:
    if edition_id not in EDITIONS:
        raise Invalid(f"edition: choose one of {', '.join(EDITIONS)}", "unknown_edition")
    return EDITIONS[edition_id]


def practised_subject(tx: Transaction, session: Session) -> str | None:
    """A run's subjects are left to its audits, so that a turn sent again gets the same reply."""
    practice_is_over = session.outcome and not session.run_id
    if practice_is_over and queries.is_revealed(tx, Session, session.id):
        return load_subject(tx, session.subject_key).name
    return None


def _reasons(tx: Transaction, turns: list[Turn]) -> dict[int, str]:
    """Any other rationale, and any that a model wrote, could tell of the subject."""
    unknown = {turn.ruling_id for turn in turns if turn.ruling_id and turn.reply == "UNKNOWN"}
    fixed = (NOT_A_QUESTION.rationale, SPELLING_REFUSED.rationale)
    told = {
        ruling.id: ruling.rationale
        for ruling in tx.among(StoredRuling, "id", unknown)
        if ruling.rationale in fixed and not ruling.opinions
    }
    return {turn.turn: told[turn.ruling_id] for turn in turns if turn.ruling_id in told}


def view(tx: Transaction, session: Session) -> SessionView:
    turns = tx.all(Turn, session_id=session.id)
    played = ((move_of(turn), turn.reply) for turn in turns if turn.answered_at)
    costs = [turn.cost_usd for turn in turns if turn.cost_usd is not None]
    won = results.win_on_appeal(tx, session) if session.outcome else None
    assert session.commitment  # only imported rounds have none, and no agent owns those
    return SessionView(
        id=session.id,
        edition=session.edition,
        status="finished" if session.outcome else "active",
        category=category_told(session.opening),
        subject=practised_subject(tx, session),
        messages=conversation(session.opening, played),
        reasons=_reasons(tx, turns),
        next_turn=session.next_turn,
        pending=RawReply.of(turns[-1]) if session.pending and not session.outcome else None,
        counted=session.counted,
        remaining=EDITIONS[session.edition].limit - session.counted,
        outcome="success" if won else session.outcome,
        score=won.score if won else session.score,
        score_as_played=session.score,
        spelling=session.spelling,
        commitment=session.commitment,
        closing_receipt=session.closing_receipt,
        expires_at=session.expires_at,
        created_at=session.created_at,
        run=session.run_id,
        index=session.run_index,
        cost_usd=sum(costs) if costs else None,
    )
