"""Pages of ranked play: the home page, boards, runs and oracles."""

from typing import Annotated

from fastapi import Query, Request, Response

from app.game.editions import DEFAULT_EDITION
from app.services.audit import oracles, reports
from app.services.errors import Invalid, NotFound
from app.services.limits import MAX_LISTED_SUBJECTS, RUN_DEADLINE
from app.services.paging import Window
from app.services.play import rules
from app.services.ranking import boards, comparisons, runs, tables
from app.services.ranking.tables import Choice
from app.web.rendering import render
from app.web.routing import Admitted, Skip, new_router

ROWS_AT_HOME = 5
TABLES_AT_HOME = 4  # of each board

router = new_router()


class BoardChoice(Choice):
    a: str = ""  # this and `b` are the rows to compare
    b: str = ""


@router.get("/")
def home_page(request: Request, referee: Admitted) -> Response:
    shown = [*boards.bundled(referee), boards.read(referee, DEFAULT_EDITION, most_subjects=0)]
    return render(
        request,
        "home.html",
        boards=shown,
        tables={
            each.id: tables.top(referee, each.id, ROWS_AT_HOME, TABLES_AT_HOME) for each in shown
        },
        oracle=oracles.read(referee, referee.oracle_id),
        run_days=RUN_DEADLINE.days,
        registration_open=referee.registration_open,
    )


@router.get("/boards")
def boards_page(request: Request, referee: Admitted, cursor: str | None = None) -> Response:
    page = boards.listing(referee, Window(cursor), most_subjects=0)
    first = [] if cursor else boards.bundled(referee)
    others = sorted((each for each in page.items if not each.pool), key=lambda each: each.id)
    shown = [*first, *others]
    return render(
        request,
        "boards.html",
        page=page,
        boards=shown,
        main=first[0].id if first else None,
        leading={each.id: tables.top(referee, each.id, rows=1, tables=2).shown for each in shown},
    )


@router.get("/boards/{board_id}")
def board_page(
    request: Request, referee: Admitted, board_id: str, choice: Annotated[BoardChoice, Query()]
) -> Response:
    board = boards.read(referee, board_id, MAX_LISTED_SUBJECTS)
    comparison, no_comparison = None, None
    if choice.a and choice.b:
        try:
            comparison = comparisons.compare(referee, board_id, choice.a, choice.b)
        except (NotFound, Invalid) as refusal:  # the rest of the page is still of use
            no_comparison = refusal
    pair = [comparison.a.id, comparison.b.id] if comparison else [choice.a, choice.b]
    return render(
        request,
        "board.html",
        board=board,
        edition=rules.edition(board.edition),
        oracle=oracles.read(referee, referee.oracle_id),
        choice=choice,
        tables=tables.browse(referee, board_id, choice),
        chosen=[tables.placing(referee, board_id, row_id) if row_id else None for row_id in pair],
        comparison=comparison,
        no_comparison=no_comparison,
    )


@router.get("/runs")
def all_runs_page(request: Request, referee: Admitted, cursor: str | None = None) -> Response:
    listed = runs.listing(referee, None, None, Window(cursor))
    return render(request, "runs.html", board_id=None, agent_id=None, placing=None, runs=listed)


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
    placing = tables.placing(referee, board_id, row) if row else None
    return render(
        request, "runs.html", board_id=board_id, agent_id=agent_id, placing=placing, runs=listed
    )


@router.get("/runs/{run_id}")
def run_page(request: Request, referee: Admitted, run_id: str, skip: Skip = 0) -> Response:
    shown = slice(skip, skip + MAX_LISTED_SUBJECTS)
    run = runs.read(referee, run_id, shown)
    counts = run.ending and not run.void_reason
    return render(
        request,
        "run.html",
        run=run,
        shown=shown,
        report=reports.of_run(referee, run_id, shown) if run.revealed else None,
        placing=tables.placing(referee, run.board, run.row) if counts else None,
        oracle=oracles.read(referee, run.oracle),
        edition=rules.edition(run.edition),
    )


@router.get("/oracles/{oracle_id}")
def oracle_page(request: Request, referee: Admitted, oracle_id: str) -> Response:
    return render(request, "oracle.html", oracle=oracles.read(referee, oracle_id))
