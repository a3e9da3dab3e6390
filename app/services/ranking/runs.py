"""Runs: one agent's pass over all of a board's rounds."""

import secrets
from collections import Counter
from datetime import datetime, timedelta
from typing import Literal

from pydantic import BaseModel, Field

from app.game.editions import EDITIONS
from app.services import accounts
from app.services.accounts import GrantedTier, Tier
from app.services.errors import Conflict, Forbidden, Invalid, NotFound
from app.services.fields import Line, Reason, Request
from app.services.limits import RUN_DEADLINE
from app.services.paging import Page, Window, paged
from app.services.play import sessions
from app.services.play.sessions import SessionView
from app.services.ranking import endings
from app.services.ranking.boards import board_named
from app.services.ranking.figures import Figures, Result, by_subject, figures, without_referee_costs
from app.services.records import load_subject, ruling_flags
from app.services.referee import Referee
from app.store import queries
from app.store.tables import Agent, Board, Invite, Run, Session
from app.store.transaction import Transaction, columns, new_id


class NewRun(Request):
    board: Line = Field(examples=["1.0"])


class GrantedRun(NewRun):
    tier: GrantedTier = "hosted"


class Extension(Request):
    days: float = Field(default=7, gt=0, le=365, description="Added to the deadline.")


class Voiding(Request):
    reason: Reason = Field(description="Shown to everyone.")


class RoundView(BaseModel):
    round: int
    session: str | None = Field(description="Null if the round was never dealt.")
    outcome: str
    score: int
    flags: list[str]


class SubjectFigures(Figures):
    name: str
    category: str
    rounds: list[RoundView]


class RunSummary(Figures):
    id: str
    board: str
    edition: str
    agent: str = Field(description="Its name.")
    agent_id: str
    tier: Tier
    oracle: str
    row: str = Field(description="The leaderboard row that pools it.")
    status: Literal["active", "finished"]
    ending: endings.Ending | None
    revealed: bool
    rounds: int
    finished_rounds: int
    created_at: datetime
    deadline: datetime
    finished_at: datetime | None
    void_reason: str | None = Field(description="If set, the run counts for nothing.")
    credit: str | None = Field(description="Whose results these are, if they were imported.")


class RunView(RunSummary):
    subjects: list[SubjectFigures] | None = Field(description="Null until the run is revealed.")
    flags: dict[str, int] | None = Field(
        description="How many of its rulings are degraded, fallback, spelling, correction or "
        "superseded. Null until the run is revealed."
    )


def start(referee: Referee, agent_id: str, board_id: str, tier: Tier | None = None) -> RunView:
    with referee.writing() as tx:
        board, now = board_named(tx, board_id, lock=True), referee.clock()
        agent = accounts.player(tx, agent_id)
        if board.sealed and not tx.find(Invite, board_id=board.id, agent_id=agent.id):
            raise Forbidden(
                "not_invited", "This board is sealed. Ask its operator for an invitation."
            )
        if board.closed_at:
            raise Conflict("board_closed", "This board is closed.")
        for earlier in tx.all(Run, board_id=board.id, agent_id=agent.id):
            if not earlier.ending:
                raise Conflict("run_unfinished", f"Finish or give up run {earlier.id} first.")
            if board.sealed and not earlier.void_reason:
                raise Conflict("attempt_used", "An agent gets one run on a sealed board.")

        plan = [
            [key, number] for key in board.subject_keys for number in range(1, board.rounds + 1)
        ]
        secrets.SystemRandom().shuffle(plan)
        run_id = new_id("run")
        tx.add(
            Run,
            id=run_id,
            board_id=board.id,
            agent_id=agent.id,
            oracle_id=referee.oracle_id,
            tier=tier or agent.tier,
            plan=plan,
            created_at=now,
            deadline=now + RUN_DEADLINE,
        )
        return view(tx, run_id)


def deal(referee: Referee, agent: Agent, run_id: str, index: int) -> tuple[SessionView, bool]:
    """The run's session at this index, and whether it is new."""
    with referee.writing() as tx:
        run = run_named(tx, run_id, agent, lock=True)
        if not 1 <= index <= len(run.plan):
            raise Invalid(f"index: this run has rounds 1 to {len(run.plan)}")
        if dealt := tx.find(Session, run_id=run.id, run_index=index):
            return sessions.view(tx, dealt), False
        if run.ending:
            raise _finished()
        subject_key, number = run.plan[index - 1]
        session = sessions.create(
            tx,
            load_subject(tx, subject_key),
            EDITIONS[tx.one(Board, id=run.board_id).edition],
            number,
            referee.clock(),
            subject_key=subject_key,
            agent_id=agent.id,
            oracle_id=run.oracle_id,
            board_id=run.board_id,
            run_id=run.id,
            run_index=index,
            expires_at=run.deadline,
        )
        return sessions.view(tx, session), True


