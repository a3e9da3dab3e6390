"""The one way JSON is written wherever its bytes matter: conversations, tokens and receipts."""

import hashlib
import json

_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False)
# JSON allows these in a string, but `str.splitlines` and httpx end a line at each.
_LINE_ENDS = {ord(each): f"\\u{ord(each):04x}" for each in "\x85\u2028\u2029"}


def canonical(value: object) -> str:
    """Compact, with sorted keys and non-ASCII unescaped."""
    return _ENCODER.encode(value)


def json_line(compact_json: str) -> str:
    """A record of JSON Lines, which every reader takes for one line."""
    return compact_json.translate(_LINE_ENDS) + "\n"


def sha256(data: str | bytes) -> str:
    return hashlib.sha256(data.encode() if isinstance(data, str) else data).hexdigest()
