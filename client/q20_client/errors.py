"""Why a call failed, by what the caller can do about it. None of these costs a turn."""

from contextlib import AbstractContextManager


class Q20Error(Exception):
    """`code` and `detail` are the referee's, where it answered with a problem."""

    def __init__(
        self,
        message: str,
        code: str | None = None,
        detail: str = "",
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.detail = detail
        self.retry_after = retry_after


class Refused(Q20Error):
    """The referee said no, and would again."""


class Unavailable(Q20Error):
    """An outage or a rate limit outlasted the retries. The same call may work later."""


class Misconfigured(Q20Error):
    """The URL, the key or the proxy settings are unusable, or no referee is at that URL."""


class SuppressRefusal(AbstractContextManager[object]):
    """As `contextlib.suppress`, for one code."""

    def __init__(self, code: str) -> None:
        self._code = code

    def __exit__(self, kind: object, error: object, trace: object) -> bool:
        return isinstance(error, Refused) and error.code == self._code
