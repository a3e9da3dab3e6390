"""How `q20 admin` learns that a referee has its key, without sending the key."""

import hmac
from typing import Literal

from app.game.wire import canonical
from q20_common.urls import host


def key_proof(
    key: str, side: Literal["asker", "referee"], nonce: str, address: str, port: int | None
) -> str:
    """It names the referee's own socket, so it is of no use to a stranger who passes it on."""
    place = host(f"http://[{address}]" if ":" in address else f"http://{address}")
    return hmac.new(
        key.encode(), canonical([side, nonce, place, port]).encode(), "sha256"
    ).hexdigest()
