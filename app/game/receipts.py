"""The commitment and the chain of receipts. `docs/audits.md` specifies them."""

import hmac
from collections.abc import Iterable, Mapping
from typing import Any

from app.game.wire import canonical, sha256


def commitment(salt: str, subject_name: str) -> str:
    return sha256(f"{salt}:{subject_name}")


def turn_receipt(
    salt: str,
    previous: str,
    *,
    turn: int,
    raw_sha256: str,
    reply: str | None,
    violation: str | None,
    basis: str | None,
    excerpts: Iterable[Mapping[str, Any]],
) -> str:
    return _sign(
        salt,
        basis=basis,
        excerpts=[[e["url"], e["snapshot"], e["start"], e["end"]] for e in excerpts],
        previous=previous,
        raw_sha256=raw_sha256,
        reply=reply,
        turn=turn,
        violation=violation,
    )


def closing_receipt(salt: str, previous: str, *, edition: str, outcome: str, score: int) -> str:
    return _sign(salt, edition=edition, outcome=outcome, previous=previous, score=score)


def checksum(audit: Mapping[str, Any]) -> str:
    """Covers what receipts don't, such as rationales, against damage to a saved audit."""
    return sha256(canonical({k: v for k, v in audit.items() if k not in ("checksum", "snapshots")}))


def _sign(salt: str, **fields: object) -> str:
    return hmac.digest(salt.encode(), canonical(fields).encode(), "sha256").hex()
