"""Pages for checking a round: rounds, snapshots, subjects and disputes."""

from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import RedirectResponse

from app.services.admission import Caller
from app.services.audit import audits, disputes, rulings
from app.services.audit.corrections import CorrectionView
from app.services.audit.rulings import RulingView
from app.services.errors import Invalid
from app.services.limits import MAX_SEARCH_LENGTH
from app.services.paging import Window
from app.services.play import practice
from app.services.records import variant_of
from app.store import search
from app.web.rendering import render
from app.web.routing import Admitted, new_router

RULINGS_A_PAGE = 25
OTHER_ROUNDS_SHOWN = 200

Search = Annotated[str, Query(max_length=MAX_SEARCH_LENGTH)]

router = new_router()


@router.get("/sessions/{session_id}")
def session_page(request: Request, referee: Admitted, session_id: str) -> Response:
    return render(request, "session.html", audit=audits.unsigned(referee, session_id))


@router.get("/sessions/{session_id}/snapshots/{sha256}")
def snapshot_page(
    request: Request,
    referee: Admitted,
    session_id: str,
    sha256: str,
    start: int = 0,
    end: int = 0,
    turn: Annotated[int | None, Query(ge=1)] = None,
) -> Response:
    snapshot = audits.snapshot(referee, session_id, sha256)
    if not 0 <= start <= end <= len(snapshot.text):
        raise Invalid(f"start and end must be in order, from 0 to {len(snapshot.text)}.")
    return render(
        request,
        "snapshot.html",
        session_id=session_id,
        snapshot=snapshot,
        start=start,
        end=end,
        turn=turn,
    )


@router.get("/subjects/")
async def no_subject_page() -> Response:
    """The next route would take it for a subject without a name."""
    return RedirectResponse("/subjects", 308)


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
    return render(
        request,
        "subject.html",
        **dict(report),
        rulings=found,
        groups=_by_correction(found.items),
        q=q,
        search=_marking(q),
        playable=playable,
    )


def _by_correction(found: list[RulingView]) -> list[tuple[CorrectionView | None, list[RulingView]]]:
    """The rulings on a corrected move stand together, under the answer that applies."""
    groups: dict[object, tuple[CorrectionView | None, list[RulingView]]] = {}
    for each in found:
        correction = each.correction if each.correction and each.correction.same_move else None
        key = correction.dispute if correction else each.ruling
        groups.setdefault(key, (correction, []))[1].append(each)
    return list(groups.values())


def _marking(q: str) -> search.Search | None:
    return search.Search(q) if q.strip() else None


@router.get("/disputes")
def disputes_page(
    request: Request, referee: Admitted, q: Search = "", cursor: str | None = None
) -> Response:
    decided = disputes.listing(referee, status=None, admin=False, window=Window(cursor), text=q)
    return render(request, "disputes.html", disputes=decided, q=q, search=_marking(q))


@router.get("/disputes/{dispute_id}")
def dispute_page(request: Request, referee: Admitted, dispute_id: str) -> Response:
    dispute = disputes.read(referee, dispute_id, Caller())
    return render(request, "dispute.html", dispute=dispute, rounds_shown=OTHER_ROUNDS_SHOWN)
