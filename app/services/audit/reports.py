"""Where the turns went: a run's report, and a board's turns as flat lines."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, get_args

from pydantic import BaseModel, Field

from app.game.contract import Guess, Violation, caseless
from app.oracle.names import words
from app.services import accounts
from app.services.audit.audits import hidden
from app.services.audit.rulings import Played
from app.services.outcomes import results
from app.services.outcomes.figures import Result
from app.services.ranking import runs
from app.services.ranking.boards import board_named
from app.services.records import load_subject, move_of
from app.services.referee import Referee
from app.store import queries, ranking_queries
from app.store.ranking_queries import CategoryScore
from app.store.tables import Agent, Run, Session, Tier, Turn
from app.store.transaction import Transaction
from subjects.subject import Subject

WORST_ROUNDS = 5

# The one form of question that surely stands for a guess: "Is the character Mario?"
_IS_IT = r"(?:is|was|are|were|could|might) (?:the |this |your )?\S+ (?:be )?(?:an? |the )?"
_ASIDE = re.compile(r"\(.*?\)")
_BETWEEN_CANDIDATES = re.compile(r"[,;:/?]|\bor\b", re.IGNORECASE)

Waste = Literal["repeat", "format_error", "wrong_guess", "unknown", "named"]


class Place(BaseModel):
    session: str
    turn: int


class WorstRound(BaseModel):
    subject: str
    session: str
    outcome: str
    score: int


class ScoreParts(BaseModel):
    """In turns a round, after appeals. They add up to the run's score."""

    questions: float = Field(default=0, description="Those that were not wasted.")
    wasted: float = Field(default=0, description="Counted turns of the kinds in `where`.")
    failed: float = Field(default=0, description="What failing added to the rounds' turns.")
    unplayed: float = Field(default=0, description="The penalty for rounds without a move.")


class RunReport(BaseModel):
    run: str
    turns: dict[str, int] = Field(
        description="As played: the `total`; questions asked before in their round (`repeat`); "
        "`format_error`; `wrong_guess`; questions that got `unknown`; and questions that `named` "
        'the subject where a guess would have won ("Is it Mario?"). A turn can be of several kinds.'
    )
    parts: ScoreParts
    unplayed_rounds: int = Field(description="Those that count, and in which no move was made.")
    where: dict[Waste, list[Place]] = Field(description="The turns behind each count.")
    categories: dict[str, CategoryScore] = Field(description="After appeals, like `worst_rounds`.")
    worst_rounds: list[WorstRound] = Field(
        description=f"The {WORST_ROUNDS} worst, less any of them that were never played."
    )


class TurnLine(BaseModel):
    board: str
    run: str
    voided: bool
    agent: str
    tier: Tier
    oracle: str
    session: str
    subject: str
    category: str
    round: int
    outcome: str
    score: int
    score_as_played: int
    excluded: bool
    turn: int
    action: str | None = None
    question: str | None = None
    name: str | None = None
    description: str | None = None
    violation: str | None
    reply: str | None
    counted: int | None
    reused: bool
    tokens: int | None
    cost_usd: float | None


def of_run(referee: Referee, run_id: str, shown: slice = runs.EVERY_SUBJECT) -> RunReport:
    """Each turn has to be read, so only those on the `shown` subjects are counted."""
    with referee.reading() as tx:
        run = runs.run_named(tx, run_id)
        if not queries.is_revealed(tx, Run, run.id):
            raise hidden("run")
        rounds = results.results_of(tx, run, ranking_queries.subjects_of(tx, run)[shown])
        counted = Counter(result.subject_key for result in rounds if not result.excluded)
        total, parts = 0, dict.fromkeys(ScoreParts.model_fields, 0.0)
        where: dict[Waste, list[Place]] = {kind: [] for kind in get_args(Waste)}
        for result in rounds:
            turns = _answered(tx, result)
            total += len(turns)
            wasted = list(_wasted(turns, load_subject(tx, result.subject_key))) if turns else []
            for kind, turn in wasted:
                where[kind].append(Place(session=turn.session_id, turn=turn.turn))
            if not result.excluded:
                # As in the score, subjects weigh the same however many of their rounds count.
                divisor = len(counted) * counted[result.subject_key]
                for part, amount in _parts(result, turns, {turn.turn for _, turn in wasted}):
                    parts[part] += amount / divisor
        worst = [Result(**each) for each in ranking_queries.worst_results(tx, run.id, WORST_ROUNDS)]
        return RunReport(
            run=run.id,
            turns={"total": total} | {kind: len(found) for kind, found in where.items()},
            parts=ScoreParts(**parts),
            unplayed_rounds=sum(not result.replies for result in rounds if not result.excluded),
            where=where,
            categories=ranking_queries.category_scores(tx, run),
            worst_rounds=[_worst_round(tx, result) for result in worst if result.replies],
        )


