"""What goes wrong with a catalog."""

from collections.abc import Iterator
from contextlib import contextmanager

MAX_QUOTED = 60


class CatalogError(Exception):
    """One line that names the row and the cause."""


@contextmanager
def at(place: object) -> Iterator[None]:
    """Puts the file, row or entry in front of what goes wrong there."""
    try:
        yield
    except CatalogError as error:
        raise CatalogError(f"{place}: {error}") from error


def quoted(text: str) -> str:
    """A short, printable rendering of someone's text, for an error message."""
    return repr(text if len(text) <= MAX_QUOTED else text[:MAX_QUOTED] + "…")
