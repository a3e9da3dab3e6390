"""Why a source gave no document.

A message completes "the source ...", and is logged: it never holds a subject, a URL or a question.
"""


class RetrievalError(Exception):
    pass


class Nothing(RetrievalError):
    """The source works, and has nothing that we may use."""

    @property
    def finding(self) -> str:
        """What was found, without the advice to the operator that follows it."""
        return str(self).partition(";")[0]


class Unreachable(RetrievalError):
    """The source failed. It is asked again later, and the failure is never kept as an answer."""


class Refused(Unreachable):
    """The fetch guard would not dial the address."""
