"""Why a request is refused, grouped by cause. `docs/write-an-agent.md` lists the codes."""

import logging
from asyncio import CancelledError
from collections.abc import Sequence
from math import ceil
from typing import TypeVar

from app.logs import request_id
from app.store.database import StoreError

Thing = TypeVar("Thing")

MAX_FIELD_NAME = 80

log = logging.getLogger("q20")


class Refusal(Exception):
    status = 400

    def __init__(self, code: str, detail: str, retry_after: float | None = None) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.retry_after = None if retry_after is None else max(1, ceil(retry_after))


class Unauthorized(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404

    def __init__(self, thing: str, hint: str = "") -> None:
        super().__init__(f"{thing}_not_found", f"There is no such {thing}. {hint}".strip())


class TooSlow(Refusal):
    status = 408


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class Invalid(Refusal):
    status = 422

    def __init__(self, detail: str, code: str = "invalid_request") -> None:
        super().__init__(code, detail)


class RateLimited(Refusal):
    status = 429


class HeadersTooLarge(Refusal):
    status = 431


class Withheld(Refusal):
    status = 451


class Failed(Refusal):
    status = 500


class Unavailable(Refusal):
    status = 503


def found(thing: Thing | None, name: str, hint: str = "") -> Thing:
    if thing is None:
        raise NotFound(name, hint)
    return thing


def field_error(path: Sequence[int | str], message: str) -> str:
    """One of Pydantic's complaints. The field's name may be the caller's own, and of any length."""
    field = ".".join(map(str, path))[:MAX_FIELD_NAME]
    return f"{field}: {message.removeprefix('Value error, ')}"


def refusal_for(error: BaseException) -> Refusal:
    """What any door tells a caller. An unforeseen error's own words may name a hidden subject."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, StoreError):
        log.error("%s", error)
        detail = "The database is unavailable. Nothing was lost: try again."
        return Unavailable("database_unavailable", detail, 2)
    if isinstance(error, CancelledError):
        return Unavailable("stopping", "The referee is stopping. Nothing was lost: try again.", 2)
    log.error("a request failed", exc_info=error)
    detail = f"The referee failed. Tell its operator: request {request_id.get()}."
    return Failed("internal_error", detail)
