"""What the Guesser sees. Each conversation is a prefix of the next, so provider caches work."""

import base64
import hashlib
import json
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from string import Template

from app.game.contract import Ask, Guess, Move, Violation, serialise
from app.game.editions import Edition
from app.game.rounds import FORMAT_ERROR, MAX_VIOLATIONS_IN_A_ROW
from app.game.wire import canonical

Message = dict[str, str]

FORMATS = {
    "ASK": serialise(Ask("<your yes-or-no question>")),
    "GUESS": serialise(Guess("<the subject's name>", "<a few words that identify it>")),
}
FORMAT_ERROR_EVENT = canonical(
    {
        "event": FORMAT_ERROR,
        "message": "Your last reply was in neither required format. It was not judged, and it "
        "cost one turn. Reply with exactly one of these JSON objects.",
        "required_formats": {kind: json.loads(form) for kind, form in FORMATS.items()},
    }
)
MEANINGS = {
    "YES": "it is true of the subject.",
    "NO": "it is false of the subject.",
    "UNKNOWN": "the referee could not settle it. Take it as neither YES nor NO.",
    "RATHER_YES": "probably true, though the referee has doubts. It doesn't mean 'often'.",
    "RATHER_NO": "probably false, though the referee has doubts. It doesn't mean 'seldom'.",
}


def variation_token(round_number: int, seed: int = 0) -> str:
    """Deep20Bench's token, which makes a subject's rounds differ for a deterministic model."""
    nonce = {
        "base_seed": seed,
        "domain": "deep20-guesser-prompt-nonce-v1",
        "trial_number": round_number,
    }
    return base64.b32encode(hashlib.sha256(canonical(nonce).encode()).digest()).decode()[:8]


@cache
def system_message(edition: Edition) -> str:
    template = Template(files(__package__).joinpath("system_message.txt").read_text("utf-8"))
    return template.substitute(
        ask=FORMATS["ASK"],
        guess=FORMATS["GUESS"],
        answers="\n".join(f"- {answer}: {MEANINGS[answer]}" for answer in edition.answers),
        streak=MAX_VIOLATIONS_IN_A_ROW,
        limit=edition.limit,
    )


def opening(edition: Edition, category: str, round_number: int) -> list[Message]:
    token = variation_token(round_number)
    begin = canonical({"category": category, "event": "BEGIN", "variation_token": token})
    return [
        {"role": "system", "content": system_message(edition)},
        {"role": "user", "content": begin},
    ]


def category_told(first: list[Message]) -> str:
    """The category in an opening, which may say less than the subject's own."""
    return str(json.loads(first[1]["content"])["category"])


def user_message(reply: str | None) -> str | None:
    return FORMAT_ERROR_EVENT if reply == FORMAT_ERROR else reply


def conversation(first: list[Message], turns: Iterable[tuple[Move, str | None]]) -> list[Message]:
    """The opening, then each valid move and each reply. A rejected move is left out."""
    messages = list(first)
    for move, reply in turns:
        if not isinstance(move, Violation):
            messages.append({"role": "assistant", "content": serialise(move)})
        if content := user_message(reply):
            messages.append({"role": "user", "content": content})
    return messages
