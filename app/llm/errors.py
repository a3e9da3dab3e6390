"""Why a chat call failed, by what the caller can do about it."""

from app.llm.completion import Completion

NO_BILL = Completion("")


class ChatError(Exception):
    """The message is in our own words, and so is safe to log.

    `detail` is the server's, less the key. It may quote the prompt, so show it only to whoever
    may read the prompt.
    """

    def __init__(self, message: str, detail: str = "", bill: Completion = NO_BILL) -> None:
        super().__init__(message)
        self.detail = detail
        self.bill = bill  # a call that fails half-way, or times out, may be billed

    @property
    def cost_usd(self) -> float | None:
        return self.bill.cost_usd

    def explain(self) -> str:
        return f"{self} (the server said: {self.detail})" if self.detail else str(self)


class Outage(ChatError):
    """Try again later: the server is unreachable, overloaded or too slow, or sent no reply."""

    retry_after: float | None = None


class OutOfCredit(ChatError):
    """Someone must pay."""


class Misconfigured(ChatError):
    """Someone must change the URL, key, model or a setting."""


class BadRequest(Misconfigured):
    """The same, unless it was this one prompt that the server disliked."""

    parameter: str | None = None  # the field of the request that the server blamed


class PromptRejected(ChatError):
    """This prompt will never work; others will."""


class Filtered(PromptRejected):
    pass


class ContextOverflow(PromptRejected):
    pass
