"""`q20 verify`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli.output import fail
from app.game import verify as checks

MAX_AUDIT_BYTES = 256 * 1024 * 1024
TIMEOUT_SECONDS = 30
PAGE = re.compile(r"(?:/v1)?/(sessions|runs)/([^/.]+)$")
NOT_BLANK = re.compile(r"\S")
ROUTES = {"sessions": "audit", "runs": "export"}


def verify(
    audit: Annotated[
        str, typer.Argument(help="A saved audit or run's export, or a round's or run's URL.")
    ],
    receipt: Annotated[
        list[str] | None, typer.Option(help="A receipt, or the commitment, kept from play.")
    ] = None,
) -> None:
    """Check a round's, or a whole run's, receipts, excerpts and score. Exits 0 only if all hold."""
    fetched = audit.lower().startswith(("http://", "https://"))
    data = _fetch(audit) if fetched else _read(Path(audit))
    if len(data) > MAX_AUDIT_BYTES:
        fail(f"{audit} is too large to be an audit")
    try:
        values = list(_values(data.decode(json.detect_encoding(data))))
        # `jq --slurp` makes an array of an export's lines.
        first, *rest = values[0] if values[0] and isinstance(values[0], list) else values
    except (RecursionError, ValueError) as error:
        fail(f"{audit} is not a whole JSON file: {error}")
    is_run = bool(rest) or (isinstance(first, dict) and "subjects" in first)
    try:
        if is_run:
            checks.verify_run(first, rest, receipt or ())
        else:
            checks.verify(first, receipt or ())
    except checks.Unverified as error:
        fail(f"not verified: {error}")
    turns = [turn for each in (rest if is_run else [first]) for turn in each["turns"]]
    excerpts = sum(len(turn["excerpts"]) for turn in turns)
    what = f"a run of {first['rounds']} rounds" if is_run else repr(first["subject"]["name"])
    score = first.get("corrected_score", first["score"])
    played = first.get("score_as_played", first["score"])
    typer.echo(
        f"verified: {what}, {first['ending' if is_run else 'outcome']}, score {score}"
        f"{'' if score == played else f' ({played} as played)'}; turns: {len(turns)}, "
        f"excerpts: {excerpts}, kept receipts: {len(receipt or ())}"
    )


def _values(text: str) -> Iterator[Any]:
    """One or more, however they are laid out on lines."""
    decoder, at = json.JSONDecoder(object_pairs_hook=_without_repeats), 0
    while (start := NOT_BLANK.search(text, at)) or not at:
        value, at = decoder.raw_decode(text, start.start() if start else 0)
        yield value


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
        path = PAGE.sub(lambda page: f"/v1/{page[1]}/{page[2]}/{ROUTES[page[1]]}", url.path)
        url = url.copy_with(path=path).copy_set_param("include", "snapshots")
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
