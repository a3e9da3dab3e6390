"""Pages of ranked play: the home page, boards, runs and oracles."""

from collections.abc import Iterable
from typing import Annotated

from fastapi import Query, Request, Response

from app.game.editions import DEFAULT_EDITION
from app.services.limits import MAX_LISTED_SUBJECTS
from app.services.paging import Window
from app.services.play import rules
from app.services.ranking import boards, leaderboard, runs
from app.services.ranking.leaderboard import OracleView
from app.services.referee import Referee
from app.web.rendering import render
from app.web.routing import Admitted, new_router
from app.web.tables import TABLES_A_PAGE, Choice, Table, tables

ROWS_AT_HOME = 10

router = new_router()


@router.get("/")
def home_page(request: Request, referee: Admitted) -> Response:
    ranking = leaderboard.read(referee, DEFAULT_EDITION)
    shown = tables(ranking.rows, Choice(), ROWS_AT_HOME)[:TABLES_A_PAGE]
    return render(
        request,
        "home.html",
        ranking=ranking,
        tables=shown,
        oracles=_oracles(referee, shown),
        registration_open=referee.registration_open,
    )


@router.get("/boards")
def boards_page(request: Request, referee: Admitted, cursor: str | None = None) -> Response:
    return render(request, "boards.html", boards=boards.listing(referee, Window(cursor)))


@router.get("/boards/{board_id}")
def board_page(
    request: Request, referee: Admitted, board_id: str, choice: Annotated[Choice, Query()]
) -> Response:
    board = boards.read(referee, board_id, MAX_LISTED_SUBJECTS)
    ranking = leaderboard.read(referee, board_id)
    found = tables(ranking.rows, choice)
    shown = found[:TABLES_A_PAGE]
    comparison = None
    if choice.a and choice.b:
        comparison = leaderboard.compare(referee, board_id, choice.a, choice.b)
    pair = [comparison.a.id, comparison.b.id] if comparison else [choice.a, choice.b]
    offered = {*pair, *(row.id for table in shown for row in table.rows)}
    return render(
        request,
        "board.html",
        board=board,
        edition=rules.edition(board.edition),
        ranking=ranking,
        choice=choice,
        tables=shown,
        more_tables=found[TABLES_A_PAGE:],
        oracles=_oracles(referee, shown),
        comparison=comparison,
        pair=pair,
        offered=[row for row in ranking.rows if row.id in offered],
    )


@router.get("/boards/{board_id}/runs")
def runs_page(
    request: Request,
    referee: Admitted,
    board_id: str,
    agent_id: str | None = None,
    cursor: str | None = None,
) -> Response:
    listed = runs.listing(referee, board_id, agent_id or None, Window(cursor))
    return render(request, "runs.html", board_id=board_id, agent_id=agent_id, runs=listed)


@router.get("/runs/{run_id}")
def run_page(request: Request, referee: Admitted, run_id: str) -> Response:
    run = runs.read(referee, run_id)
    oracle = leaderboard.oracle(referee, run.oracle)
    return render(request, "run.html", run=run, oracle=oracle, edition=rules.edition(run.edition))


@router.get("/oracles/{oracle_id}")
def oracle_page(request: Request, referee: Admitted, oracle_id: str) -> Response:
    return render(request, "oracle.html", oracle=leaderboard.oracle(referee, oracle_id))


def _oracles(referee: Referee, shown: Iterable[Table]) -> dict[str, OracleView]:
    named = {referee.oracle_id, *(table.oracle for table in shown)}
    return {oracle_id: leaderboard.oracle(referee, oracle_id) for oracle_id in named}
