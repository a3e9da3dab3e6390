"""Running a sealed board: who is invited, and how each is getting on."""

from collections import Counter
from typing import Self

from pydantic import BaseModel, Field, model_validator

from app.services import accounts
from app.services.fields import Line, Request
from app.services.ranking import runs
from app.services.ranking.boards import board_named
from app.services.ranking.figures import usage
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
        entrants = {
            agent.id: Entrant(
                agent=agent.name,
                agent_id=agent.id,
                invited=agent.id in invited,
                runs=[],
                costs_usd={},
            )
            for agent in tx.among(Agent, "id", invited | {run.agent_id for run in played})
        }
        for run in played:
            entrant = entrants[run.agent_id]
            entrant.runs.append(runs.summary(tx, run))
            entrant.costs_usd = dict(Counter(entrant.costs_usd) + _costs(tx, run))
        return Contest(
            board=board.id,
            entrants=sorted(entrants.values(), key=lambda entrant: entrant.agent),
            open_disputes=audit_queries.open_disputes(tx, board.id),
        )


def _costs(tx: Transaction, run: Run) -> Counter[str]:
    if run.figures:
        return Counter(run.figures["costs_usd"])
    costs: Counter[str] = Counter()
    for session in tx.all(Session, run_id=run.id):
        costs.update(usage(session, ranking_queries.turns_of_session(tx, session.id)).costs_usd)
    return costs
