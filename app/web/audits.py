"""Pages for playing a round and checking it: rounds, snapshots, subjects and disputes."""

from typing import Annotated

from fastapi import Query, Request, Response

from app.game.editions import EDITIONS
from app.services.accounts import Caller
from app.services.audit import audits, disputes, rulings
from app.services.errors import Invalid
from app.services.paging import Window
from app.services.play import practice, rules
from app.services.play.practice import Selection
from app.services.ranking import leaderboard
from app.web.rendering import render
from app.web.routing import Admitted, new_router
from app.web.tables import MAX_SEARCH_LENGTH

RULINGS_A_PAGE = 25

router = new_router()


@router.get("/play")
def play_page(request: Request, referee: Admitted) -> Response:
    editions = [rules.edition(edition_id) for edition_id in EDITIONS]
    oracle = leaderboard.oracle(referee, referee.oracle_id)
    return render(request, "play.html", editions=editions, oracle=oracle)


@router.get("/sessions/{session_id}")
def session_page(request: Request, referee: Admitted, session_id: str) -> Response:
    return render(request, "session.html", audit=audits.read(referee, session_id))


@router.get("/sessions/{session_id}/snapshots/{sha256}")
def snapshot_page(
    request: Request,
    referee: Admitted,
    session_id: str,
    sha256: str,
    start: int = 0,
    end: int = 0,
) -> Response:
    snapshot = audits.snapshot(referee, session_id, sha256)
    if not 0 <= start <= end <= len(snapshot.text):
        raise Invalid(f"start and end must be in order, from 0 to {len(snapshot.text)}.")
    return render(
        request, "snapshot.html", session_id=session_id, snapshot=snapshot, start=start, end=end
    )


@router.get("/subjects")
async def subjects_page(request: Request, referee: Admitted) -> Response:
    return render(
        request, "subjects.html", subjects=practice.listing(referee, Selection(), Window()).items
    )


@router.get("/subjects/{name:path}")
def subject_page(
    request: Request,
    referee: Admitted,
    name: str,
    q: Annotated[str, Query(max_length=MAX_SEARCH_LENGTH)] = "",
    cursor: str | None = None,
) -> Response:
    report = rulings.report(referee, name)
    found = rulings.search(referee, name, q, Window(cursor, RULINGS_A_PAGE))
    return render(
        request,
        "subject.html",
        subject=report.subject,
        results=report.results,
        rulings=found,
        q=q,
        playable=practice.subject_named(referee, name) is not None,
    )


@router.get("/disputes")
def disputes_page(request: Request, referee: Admitted, cursor: str | None = None) -> Response:
    decided = disputes.listing(referee, status=None, admin=False, window=Window(cursor))
    return render(request, "disputes.html", disputes=decided)


@router.get("/disputes/{dispute_id}")
def dispute_page(request: Request, referee: Admitted, dispute_id: str) -> Response:
    dispute = disputes.read(referee, dispute_id, Caller())
    return render(request, "dispute.html", dispute=dispute)
