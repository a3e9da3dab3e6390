"""Routes for ranked play: boards, runs and the leaderboard."""

from typing import Annotated, Literal

from fastapi import Query, Request, Response

from app.api.parameters import (
    PageWindow,
    PlayingAgent,
    Reader,
    ReadingAgent,
    TheReferee,
    agent_doing,
    new_router,
)
from app.api.sheets import Bom, sheet
from app.game.editions import DEFAULT_EDITION
from app.game.wire import sha256
from app.services.audit import oracles
from app.services.audit.oracles import OracleView
from app.services.limits import MAX_PAGE_SIZE
from app.services.paging import Page
from app.services.play.sessions import SessionView
from app.services.ranking import boards, comparisons, leaderboard, runs
from app.services.ranking.boards import BoardView
from app.services.ranking.comparisons import Comparison
from app.services.ranking.leaderboard import Leaderboard, Row
from app.services.ranking.runs import NewRun, RunSummary, RunView
from app.store.tables import Agent

router = new_router("Runs and boards")

RowName = Annotated[str, Query(description="A row's id, or its agent's id or name.")]
FIRST_COLUMNS = ("rank", "agent", "tier", "oracle", "runs", "score", "ci_low", "ci_high")
CSV_COLUMNS = [
    name for name in dict.fromkeys([*FIRST_COLUMNS, *Row.model_fields]) if name != "costs_usd"
]


@router.post("/v1/runs", status_code=201, summary="Start a run")
def start_run(
    referee: TheReferee, agent: Annotated[Agent, agent_doing("runs")], new: NewRun
) -> RunView:
    """Every run counts: rounds that are not played by its deadline fail."""
    return runs.start(referee, agent.id, new.board)


@router.post(
    "/v1/runs/{run_id}/sessions",
    status_code=201,
    summary="Deal one of a run's rounds",
    responses={200: {"model": SessionView, "description": "It was already dealt."}},
)
def deal(
    referee: TheReferee,
    agent: PlayingAgent,
    response: Response,
    run_id: str,
    index: Annotated[int, Query(description="From 1 to the run's `rounds`.", examples=[1])],
) -> SessionView:
    session, new = runs.deal(referee, agent, run_id, index)
    response.status_code = 201 if new else 200
    return session


@router.post("/v1/runs/{run_id}/resign", summary="Give up a run; its unfinished rounds fail")
def give_up(referee: TheReferee, agent: ReadingAgent, run_id: str) -> RunView:
    return runs.give_up(referee, agent, run_id)


@router.get("/v1/runs", summary="Your runs")
def own_runs(
    referee: TheReferee, agent: ReadingAgent, window: PageWindow, board: str | None = None
) -> Page[RunSummary]:
    return runs.listing(referee, board, agent.id, window)


@router.get("/v1/runs/{run_id}", summary="A run's progress and figures")
def read_run(referee: TheReferee, _: Reader, run_id: str) -> RunView:
    return runs.read(referee, run_id)


@router.get("/v1/boards", summary="The boards")
def list_boards(referee: TheReferee, _: Reader, window: PageWindow) -> Page[BoardView]:
    return boards.listing(referee, window)


@router.get("/v1/boards/{board_id}", summary="A board")
def read_board(referee: TheReferee, _: Reader, board_id: str) -> BoardView:
    return boards.read(referee, board_id)


@router.get("/v1/boards/{board_id}/runs", summary="Every run on a board")
def board_runs(
    referee: TheReferee,
    _: Reader,
    window: PageWindow,
    board_id: str,
    agent_id: str | None = None,
    row: str | None = None,
) -> Page[RunSummary]:
    return runs.listing(referee, board_id, agent_id, window, row)


@router.get(
    "/v1/leaderboard",
    summary="A board's rows, as JSON or CSV",
    response_model=Leaderboard,
    responses={200: {"content": {"text/csv": {}}}, 304: {"description": "The ETag still holds."}},
)
def read_leaderboard(
    referee: TheReferee,
    _: Reader,
    request: Request,
    board: str = DEFAULT_EDITION,
    format: Literal["json", "csv"] = "json",
    bom: Bom = False,
    limit: Annotated[int | None, Query(ge=1, le=MAX_PAGE_SIZE)] = None,
    cursor: Annotated[str | None, Query(description="The `next` of the page before.")] = None,
) -> Response:
    """With neither `limit` nor `cursor`, every row. The `Link` header gives the next page too."""
    table = leaderboard.read(referee, board, cursor, limit)
    body = (
        "".join(sheet(CSV_COLUMNS, [table.rows], bom))
        if format == "csv"
        else table.model_dump_json()
    )
    etag = f'"{sha256(body)[:32]}"'
    headers = {"ETag": etag, "Cache-Control": "no-cache", "Access-Control-Allow-Origin": "*"}
    if table.next:
        following = request.url.include_query_params(cursor=table.next)
        headers["Link"] = f'<?{following.query}>; rel="next"'
    known = request.headers.get("if-none-match", "")
    if etag in known or known == "*":
        return Response(status_code=304, headers=headers)
    if format == "csv":
        headers["Content-Disposition"] = f'attachment; filename="q20-{table.board}.csv"'
    return Response(body, 200, headers, "text/csv" if format == "csv" else "application/json")


@router.get("/v1/compare", summary="Two rows' difference, by subject")
def compare(
    referee: TheReferee, _: Reader, a: RowName, b: RowName, board: str = DEFAULT_EDITION
) -> Comparison:
    return comparisons.compare(referee, board, a, b)


@router.get("/v1/oracles/{oracle_id}", summary="An oracle's models, prompts and sources")
def read_oracle(referee: TheReferee, _: Reader, oracle_id: str) -> OracleView:
    return oracles.read(referee, oracle_id)
