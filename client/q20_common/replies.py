"""A model's reply: the bytes that the referee is sent for it, in either form of play."""

import json
import re

Message = dict[str, str]
Reply = str | bytes | None  # None is what a provider gives for a reply with no text
Move = dict[str, str | None]  # the contract's `action`, `question`, `name` and `description`

FORMAT_ERROR = "FORMAT_ERROR"
MAX_BODY_BYTES = 1024 * 1024
NO_MOVE: Move = {"action": None, "question": None, "name": None, "description": None}
GUESS_LINE = re.compile(r"^[ \t]*GUESS:(.*)", re.IGNORECASE | re.MULTILINE)


def body_of(reply: Reply) -> bytes:
    body = reply.encode(errors="surrogatepass") if isinstance(reply, str) else reply or b""
    if not isinstance(body, bytes):
        raise TypeError(f"a reply is the model's text, not a {type(reply).__name__}")
    # The referee would always refuse a longer body. Cut or whole, it is a format error anyway.
    return body[:MAX_BODY_BYTES]


def body_of_text(reply: Reply) -> bytes:
    """The contract's JSON for a plain question, or for a reply with one line `GUESS: name`.

    Whatever is neither goes as it is, so the referee alone decides what is a format error.
    """
    body = body_of(reply)
    try:
        text = body.decode().strip()
    except UnicodeDecodeError:
        return body
    names = GUESS_LINE.findall(text)
    if not text or len(names) > 1:
        return body
    if names:
        move = {"action": "GUESS", "name": names[0].strip(), "description": names[0].strip()}
    else:
        move = {"action": "ASK", "question": text}
    return body_of(as_json(NO_MOVE | move))


def move_in(body: bytes) -> Move:
    """Of a body that the referee accepted."""
    fields = json.loads(body, parse_int=float)["result"]
    return {name: text and text.strip() for name, text in fields.items()}


def as_json(move: Move) -> str:
    """As the referee's conversation holds it."""
    return json.dumps({"result": move}, sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def as_text(move: Move) -> str:
    return move["question"] or f"GUESS: {move['name']}"
