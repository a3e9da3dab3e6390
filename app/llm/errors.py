"""Why a chat call failed, by what the caller can do about it.

ChatError
    Outage            try again later
    OutOfCredit       someone must pay
    Misconfigured     someone must change the URL, key, model or a setting
        BadRequest    the same, unless it was this one prompt that the server disliked
    PromptRejected    this prompt will never work; others will
        Filtered
        ContextOverflow
"""

from app.llm.completion import Completion


class ChatError(Exception):
    """The message is in our own words, and so is safe to log.

    `detail` is the server's, less the key. It may quote the prompt, so show it only to whoever
    may read the prompt.
    """

    def __init__(self, message: str, detail: str = "") -> None:
        super().__init__(message)
        self.detail = detail
        self.bill = Completion("")  # a call that fails half-way, or times out, may be billed

    @property
    def cost_usd(self) -> float | None:
        return self.bill.cost_usd

    def explain(self) -> str:
        return f"{self} (the server said: {self.detail})" if self.detail else str(self)


class Outage(ChatError):
    """The server is unreachable, overloaded, too slow, or sent something that is no reply."""

    def __init__(self, message: str, detail: str = "", retry_after: float | None = None) -> None:
        super().__init__(message, detail)
        self.retry_after = retry_after


class OutOfCredit(ChatError):
    pass


class Misconfigured(ChatError):
    pass


class BadRequest(Misconfigured):
    """`parameter` is the field of the request that the server blamed, if it blamed one."""

    def __init__(self, message: str, detail: str = "", parameter: str | None = None) -> None:
        super().__init__(message, detail)
        self.parameter = parameter


class PromptRejected(ChatError):
    pass


class Filtered(PromptRejected):
    pass


class ContextOverflow(PromptRejected):
    pass
