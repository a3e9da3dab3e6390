"""The interface of a source."""

from collections.abc import Sequence

from retrieval.cache import SourceRequest
from retrieval.documents import Document
from subjects.subject import Subject

MAX_HITS = 3
MAX_RESULT_PAGES = 2


class Source:
    """Has a page on the subject, or can search, or both. Only its requests do I/O."""

    name: str

    def own_page(self, subject: Subject) -> SourceRequest | None:
        return None

    def hits(self, subject: Subject, keywords: Sequence[str]) -> SourceRequest | None:
        """A search. Its documents have no text, because a snippet is never evidence."""
        return None

    def page(self, subject: Subject, hit: Document) -> SourceRequest:
        """The text of one of this source's hits."""
        raise NotImplementedError
