"""Routes for checking: audits, snapshots, rulings and disputes."""

from typing import Annotated, Literal

from fastapi import Query
from fastapi.responses import PlainTextResponse, StreamingResponse

from app.api.parameters import PageWindow, Reader, TheReferee, anyone_doing, new_router
from app.api.sheets import Bom, sheet
from app.game.wire import json_line
from app.services.admission import Caller
from app.services.audit import audits, disputes, reports, rulings, signing
from app.services.audit.audits import Audit
from app.services.audit.disputes import DisputeView, NewDispute
from app.services.audit.reports import RunReport, TurnLine
from app.services.audit.rulings import RulingView, SubjectReport
from app.services.audit.signing import PublicKey
from app.services.paging import Page
from app.store.tables import DisputeStatus

router = new_router("Audit")

Include = Annotated[
    Literal["snapshots"] | None, Query(description="Adds the sources' texts, for `q20 verify`.")
]
Words = Annotated[
    str, Query(max_length=1000, description="Whole words. Those in quotes must come in that order.")
]
Variant = Annotated[str | None, Query(description="Picks one of several subjects of this name.")]


class JsonLines(StreamingResponse):
    media_type = "application/x-ndjson"


@router.get("/v1/sessions/{session_id}/audit", summary="A revealed round, with its evidence")
def read_audit(
    referee: TheReferee, caller: Reader, session_id: str, include: Include = None
) -> Audit:
    return audits.read(referee, session_id, caller.is_admin, snapshots=bool(include))


@router.get(
    "/v1/sessions/{session_id}/snapshots/{sha256}",
    summary="A source's text, as a round's rulings saw it",
    response_class=PlainTextResponse,
)
def read_snapshot(
    referee: TheReferee, caller: Reader, session_id: str, sha256: str
) -> PlainTextResponse:
    snapshot = audits.snapshot(referee, session_id, sha256, caller.is_admin)
    response = PlainTextResponse(snapshot.text)
    if licence := snapshot.licence:  # not in the text, which must keep its hash
        response.headers["Link"] = f'<{licence.url}>; rel="license", <{licence.article}>; rel="via"'
    return response


@router.get(
    "/v1/runs/{run_id}/export",
    summary="A revealed run as JSONL: the run, then each round's audit",
    response_class=JsonLines,
    dependencies=[anyone_doing("exports")],
)
def export_run(referee: TheReferee, run_id: str, include: Include = None) -> JsonLines:
    lines = audits.export(referee, run_id, snapshots=bool(include))
    return JsonLines(
        lines, headers={"Content-Disposition": f'attachment; filename="{run_id}.jsonl"'}
    )


@router.get("/v1/signing-key", summary="The public key that checks audits and exports")
def read_signing_key(referee: TheReferee, _: Reader) -> PublicKey:
    return signing.public_key(referee)


@router.get("/v1/runs/{run_id}/report", summary="Where a revealed run's turns went")
def read_report(referee: TheReferee, _: Reader, run_id: str) -> RunReport:
    return reports.of_run(referee, run_id)


@router.get(
    "/v1/boards/{board_id}/turns",
    summary="One flat line for each revealed turn, as JSON Lines or CSV",
    response_class=JsonLines,
    responses={200: {"content": {"text/csv": {}}}},
    dependencies=[anyone_doing("exports")],
)
def export_turns(
    referee: TheReferee, board_id: str, format: Literal["jsonl", "csv"] = "jsonl", bom: Bom = False
) -> JsonLines:
    rounds = reports.turns_of_board(referee, board_id)
    headers = {"Content-Disposition": f'attachment; filename="q20-{board_id}-turns.{format}"'}
    if format == "csv":
        return JsonLines(sheet(list(TurnLine.model_fields), rounds, bom), 200, headers, "text/csv")
    chunks = ("".join(json_line(line.model_dump_json()) for line in lines) for lines in rounds)
    return JsonLines(chunks, 200, headers)


@router.get("/v1/subjects/{name:path}", summary="How agents fared on a subject, in revealed play")
def read_subject(
    referee: TheReferee, _: Reader, name: str, variant: Variant = None
) -> SubjectReport:
    return rulings.report(referee, name, variant)


@router.get("/v1/rulings", summary="A subject's rulings, from revealed play")
def search_rulings(
    referee: TheReferee,
    _: Reader,
    window: PageWindow,
    subject: Annotated[str, Query(examples=["Mario"])],
    q: Words = "",
    variant: Variant = None,
) -> Page[RulingView]:
    """`q` searches moves and their excerpts. The exact question comes first."""
    return rulings.search(referee, subject, q, window, variant)


@router.post(
    "/v1/disputes",
    status_code=201,
    summary="Dispute a revealed answer, or one in a round of your own",
)
def dispute(
    referee: TheReferee, caller: Annotated[Caller, anyone_doing("disputes")], new: NewDispute
) -> DisputeView:
    return disputes.dispute(referee, caller, new)


@router.get("/v1/disputes", summary="Decided disputes; for the admin, open ones too")
def list_disputes(
    referee: TheReferee,
    caller: Reader,
    window: PageWindow,
    status: DisputeStatus | None = None,
    q: Words = "",
) -> Page[DisputeView]:
    """`q` searches the subject's name, the move, the reason and the decision."""
    return disputes.listing(referee, status, caller.is_admin, window, q)


@router.get("/v1/disputes/{dispute_id}", summary="A dispute, and its decision")
def read_dispute(referee: TheReferee, caller: Reader, dispute_id: str) -> DisputeView:
    return disputes.read(referee, dispute_id, caller)
