"""What goes wrong with a catalog."""

MAX_QUOTED = 60


class CatalogError(Exception):
    """One line that names the row and the cause."""


def quoted(text: str) -> str:
    """A short, printable rendering of someone's text, for an error message."""
    return repr(text if len(text) <= MAX_QUOTED else text[:MAX_QUOTED] + "…")
