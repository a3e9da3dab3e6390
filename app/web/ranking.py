"""Pages of ranked play: the home page, boards, runs and oracles."""

from collections.abc import Iterable
from typing import Annotated

from fastapi import Query, Request, Response

from app.game.editions import DEFAULT_EDITION
from app.services.audit import oracles, reports
from app.services.audit.oracles import OracleView
from app.services.limits import MAX_LISTED_SUBJECTS
from app.services.paging import Window
from app.services.play import rules
from app.services.ranking import boards, leaderboard, runs
from app.services.referee import Referee
from app.web.rendering import render
from app.web.routing import Admitted, Skip, new_router
from app.web.tables import TABLES_A_PAGE, Choice, Table, tables
from subjects.pools import WORLD

ROWS_AT_HOME = 10
TABLES_AT_HOME = 4  # of each board

router = new_router()


@router.get("/")
def home_page(request: Request, referee: Admitted) -> Response:
    found = {
        board_id: tables(leaderboard.read(referee, board_id), Choice(), ROWS_AT_HOME)
        for board_id in (WORLD, DEFAULT_EDITION)
    }
    return render(
        request,
        "home.html",
        boards=[boards.read(referee, board_id, most_subjects=0) for board_id in found],
        tables=found,
        most_tables=TABLES_AT_HOME,
        oracle_id=referee.oracle_id,
        oracles=_oracles(referee, [t for each in found.values() for t in each[:TABLES_AT_HOME]]),
        registration_open=referee.registration_open,
    )


@router.get("/boards")
def boards_page(request: Request, referee: Admitted, cursor: str | None = None) -> Response:
    listed = boards.listing(referee, Window(cursor), most_subjects=0)
    return render(request, "boards.html", boards=listed)


@router.get("/boards/{board_id}")
def board_page(
    request: Request, referee: Admitted, board_id: str, choice: Annotated[Choice, Query()]
) -> Response:
    board = boards.read(referee, board_id, MAX_LISTED_SUBJECTS)
    ranking = leaderboard.read(referee, board_id)
    found = tables(ranking, choice)
    shown = found[:TABLES_A_PAGE]
    comparison = None
    if choice.a and choice.b:
        comparison = leaderboard.compare(referee, board_id, choice.a, choice.b)
    pair = [comparison.a.id, comparison.b.id] if comparison else [choice.a, choice.b]
    others = (row.id for table in shown for row in table.rows if row.id not in pair)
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
        pair=[each or next(others, "") for each in pair],
    )


@router.get("/boards/{board_id}/runs")
def runs_page(
    request: Request,
    referee: Admitted,
    board_id: str,
    agent_id: str | None = None,
    row: str | None = None,
    cursor: str | None = None,
) -> Response:
    listed = runs.listing(referee, board_id, agent_id or None, Window(cursor), row)
    return render(request, "runs.html", board_id=board_id, agent_id=agent_id, row=row, runs=listed)


@router.get("/runs/{run_id}")
def run_page(request: Request, referee: Admitted, run_id: str, skip: Skip = 0) -> Response:
    shown = slice(skip, skip + MAX_LISTED_SUBJECTS)
    run = runs.read(referee, run_id, shown)
    return render(
        request,
        "run.html",
        run=run,
        shown=shown,
        report=reports.of_run(referee, run_id, shown) if run.revealed else None,
        oracle=oracles.read(referee, run.oracle),
        edition=rules.edition(run.edition),
    )


@router.get("/oracles/{oracle_id}")
def oracle_page(request: Request, referee: Admitted, oracle_id: str) -> Response:
    return render(request, "oracle.html", oracle=oracles.read(referee, oracle_id))


def _oracles(referee: Referee, shown: Iterable[Table]) -> dict[str, OracleView]:
    named = {referee.oracle_id, *(table.oracle for table in shown)}
    return {oracle_id: oracles.read(referee, oracle_id) for oracle_id in named}
