"""Pages for playing a round and checking it: rounds, snapshots, subjects and disputes."""

from datetime import timedelta
from typing import Annotated

from fastapi import Query, Request, Response

from app.game.conversation import MEANINGS
from app.game.editions import EDITIONS
from app.services.admission import Caller
from app.services.audit import audits, disputes, oracles, rulings
from app.services.errors import Invalid
from app.services.limits import IDLE_EXPIRY
from app.services.paging import Window
from app.services.play import practice, rules
from app.services.play.practice import Selection
from app.services.records import SubjectView, variant_of
from app.web.rendering import render
from app.web.routing import Admitted, Skip, new_router
from app.web.tables import MAX_SEARCH_LENGTH
from subjects.pools import WORLD

RULINGS_A_PAGE = 25
SUBJECTS_A_PAGE = 48

Search = Annotated[str, Query(max_length=MAX_SEARCH_LENGTH)]

router = new_router()


@router.get("/play")
def play_page(request: Request, referee: Admitted) -> Response:
    return render(
        request,
        "play.html",
        editions=[rules.edition(edition_id) for edition_id in EDITIONS],
        meanings=MEANINGS,
        idle_minutes=IDLE_EXPIRY // timedelta(minutes=1),
        own_subjects=len(referee.practice),
        pools=practice.pools().items,
        oracle=oracles.read(referee, referee.oracle_id),
    )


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
def subjects_page(
    request: Request,
    referee: Admitted,
    q: Search = "",
    category: Search = "",
    cursor: str | None = None,
    skip: Skip = 0,
) -> Response:
    """`cursor` pages the pool, and `skip` the referee's own subjects."""
    pooled = Selection.model_construct(pool=WORLD, category=category or None)
    own = [each for each in practice.own(referee, q) if category in ("", each.category)]
    return render(
        request,
        "subjects.html",
        pool=next(pool for pool in practice.pools().items if pool.id == WORLD),
        found=practice.listing(referee, pooled, Window(cursor, SUBJECTS_A_PAGE), q),
        own=len(own),
        own_shown=list(map(SubjectView.of, own[skip : skip + SUBJECTS_A_PAGE])),
        skip=skip,
        q=q,
        category=category,
        cursor=cursor,
    )


@router.get("/subjects/{name:path}")
def subject_page(
    request: Request,
    referee: Admitted,
    name: str,
    variant: str | None = None,
    q: Search = "",
    cursor: str | None = None,
) -> Response:
    report = rulings.report(referee, name, variant)
    found = rulings.search(referee, name, q, Window(cursor, RULINGS_A_PAGE), report.variant)
    dealt = practice.subject_named(referee, name)
    playable = dealt is not None and variant_of(dealt) == report.variant
    return render(request, "subject.html", **dict(report), rulings=found, q=q, playable=playable)


@router.get("/disputes")
def disputes_page(request: Request, referee: Admitted, cursor: str | None = None) -> Response:
    decided = disputes.listing(referee, status=None, admin=False, window=Window(cursor))
    return render(request, "disputes.html", disputes=decided)


@router.get("/disputes/{dispute_id}")
def dispute_page(request: Request, referee: Admitted, dispute_id: str) -> Response:
    dispute = disputes.read(referee, dispute_id, Caller())
    return render(request, "dispute.html", dispute=dispute)
