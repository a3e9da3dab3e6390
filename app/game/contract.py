"""The action contract: a reply's bytes are an ASK, a GUESS or a violation."""

import json
from dataclasses import dataclass
from typing import Any, Literal, NoReturn

from app.game.wire import canonical

MAX_REPLY_BYTES = 16 * 1024
MAX_DEPTH = 32  # our own bound, so that the verdict doesn't depend on the interpreter's stack
MAX_LENGTH = {"question": 1000, "name": 200, "description": 1000}
FIELDS = {"ASK": ("question",), "GUESS": ("name", "description")}

FINISH_REASONS = {
    synonym: reason
    for reason, synonyms in {
        "stop": "stop end_turn stop_sequence eos eos_token complete completed",
        "length": "length max_tokens max_output_tokens model_length model_context_window_exceeded",
        "content_filter": "content_filter refusal safety recitation blocklist prohibited_content "
        "spii guardrail_intervened content_filtered",
        "tool_calls": "tool_calls tool_call tool_use function_call malformed_function_call",
        "error": "error abort other pause_turn incomplete",
    }.items()
    for synonym in synonyms.split()
}

ViolationKind = Literal[
    "invalid_json", "invalid_action", "output_limit_exceeded", "empty_output", "incomplete_output"
]


@dataclass(frozen=True)
class Ask:
    question: str


@dataclass(frozen=True)
class Guess:
    name: str
    description: str


@dataclass(frozen=True)
class Violation:
    kind: ViolationKind
    detail: str


Action = Ask | Guess
Move = Action | Violation


def serialise(action: Action) -> str:
    """The form in which a valid reply stands in the conversation."""
    kind = "ASK" if isinstance(action, Ask) else "GUESS"
    return canonical({"result": {"action": kind, **dict.fromkeys(MAX_LENGTH), **vars(action)}})


def normalise(action: Action) -> Action:
    """The action as the oracle is shown it, so that all that shares a ruling is read alike.

    Letter case stays: it tells Turkey from a turkey.
    """
    if isinstance(action, Ask):
        return Ask(_spaced_once(action.question).removesuffix("?").rstrip() + "?")
    return Guess(_spaced_once(action.name), _spaced_once(action.description))


def texts(action: Action) -> list[str]:
    return [action.question] if isinstance(action, Ask) else [action.name, action.description]


def caseless(action: Action) -> list[str]:
    """Equal for two actions that differ only in letter case, spacing or a question mark."""
    return [text.casefold() for text in texts(normalise(action))]


def _spaced_once(text: str) -> str:
    return " ".join(text.split())


def finish_reason_named(reported: str) -> str | None:
    """Ours for any provider's word."""
    if reported and reported.lower() not in FINISH_REASONS:
        known = ", ".join(dict.fromkeys(FINISH_REASONS.values()))
        raise ValueError(f"give one of {known}, or a provider's word for it")
    return FINISH_REASONS.get(reported.lower())


def action_schema() -> dict[str, Any]:
    """The contract as JSON Schema. It has no length bounds: providers' strict modes reject them."""

    def closed(properties: dict[str, Any]) -> dict[str, Any]:
        shape = {"type": "object", "properties": properties, "required": list(properties)}
        return shape | {"additionalProperties": False}

    forms = [
        closed(
            {"action": {"type": "string", "enum": [kind]}}
            | {field: {"type": "string" if field in used else "null"} for field in MAX_LENGTH}
        )
        for kind, used in FIELDS.items()
    ]
    return closed({"result": {"anyOf": forms}})


def parse(raw: bytes, finish_reason: str | None = None, size: int | None = None) -> Move:
    """Reads a reply. `size` is its whole length, where `raw` is only the part that was kept."""
    if finish_reason == "length":
        return Violation("output_limit_exceeded", "the model stopped at its output limit")
    if max(len(raw), size or 0) > MAX_REPLY_BYTES:
        return Violation("output_limit_exceeded", f"the reply is over {MAX_REPLY_BYTES} bytes")
    if finish_reason not in (None, "stop"):
        return Violation("incomplete_output", f"the model's finish reason was {finish_reason}")
    if not raw.strip():
        return Violation("empty_output", "the reply has no text")
    try:
        # No number is ever valid, and float() reads any count of digits, where int() refuses.
        value = json.loads(raw.decode(), parse_int=float, parse_constant=_refuse_constant)
        _check_tree(value, MAX_DEPTH)
    except UnicodeDecodeError:
        return Violation("invalid_json", "the reply is not UTF-8")
    except UnicodeEncodeError:
        return Violation("invalid_json", "a string holds a lone surrogate")
    except RecursionError:
        return Violation("invalid_json", f"the JSON is nested more than {MAX_DEPTH} deep")
    except ValueError as error:
        return Violation("invalid_json", f"the reply must be one JSON value and no more: {error}")
    try:
        return _action(value)
    except ValueError as error:
        return Violation("invalid_action", str(error))


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def _check_tree(value: object, depth_left: int) -> None:
    if isinstance(value, str):
        value.encode()
    elif isinstance(value, dict | list):
        if not depth_left:
            raise RecursionError
        for child in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_tree(child, depth_left - 1)


def _action(value: object) -> Action:
    if not isinstance(value, dict) or value.keys() != {"result"}:
        raise ValueError('the reply must be an object whose only key is "result"')
    result = value["result"]
    if not isinstance(result, dict) or result.keys() != {"action", *MAX_LENGTH}:
        raise ValueError('"result" must have exactly the keys action, question, name, description')
    kind = result["action"]
    if kind not in ("ASK", "GUESS"):
        raise ValueError('"action" must be "ASK" or "GUESS"')
    for field, longest in MAX_LENGTH.items():
        text = result[field]
        if field not in FIELDS[kind]:
            if text is not None:
                raise ValueError(f'"{field}" must be null in {kind}')
        elif not isinstance(text, str) or not 1 <= len(text.strip()) <= longest:
            raise ValueError(f'"{field}" must be a string of 1 to {longest} characters in {kind}')
    texts = [result[field].strip() for field in FIELDS[kind]]
    return Ask(*texts) if kind == "ASK" else Guess(*texts)