def give_up(referee: Referee, agent: Agent, run_id: str) -> RunView:
    with referee.writing() as tx:
        run = run_named(tx, run_id, agent, lock=True)
        if not run.ending:
            endings.end_run(tx, run, "given_up", referee.clock())
        return view(tx, run.id)


def extend(referee: Referee, run_id: str, extension: Extension) -> RunView:
    with referee.writing() as tx:
        run = run_named(tx, run_id, lock=True)
        if run.ending:
            raise _finished()
        deadline = run.deadline + timedelta(days=extension.days)
        tx.change(Run, {"id": run.id}, deadline=deadline)
        tx.change(Session, {"run_id": run.id}, expires_at=deadline)
        return view(tx, run.id)


def void(referee: Referee, run_id: str, voiding: Voiding) -> RunView:
    """The run stays listed, with the reason, but leaves its row and uses up no attempt."""
    with referee.writing() as tx:
        run = run_named(tx, run_id, lock=True)
        tx.change(Run, {"id": run.id}, void_reason=voiding.reason)
        if run.ending:
            endings.pool(tx, run)
        else:
            endings.end_run(tx, run, "voided", referee.clock())
        return view(tx, run.id)


def read(referee: Referee, run_id: str) -> RunView:
    with referee.reading() as tx:
        return view(tx, run_id)


def listing(
    referee: Referee, board_id: str | None, agent_id: str | None, window: Window
) -> Page[RunSummary]:
    with referee.reading() as tx:
        if board_id:
            board_named(tx, board_id)
        where = queries.matching(Run, board_id=board_id, agent_id=agent_id)
        return paged(tx, Run, window, lambda run: _summary(tx, run), *where)


def run_named(tx: Transaction, run_id: str, owner: Agent | None = None, lock: bool = False) -> Run:
    run = tx.find(Run, id=run_id, lock=lock)
    if run is None or (owner and run.agent_id != owner.id):
        raise NotFound("run")
    return run


def view(tx: Transaction, run_id: str) -> RunView:
    run = run_named(tx, run_id)
    summary = _summary(tx, run)
    if not summary.revealed:
        return RunView(**summary.model_dump(), subjects=None, flags=None)

    raised = [
        (turn.session_id, flag)
        for turn in queries.turns_of_run(tx, run.id)
        for flag in ruling_flags(turn)
    ]
    results = by_subject(endings.results_of(run))
    subjects = [
        _subject_figures(tx, key, results[key], set(raised))
        for key in tx.one(Board, id=run.board_id).subject_keys
    ]
    flags = {"degraded": 0} | Counter(flag for _, flag in raised)
    return RunView(**summary.model_dump(), subjects=subjects, flags=flags)


def _summary(tx: Transaction, run: Run) -> RunSummary:
    revealed = queries.is_revealed(tx, Run, run.id)
    summary = figures(endings.results_of(run)) if run.ending else Figures()
    if not revealed:
        summary.costs_usd = without_referee_costs(summary)
    return RunSummary.model_validate(
        columns(run)
        | summary.model_dump()
        | {
            "board": run.board_id,
            "edition": tx.one(Board, id=run.board_id).edition,
            "agent": tx.one(Agent, id=run.agent_id).name,
            "oracle": run.oracle_id,
            "row": endings.row_id(run),
            "status": "finished" if run.ending else "active",
            "revealed": revealed,
            "rounds": len(run.plan),
            "finished_rounds": len(run.plan) if run.ending else queries.finished_rounds(tx, run.id),
        }
    )


def _subject_figures(
    tx: Transaction, key: str, results: list[Result], raised: set[tuple[str, str]]
) -> SubjectFigures:
    subject = load_subject(tx, key)
    rounds = [
        RoundView(
            round=result.round,
            session=result.session_id,
            outcome=result.outcome,
            score=result.score,
            flags=sorted(flag for session_id, flag in raised if session_id == result.session_id),
        )
        for result in sorted(results, key=lambda result: result.round)
    ]
    summary = figures(results).model_dump()
    return SubjectFigures(name=subject.name, category=subject.category, rounds=rounds, **summary)


def _finished() -> Conflict:
    return Conflict("run_finished", "This run is over.")
