"""`q20 verify`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli.output import fail
from app.game import verify as checks

MAX_AUDIT_BYTES = 256 * 1024 * 1024
TIMEOUT_SECONDS = 30


def verify(
    audit: Annotated[str, typer.Argument(help="A saved audit, or an audit's or round's URL.")],
    receipt: Annotated[
        list[str] | None, typer.Option(help="A receipt, or the commitment, kept from play.")
    ] = None,
) -> None:
    """Check an audit's commitment, receipts, excerpts and score. Exits 0 only if all hold."""
    fetched = audit.lower().startswith(("http://", "https://"))
    data = _fetch(audit) if fetched else _read(Path(audit))
    if len(data) > MAX_AUDIT_BYTES:
        fail(f"{audit} is too large to be an audit")
    try:
        document = json.loads(data, object_pairs_hook=_without_repeats)
    except (RecursionError, ValueError) as error:
        fail(f"{audit} is not a whole JSON file: {error}")
    try:
        checks.verify(document, receipt or ())
    except checks.Unverified as error:
        fail(f"not verified: {error}")
    turns = document["turns"]
    excerpts = sum(len(turn["excerpts"]) for turn in turns)
    typer.echo(
        f"verified: {document['subject']['name']!r}, {document['outcome']}, "
        f"score {document['score']}; turns: {len(turns)}, excerpts: {excerpts}, "
        f"kept receipts: {len(receipt or ())}"
    )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A repeated key could show a reader one value and the verifier another."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("an object repeats a key")
    return fields


def _read(file: Path) -> bytes:
    try:
        with file.open("rb") as opened:
            return opened.read(MAX_AUDIT_BYTES + 1)
    except OSError as error:
        fail(f"can't read {file}: {error.strerror}")


def _fetch(address: str) -> bytes:
    import httpx

    body = bytearray()
    try:
        url = httpx.URL(address)
        before, found, session_id = url.path.rpartition("/sessions/")
        if found and "/" not in session_id and "." not in session_id:  # a round's page
            url = url.copy_with(path=f"{before.removesuffix('/v1')}/v1/sessions/{session_id}/audit")
        url = url.copy_set_param("include", "snapshots")
        with httpx.stream("GET", url, timeout=TIMEOUT_SECONDS, follow_redirects=True) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_AUDIT_BYTES:
                    break
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        fail(f"can't fetch {address}: {error}")
    if response.is_error:
        try:
            cause = json.loads(body)["detail"]
        except (KeyError, TypeError, ValueError):
            cause = response.reason_phrase
        fail(f"{address} answered {response.status_code}: {cause}")
    return bytes(body)
