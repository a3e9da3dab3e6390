"""`q20 verify`."""

import json
import re
from pathlib import Path
from typing import Annotated

import typer

from app.cli.output import fail, failing_on
from app.game import verify as checks

MAX_AUDIT_BYTES = 256 * 1024 * 1024
PAGE = re.compile(r"(?:/v1)?/(sessions|runs)/([\w-]+)$")
ROUTES = {"sessions": "/v1/sessions/{}/audit", "runs": "/v1/runs/{}/export"}


def verify(
    audit: Annotated[
        str, typer.Argument(help="A saved audit or run's export, or a round's or run's URL.")
    ],
    receipt: Annotated[
        list[str] | None, typer.Option(help="A receipt, or the commitment, kept from play.")
    ] = None,
) -> None:
    """Check a round's, or a whole run's, receipts, excerpts and score. Exits 0 only if all hold."""
    from subjects.documents import json_values
    from subjects.encoding import read_file
    from subjects.errors import CatalogError, at

    with failing_on(CatalogError), at(audit):
        is_url = audit.lower().startswith(("http://", "https://"))
        data = _fetch(audit) if is_url else read_file(Path(audit), MAX_AUDIT_BYTES)
    if len(data) > MAX_AUDIT_BYTES:
        fail(f"{audit} is too large to be an audit")
    try:
        # A repeated key could show a reader one value and the verifier another, so it is refused.
        values = [value for _, value in json_values(data.decode(json.detect_encoding(data)))]
        # `jq --slurp` makes an array of an export's lines.
        first, *rest = values[0] if values and values[0] and isinstance(values[0], list) else values
    except (CatalogError, RecursionError, ValueError) as error:
        fail(f"{audit} is not a whole JSON file: {error if data.strip() else 'it is empty'}")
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


def _fetch(address: str) -> bytes:
    from q20_client import Q20Error, transport
    from q20_common import urls

    url = urls.web_url(address) or fail(f"{address} is not a usable URL")
    path = url.raw_path.decode().partition("?")[0]
    url = url.copy_with(path=PAGE.sub(lambda page: ROUTES[page[1]].format(page[2]), path))
    with failing_on(Q20Error):
        return transport.download(url.copy_set_param("include", "snapshots"), MAX_AUDIT_BYTES)
