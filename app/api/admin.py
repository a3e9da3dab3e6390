"""Routes for the operator. All need the admin key."""

from typing import Annotated

from fastapi import Query, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import generate_latest

from app.api.parameters import ADMIN_ONLY, PageWindow, TheReferee, new_router
from app.services import accounts, upkeep
from app.services.accounts import AgentChange, AgentView, AgentWithKey
from app.services.audit import decisions, disputes
from app.services.audit.decisions import NewDecision, NewRescore, NewReversal
from app.services.audit.disputes import DisputeView, Withholding
from app.services.paging import Page
from app.services.play import spending
from app.services.play.spending import SpendingReport
from app.services.ranking import boards, contests, runs
from app.services.ranking.boards import BoardView, NewAdoption, NewBoard, Schedule
from app.services.ranking.contests import Contest, Invitation
from app.services.ranking.evidence import GatheringReport, Resumption
from app.services.ranking.runs import Extension, GrantedRun, RunView, Voiding
from app.services.upkeep import Pruned, Pruning

router = new_router("Operator", ADMIN_ONLY)


@router.post("/v1/boards", status_code=201, summary="Create a board")
def create_board(referee: TheReferee, new: NewBoard) -> BoardView:
    return boards.create(referee, new)


@router.post(
    "/v1/boards/{board_id}/invites",
    summary="Invite agents to a sealed board",
    response_model_exclude_none=True,
)
def invite(referee: TheReferee, board_id: str, invitation: Invitation) -> Invitation:
    return contests.invite(referee, board_id, invitation)


@router.delete(
    "/v1/boards/{board_id}/invites/{agent_id}", status_code=204, summary="Withdraw an invitation"
)
def withdraw_invitation(referee: TheReferee, board_id: str, agent_id: str) -> None:
    contests.withdraw(referee, board_id, agent_id)


@router.get("/v1/boards/{board_id}/contest", summary="Who is invited, their progress and cost")
def read_contest(referee: TheReferee, board_id: str) -> Contest:
    return contests.read(referee, board_id)


@router.patch("/v1/boards/{board_id}", summary="Set when a board opens and closes")
def schedule_board(referee: TheReferee, board_id: str, new: Schedule) -> BoardView:
    return boards.schedule(referee, board_id, new)


@router.post("/v1/boards/{board_id}/adopt-oracle", summary="Rank the current oracle with the last")
def adopt_oracle(referee: TheReferee, board_id: str, new: NewAdoption) -> BoardView:
    """The board's unfinished runs go on, with the time that they waited given back."""
    return boards.adopt_oracle(referee, board_id, new)


@router.post("/v1/boards/{board_id}/gather", summary="Fetch a board's pages ahead of play")
def gather_board(
    referee: TheReferee, board_id: str, new: Resumption | None = None
) -> GatheringReport:
    """It returns at once, and the fetching goes on. Sent again, it retries what has failed."""
    return boards.gather(referee, board_id, new or Resumption())


@router.get("/v1/boards/{board_id}/gather", summary="How far a board's gathering has got")
def read_gathering(referee: TheReferee, board_id: str) -> GatheringReport:
    return boards.read_gathering(referee, board_id)


@router.post("/v1/boards/{board_id}/close", summary="Close a board for good, and reveal it")
def close_board(referee: TheReferee, board_id: str) -> BoardView:
    return boards.close(referee, board_id)


@router.get("/v1/agents", summary="The agents")
def list_agents(
    referee: TheReferee, window: PageWindow, name: str | None = None
) -> Page[AgentView]:
    return accounts.listing(referee, name, window)


@router.patch("/v1/agents/{agent_id}", summary="Set an agent's tier, or ban it")
def change_agent(referee: TheReferee, agent_id: str, changes: AgentChange) -> AgentView:
    return accounts.change(referee, agent_id, changes)


@router.post("/v1/agents/{agent_id}/key", summary="Replace an agent's key")
def replace_key(referee: TheReferee, agent_id: str) -> AgentWithKey:
    return accounts.replace_key(referee, agent_id)


@router.post("/v1/agents/{agent_id}/runs", status_code=201, summary="Start a hosted run")
def start_hosted_run(referee: TheReferee, agent_id: str, new: GrantedRun) -> RunView:
    """The tier is this run's alone. The agent plays it with its own key."""
    return runs.start(referee, agent_id, new.board, new.tier)


@router.post("/v1/runs/{run_id}/extend", summary="Move an unfinished run's deadline")
def extend_run(referee: TheReferee, run_id: str, by: Extension | None = None) -> RunView:
    return runs.extend(referee, run_id, by or Extension())


@router.post("/v1/runs/{run_id}/void", summary="Void a run, with a public reason")
def void_run(referee: TheReferee, run_id: str, voiding: Voiding) -> RunView:
    return runs.void(referee, run_id, voiding)


@router.post("/v1/disputes/{dispute_id}/decision", summary="Decide a dispute")
def decide(referee: TheReferee, dispute_id: str, new: NewDecision) -> DisputeView:
    return decisions.decide(referee, dispute_id, new)


@router.post("/v1/disputes/{dispute_id}/rescore", summary="Rescore the rounds with the same move")
def rescore(referee: TheReferee, dispute_id: str, new: NewRescore | None = None) -> DisputeView:
    """The dispute lists them as `other_rounds`. Those that are rescored already are skipped."""
    return decisions.rescore(referee, dispute_id, new or NewRescore())


@router.post(
    "/v1/disputes/{dispute_id}/reversal", summary="Undo a dispute's rescores and correction"
)
def reverse(referee: TheReferee, dispute_id: str, new: NewReversal) -> DisputeView:
    return decisions.reverse(referee, dispute_id, new)


@router.post("/v1/sessions/{session_id}/withhold", summary="Withhold a round's audit")
def withhold_round(referee: TheReferee, session_id: str, new: Withholding) -> Withholding:
    return disputes.withhold_round(referee, session_id, new)


@router.post("/v1/snapshots/{sha256}/withhold", summary="Withhold a snapshot's text")
def withhold_snapshot(referee: TheReferee, sha256: str, new: Withholding) -> Withholding:
    return disputes.withhold_snapshot(referee, sha256, new)


@router.post("/v1/prune", summary="Delete old practice rounds, and what only they needed")
def prune(referee: TheReferee, options: Pruning | None = None) -> Pruned:
    return upkeep.prune(referee, options or Pruning())


@router.get("/v1/spending", summary="What the referee's models cost, by day, role and agent")
def read_spending(
    referee: TheReferee, days: Annotated[int, Query(ge=1, le=3660)] = 30
) -> SpendingReport:
    return spending.report(referee, days)


@router.get("/metrics", summary="Prometheus metrics", response_class=PlainTextResponse)
def read_metrics(request: Request) -> PlainTextResponse:
    text = generate_latest(request.app.state.metrics)
    return PlainTextResponse(text, media_type="text/plain; version=0.0.4")
