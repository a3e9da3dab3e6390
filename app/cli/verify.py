"""`q20 verify`."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.output import fail, failing_on

if TYPE_CHECKING:
    import httpx

MAX_KEY_BYTES = 4096
MAX_AUDIT_BYTES = 256 * 1024 * 1024
PAGE = re.compile(r"(?:/v1)?/(sessions|runs)/([\w-]+)$")
ROUTES = {"sessions": "/v1/sessions/{}/audit", "runs": "/v1/runs/{}/export"}
ROUTE = re.compile(r"(.*)/v1/(?:sessions/[\w-]+/audit|runs/[\w-]+/export)")
KEY = re.compile(r"[0-9a-f]{64}")


def verify(
    audit: Annotated[
        str, typer.Argument(help="A saved audit or run's export, or a round's or run's URL.")
    ],
    receipt: Annotated[
        list[str] | None, typer.Option(help="A receipt, or the commitment, kept from play.")
    ] = None,
    key: Annotated[
        str | None,
        typer.Option(
            help="The referee's public key: in hex, a saved /v1/signing-key, or the referee's URL."
        ),
    ] = None,
) -> None:
    """Check a round's, or a whole run's, signature, receipts, excerpts and score.

    It exits 0 only if all that it checked holds, and says what it could not check.
    """
    from app.game import verify as checks
    from subjects.encoding import read_file
    from subjects.errors import CatalogError, at

    trusted = None if key is None else _key_named(key)
    if _is_url(audit):
        data, referee = _fetch(audit)
        trusted = trusted or (referee and _published_key(referee))
    else:
        with failing_on(CatalogError), at(audit):
            data = read_file(Path(audit), MAX_AUDIT_BYTES)
    if len(data) > MAX_AUDIT_BYTES:
        fail(f"{audit} is too large to be an audit")
    first, rest = _records_in(data, audit)
    is_run = bool(rest) or (isinstance(first, dict) and "subjects" in first)
    try:
        if is_run:
            signer = checks.verify_run(first, rest, receipt or (), trusted)
        else:
            signer = checks.verify(first, receipt or (), trusted)
    except checks.Unverified as error:
        fail(f"not verified: {error}")
    typer.echo(_verdict(first, rest if is_run else None, len(receipt or ()), signer, trusted))


def _records_in(data: bytes, source: str) -> tuple[Any, list[Any]]:
    """The first JSON value and the rest: an audit alone, or a run and then its audits."""
    from subjects.documents import json_values
    from subjects.errors import CatalogError

    try:
        # A repeated key could show a reader one value and the verifier another, so it is refused.
        values = [value for _, value in json_values(data.decode(json.detect_encoding(data)))]
        if values and values[0] and isinstance(values[0], list):
            values = values[0]  # `jq --slurp` makes an array of an export's lines
        first, *rest = values
    except (CatalogError, RecursionError, ValueError) as error:
        fail(f"{source} is not a whole JSON file: {error if data.strip() else 'it is empty'}")
    return first, rest


def _verdict(
    first: Any, audits: list[Any] | None, kept: int, signer: str | None, trusted: str | None
) -> str:
    """`audits` are those of a run. Without them, `first` is itself an audit."""
    from q20_common.text import scrub

    turns = [turn for each in ([first] if audits is None else audits) for turn in each["turns"]]
    if audits is None:
        what = f"{first['subject']['name']!r}, {first['outcome']}"
    else:
        what = f"a run of {first['rounds']} rounds, {first['ending']}"
    corrected = first.get("corrected_score", first["score"])
    played = first.get("score_as_played", first["score"])
    if corrected == played:
        score = f"score {played}"
    elif trusted:
        score = f"score {corrected} ({played} as played)"
    else:  # anyone could have added the appeal
        score = f"score {played} as played (it claims {corrected} after appeals)"
    excerpts = sum(len(turn["excerpts"]) for turn in turns)
    found = f"{what}, {score}; turns: {len(turns)}, excerpts: {excerpts}, kept receipts: {kept}"

    if trusted:
        signed, unchecked = f"Signed by the referee's key {signer}", []
    else:
        signed = f"Signed by the key {signer}" if signer else "It is unsigned"
        exposed = "whatever the kept receipts don't cover" if kept else "all of it"
        cure = "give --key" if signer else "save it again, signed"
        unchecked = [f"that the referee made it, so {exposed} could be forged ({cure})"]
    if any(each["text"] is None for turn in turns for each in turn.get("uncited", ())):
        unchecked.append("the passages of a withheld snapshot")
    unchecked.append("that its answers are true")
    return scrub(f"verified: {found}. {signed}. Not checked: {'; '.join(unchecked)}.")


def _is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def _key_named(given: str) -> str:
    if _is_url(given):
        referee = given.rstrip("/").removesuffix("/v1/signing-key")
        return _published_key(referee) or fail(f"{referee} publishes no signing key")
    if KEY.fullmatch(given.strip().lower()):
        return given.strip().lower()
    try:
        with Path(given).open("rb") as file:
            return _key_in(file.read(MAX_KEY_BYTES), given)
    except (OSError, ValueError):
        fail(f"--key takes 64 hex digits, a readable file or the referee's URL, not {given!r}")


def _published_key(referee: str) -> str | None:
    """None if the referee is of a release that signed nothing."""
    from q20_client import Q20Error, transport

    address = f"{referee}/v1/signing-key"
    try:
        return _key_in(transport.download(_url(address), MAX_KEY_BYTES), address)
    except Q20Error as error:
        if error.code == "not_found":
            return None
        fail(error)


def _key_in(data: bytes, origin: str) -> str:
    """Of a reply of /v1/signing-key, or of a file that holds only the key."""
    text = data.decode(json.detect_encoding(data), "replace")
    keys = re.findall(rf"\b{KEY.pattern}\b", text.lower())
    if len(keys) != 1 or len(data) >= MAX_KEY_BYTES:
        fail(f"{origin} is not a signing key")
    return str(keys[0])


def _fetch(address: str) -> tuple[bytes, str | None]:
    """The record and, unless it is only a saved copy, the address of its referee."""
    from q20_client import Q20Error, transport

    url = _url(address)
    path = url.raw_path.decode().partition("?")[0]
    path = PAGE.sub(lambda page: ROUTES[page[1]].format(page[2]), path)
    with failing_on(Q20Error):
        whole = url.copy_with(path=path).copy_set_param("include", "snapshots")
        data = transport.download(whole, MAX_AUDIT_BYTES)
    if not (route := ROUTE.fullmatch(path)):
        return data, None
    return data, str(url.copy_with(path=route[1], query=None, fragment=None)).rstrip("/")


def _url(address: str) -> "httpx.URL":
    from q20_common import urls

    return urls.web_url(address) or fail(f"{address} is not a usable URL")
