"""The one way JSON is written wherever its bytes matter: conversations, tokens and receipts."""

import hashlib
import json

_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def canonical(value: object) -> str:
    """Compact, with sorted keys and non-ASCII unescaped."""
    return _ENCODER.encode(value)


def sha256(data: str | bytes) -> str:
    return hashlib.sha256(data.encode() if isinstance(data, str) else data).hexdigest()
