"""The interface of a source."""

from collections.abc import Sequence

from retrieval.documents import Document
from retrieval.library import Want
from subjects.subject import Subject

MAX_HITS = 3
MAX_RESULT_PAGES = 2


class Source:
    """Has a page on the subject, or can search, or both. No method does I/O: a `Want` does."""

    name: str

    def own_page(self, subject: Subject) -> Want | None:
        return None

    def hits(self, subject: Subject, keywords: Sequence[str]) -> Want | None:
        """A search. Its documents have no text, because a snippet is never evidence."""
        return None

    def page(self, hit: Document) -> Want:
        """The text of one of this source's hits."""
        raise NotImplementedError
