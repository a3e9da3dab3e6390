"""Running a sealed board: who is invited, and how each is getting on."""

from collections import Counter
from typing import Self

from pydantic import BaseModel, Field, model_validator

from app.services import accounts
from app.services.fields import Line, Request
from app.services.outcomes.figures import usage
from app.services.ranking import runs
from app.services.ranking.boards import board_named
from app.services.ranking.runs import RunSummary
from app.services.referee import Referee
from app.store import audit_queries, ranking_queries
from app.store.tables import Agent, Invite, Run, Session
from app.store.transaction import Transaction

MAX_INVITATIONS = 1000


class Invitation(Request):
    agent_id: Line | None = None
    agent_ids: list[Line] | None = Field(default=None, max_length=MAX_INVITATIONS)

    @model_validator(mode="after")
    def _someone(self) -> Self:
        if not self.agent_id and not self.agent_ids:
            raise ValueError("agent_id: give one, or a list as agent_ids")
        return self


class Entrant(BaseModel):
    agent: str
    agent_id: str
    invited: bool
    runs: list[RunSummary]
    costs_usd: dict[str, float] = Field(description="So far, by role.")


class Contest(BaseModel):
    board: str
    entrants: list[Entrant]
    open_disputes: list[str] = Field(description="Their ids.")


def invite(referee: Referee, board_id: str, invitation: Invitation) -> Invitation:
    """All of them, or none."""
    named = filter(None, [invitation.agent_id, *(invitation.agent_ids or ())])
    with referee.writing() as tx:
        board = board_named(tx, board_id)
        agents = [accounts.player(tx, agent_id) for agent_id in named]
        tx.add_missing([Invite(board_id=board.id, agent_id=agent.id) for agent in agents])
    return invitation


def withdraw(referee: Referee, board_id: str, agent_id: str) -> None:
    """A run that has begun goes on: void it to stop it."""
    with referee.writing() as tx:
        board, agent = board_named(tx, board_id), accounts.player(tx, agent_id)
        tx.remove(Invite(board_id=board.id, agent_id=agent.id))


def read(referee: Referee, board_id: str) -> Contest:
    with referee.reading() as tx:
        board = board_named(tx, board_id)
        invited = {invite.agent_id for invite in tx.all(Invite, board_id=board.id)}
        played = sorted(tx.all(Run, board_id=board.id), key=lambda run: run.created_at)
        agents = tx.among(Agent, "id", invited | {run.agent_id for run in played})
        entrants = [
            _entrant(tx, agent, agent.id in invited, [r for r in played if r.agent_id == agent.id])
            for agent in sorted(agents, key=lambda agent: agent.name)
        ]
        disputes = [each.id for each in audit_queries.disputes_on(tx, board.id, "open")]
        return Contest(board=board.id, entrants=entrants, open_disputes=disputes)


def _entrant(tx: Transaction, agent: Agent, invited: bool, played: list[Run]) -> Entrant:
    costs: Counter[str] = Counter()
    for run in played:
        if run.figures:
            costs += Counter(run.figures["costs_usd"])
        else:
            for session in tx.all(Session, run_id=run.id):
                costs += Counter(usage(session, ranking_queries.ruled_turns(tx, session)).costs_usd)
    summaries = [runs.summary(tx, run) for run in played]
    return Entrant(
        agent=agent.name, agent_id=agent.id, invited=invited, runs=summaries, costs_usd=dict(costs)
    )
