"""Why a request is refused, grouped by cause. `docs/api.md` lists the codes."""

from math import ceil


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


class Withheld(Refusal):
    status = 451


class Failed(Refusal):
    status = 500


class Unavailable(Refusal):
    status = 503