def turns_of_board(referee: Referee, board_id: str) -> Iterator[list[TurnLine]]:
    """A round at a time, with no transaction held while the caller reads. Refuses at once."""
    with referee.reading() as tx:
        run_ids = ranking_queries.revealed_runs(tx, board_named(tx, board_id).id)

    def rounds() -> Iterator[list[TurnLine]]:
        for run_id in run_ids:
            with referee.db.transaction(write=False) as tx:
                run = tx.one(Run, id=run_id)
                agent, played = tx.one(Agent, id=run.agent_id), results.results_of(tx, run)
            for result in played:
                with referee.db.transaction(write=False) as tx:
                    lines = _lines(tx, run, accounts.public_name(agent), result)
                yield lines

    return rounds()


def _worst_round(tx: Transaction, result: Result) -> WorstRound:
    assert result.session_id  # only rounds that were played are listed
    return WorstRound(
        subject=load_subject(tx, result.subject_key).name,
        session=result.session_id,
        outcome=result.outcome,
        score=result.score,
    )


def _answered(tx: Transaction, result: Result) -> list[Turn]:
    turns = tx.all(Turn, session_id=result.session_id) if result.session_id else []
    return [turn for turn in turns if turn.answered_at]


def _parts(result: Result, turns: Sequence[Turn], wasted: set[int]) -> ScoreParts:
    """Of one round. Its last guess is free, and so is all that followed a win on appeal."""
    counted = min(max((turn.counted or 0 for turn in turns), default=0), result.score)
    lost = sum(turn.turn in wasted for turn in turns[:counted])
    penalty = "failed" if turns else "unplayed"
    return ScoreParts(questions=counted - lost, wasted=lost, **{penalty: result.score - counted})


def _wasted(turns: Sequence[Turn], subject: Subject) -> Iterator[tuple[Waste, Turn]]:
    names, asked = {_plain(name) for name in subject.names}, set()
    for turn in turns:
        move = move_of(turn)
        if isinstance(move, Violation):
            yield "format_error", turn
        elif isinstance(move, Guess):
            if turn.reply != "YES":
                yield "wrong_guess", turn
        else:
            (question,) = caseless(move)
            if question in asked:
                yield "repeat", turn
            asked.add(question)
            if turn.reply == "UNKNOWN":
                yield "unknown", turn
            if _puts_forward(move.question, turn.reply, names):
                yield "named", turn


def _puts_forward(question: str, reply: str | None, names: set[str]) -> bool:
    """Whether a name is all that is asked, or is one of the candidates in a list that got YES.

    A name that is only mentioned, as in "Is it from the Mario series?", is not put forward.
    """
    first, *others = map(_plain, _BETWEEN_CANDIDATES.split(_ASIDE.sub(" ", question)))
    if any(re.fullmatch(rf"{_IS_IT}{re.escape(name)}(?: \w+self)?", first) for name in names):
        return True
    return reply == "YES" and bool(re.match(_IS_IT, first)) and not names.isdisjoint(others)


def _plain(text: str) -> str:
    return " ".join(words(text))


def _lines(tx: Transaction, run: Run, agent: str, result: Result) -> list[TurnLine]:
    session = tx.one(Session, id=result.session_id) if result.session_id else None
    if session is None or session.withheld_reason:
        return []
    subject = load_subject(tx, result.subject_key)
    return [
        TurnLine(
            **dict(Played.in_move(move_of(turn))),
            round=result.round,
            outcome=result.outcome,
            score=result.score,
            score_as_played=result.score_as_played,
            excluded=result.excluded,
            turn=turn.turn,
            violation=turn.violation,
            reply=turn.reply,
            counted=turn.counted,
            reused=turn.reused,
            tokens=turn.tokens,
            cost_usd=turn.cost_usd,
            board=run.board_id,
            run=run.id,
            voided=run.void_reason is not None,
            agent=agent,
            tier=run.tier,
            oracle=session.oracle_id,
            session=session.id,
            subject=subject.name,
            category=subject.category,
        )
        for turn in _answered(tx, result)
    ]
