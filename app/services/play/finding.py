"""Finding subjects by name, whatever the letter case, accents, hyphens and spaces."""

from collections.abc import Iterable
from functools import cache

from subjects.subject import Subject
from subjects.text import words


def search(subjects: Iterable[Subject], typed: str) -> list[Subject]:
    """Those whose names hold every word that was typed. A blank search finds them all."""
    if not typed.strip():
        return list(subjects)
    wanted = set(words(typed))
    if not wanted:
        return []
    return [each for each in subjects if all(_held(word, each.names) for word in wanted)]


def matched_alias(subject: Subject, typed: str) -> str | None:
    """The alias that explains why a search found the subject, where its name alone doesn't."""
    missing = [word for word in words(typed) if not _held(word, [subject.name])]
    if not missing:
        return None
    return max(subject.aliases, key=lambda alias: sum(_held(word, [alias]) for word in missing))


def _held(word: str, names: Iterable[str]) -> bool:
    """Part of a word, or several run together: "Spider-Man" holds "ide" and "spiderman"."""
    for name in names:
        spaced, joined = _forms(name)
        if word in spaced or f" {word}" in joined:
            return True
    return False


@cache  # only the names of practice subjects come here, so it is bounded
def _forms(name: str) -> tuple[str, str]:
    """The folded name, and its joined-up endings: "Spider-Man" gives " spiderman man"."""
    parts = words(name)
    tails = ("".join(parts[start:]) for start in range(len(parts)))
    return " ".join(parts), "".join(f" {tail}" for tail in tails)
