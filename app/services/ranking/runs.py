"""Runs: one agent's pass over a board's rounds."""

from collections import Counter, defaultdict
from datetime import datetime, timedelta
from typing import Literal

from pydantic import BaseModel, Field

from app.game.editions import EDITIONS
from app.services import accounts
from app.services.accounts import GrantedTier
from app.services.errors import Conflict, Forbidden, Invalid, NotFound, found
from app.services.fields import Line, Reason, Request
from app.services.gatherer import NotGathered
from app.services.limits import RUN_DEADLINE
from app.services.outcomes import adoptions, endings, results, standings
from app.services.outcomes.figures import Figures, Result, by_subject, figures
from app.services.paging import Page, Window, paged
from app.services.play import sessions
from app.services.play.sessions import SessionView
from app.services.ranking import draws
from app.services.ranking.boards import board_named, still_open
from app.services.records import load_subject, load_subjects, ruling_flags, variant_of
from app.services.referee import Referee
from app.store import queries, ranking_queries, standing_queries
from app.store.tables import Agent, Board, Ending, Invite, Run, RunRound, Session, Standing, Tier
from app.store.transaction import Transaction, new_id
from subjects.subject import Subject

EVERY_SUBJECT = slice(None)


class NewRun(Request):
    board: Line = Field(examples=["deep"])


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
    score_as_played: int
    excluded: bool = Field(description="Whether an appeal took it out of the run's score.")
    flags: list[str]


class SubjectFigures(Figures):
    name: str
    variant: str = Field(description="Tells subjects of one name apart.")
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
    ending: Ending | None
    revealed: bool
    gathered_pages: bool = Field(description="Whether its rounds get the board's gathered pages.")
    rounds: int
    finished_rounds: int
    created_at: datetime
    deadline: datetime
    waiting_since: datetime | None = Field(description="For a new oracle to be adopted.")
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
    try:
        return _start(referee, agent_id, board_id, tier)
    except NotGathered:
        referee.gatherer.begin(board_id)  # a bundled board's may not have been asked for yet
        raise


def _start(referee: Referee, agent_id: str, board_id: str, tier: Tier | None) -> RunView:
    with referee.writing() as tx:
        board, now = board_named(tx, board_id, lock=True), referee.clock()
        agent = accounts.player(tx, agent_id)
        _check_entry(tx, board, agent, now)
        run_id = new_id("run")
        plan = draws.plan(tx, board, run_id)
        run = Run(
            id=run_id,
            board_id=board.id,
            agent_id=agent.id,
            oracle_id=referee.oracle_id,
            ranking=adoptions.ranking_of(tx, board.id, referee.oracle_id),
            tier=tier or agent.tier,
            rounds=len(plan),
            recipe=referee.gatherer.recipe_for_run(tx, board),
            created_at=now,
            deadline=now + RUN_DEADLINE,
        )
        tx.add(run)
        tx.add_missing(plan)
        return _view(tx, run)


def deal(referee: Referee, agent: Agent, run_id: str, index: int) -> tuple[SessionView, bool]:
    """The run's session at this index, and whether it is new."""
    with referee.writing() as tx:
        run = run_named(tx, run_id, agent, lock=True)
        if not 1 <= index <= run.rounds:
            raise Invalid(f"index: this run has rounds 1 to {run.rounds}")
        if dealt := tx.find(Session, run_id=run.id, run_index=index):
            return sessions.view(tx, dealt), False
        if run.ending:
            raise _finished()
        board = tx.one(Board, id=run.board_id)
        planned = tx.one(RunRound, run_id=run.id, run_index=index)
        playable = adoptions.can_play(tx, run, referee.oracle_id)
        session = sessions.create(
            tx,
            load_subject(tx, planned.subject_key),
            EDITIONS[board.edition],
            planned.round,
            agent_id=agent.id,
            oracle_id=referee.oracle_id if playable else run.oracle_id,
            tells_category=board.tells_category,
            spelling=not board.hides_subjects,
            now=referee.clock(),
            expires_at=endings.playable_until(board, run),
            run=run,
            index=index,
        )
        return sessions.view(tx, session), True


def give_up(referee: Referee, agent: Agent, run_id: str) -> RunView:
    with referee.writing() as tx:
        run = run_named(tx, run_id, agent, lock=True)
        if not run.ending:
            endings.end_run(tx, run, "given_up", referee.clock())
    return read(referee, run_id)


def extend(referee: Referee, run_id: str, extension: Extension) -> RunView:
    with referee.writing() as tx:
        run = run_named(tx, run_id, lock=True)
        if run.ending:
            raise _finished()
        endings.set_deadline(tx, run, run.deadline + timedelta(days=extension.days))
        return _view(tx, run)


def void(referee: Referee, run_id: str, voiding: Voiding) -> RunView:
    """The run stays listed, with the reason, but leaves its row and uses up no attempt."""
    with referee.writing() as tx:
        run = run_named(tx, run_id, lock=True)
        with tx.changing(run):
            run.void_reason = voiding.reason
        if run.ending:
            standings.rebuild(tx, run)
        else:
            endings.end_run(tx, run, "voided", referee.clock())
    return read(referee, run_id)


def read(referee: Referee, run_id: str, subjects: slice = EVERY_SUBJECT) -> RunView:
    with referee.reading() as tx:
        return _view(tx, run_named(tx, run_id), subjects)


def listing(
    referee: Referee,
    board_id: str | None,
    agent_id: str | None,
    window: Window,
    row_id: str | None = None,
) -> Page[RunSummary]:
    """With `row_id`, exactly the runs behind that leaderboard row."""
    with referee.reading() as tx:
        if board_id:
            board_named(tx, board_id)
        where = queries.matching(Run, board_id=board_id, agent_id=agent_id)
        if row_id:
            standing = found(tx.find(Standing, id=row_id), "row", "GET /v1/leaderboard lists them.")
            where += standing_queries.pooled_in(standing)
        return paged(tx, Run, window, lambda run: summary(tx, run), *where)


def run_named(tx: Transaction, run_id: str, owner: Agent | None = None, lock: bool = False) -> Run:
    run = tx.find(Run, id=run_id, lock=lock)
    if run is None or (owner and run.agent_id != owner.id):
        raise NotFound("run")
    return run


def summary(tx: Transaction, run: Run) -> RunSummary:
    revealed, board = queries.is_revealed(tx, Run, run.id), tx.one(Board, id=run.board_id)
    summed = Figures(**run.figures or {})
    if not revealed:
        summed.keep_secrets()
    return RunSummary(
        **dict(summed),
        id=run.id,
        agent_id=run.agent_id,
        tier=run.tier,
        ending=run.ending,
        rounds=run.rounds,
        created_at=run.created_at,
        waiting_since=run.waiting_since,
        finished_at=run.finished_at,
        void_reason=run.void_reason,
        credit=run.credit,
        board=board.id,
        edition=board.edition,
        agent=accounts.public_name(tx.one(Agent, id=run.agent_id)),
        oracle=run.oracle_id,
        row=standings.id_of(run),
        status="finished" if run.ending else "active",
        revealed=revealed,
        gathered_pages=run.recipe is not None,
        finished_rounds=run.rounds if run.ending else ranking_queries.finished_rounds(tx, run.id),
        deadline=endings.playable_until(board, run),
    )


def _check_entry(tx: Transaction, board: Board, agent: Agent, now: datetime) -> None:
    if board.sealed and not tx.find(Invite, board_id=board.id, agent_id=agent.id):
        raise Forbidden("not_invited", "This board is sealed. Ask its operator for an invitation.")
    still_open(board)
    if board.opens_at and now < board.opens_at:
        raise Conflict("board_not_open", f"This board opens at {board.opens_at.isoformat()}.")
    for earlier in tx.all(Run, board_id=board.id, agent_id=agent.id):
        if not earlier.ending:
            raise Conflict("run_unfinished", f"Finish or give up run {earlier.id} first.")
        if board.sealed and not earlier.void_reason:
            raise Conflict("attempt_used", "An agent gets one run on a sealed board.")


def _view(tx: Transaction, run: Run, subjects: slice = EVERY_SUBJECT) -> RunView:
    brief = summary(tx, run)
    if not brief.revealed:
        return RunView(**dict(brief), subjects=None, flags=None)

    raised: dict[str | None, list[str]] = defaultdict(list)
    for turn in ranking_queries.ruled_turns(tx, run, ranking_queries.FLAGGED):
        raised[turn.session_id] += ruling_flags(turn.flags, turn.superseding_answer)
    board, keys = tx.one(Board, id=run.board_id), ranking_queries.subjects_of(tx, run)[subjects]
    played, loaded = by_subject(results.results_of(tx, run, keys)), load_subjects(tx, keys)
    return RunView(
        **dict(brief),
        subjects=[_subject_figures(board, loaded[key], played[key], raised) for key in keys],
        flags={"degraded": 0} | Counter(flag for flags in raised.values() for flag in flags),
    )


def _subject_figures(
    board: Board, subject: Subject, played: list[Result], raised: dict[str | None, list[str]]
) -> SubjectFigures:
    rounds = [
        RoundView(
            round=result.round,
            session=result.session_id,
            outcome=result.outcome,
            score=result.score,
            score_as_played=result.score_as_played,
            excluded=result.excluded,
            flags=sorted(set(raised[result.session_id])),
        )
        for result in sorted(played, key=lambda result: result.round)
    ]
    return SubjectFigures(
        **dict(figures(board, played)),
        name=subject.name,
        variant=variant_of(subject),
        category=subject.category,
        rounds=rounds,
    )


def _finished() -> Conflict:
    return Conflict("run_finished", "This run is over.")
