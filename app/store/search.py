"""The search of rulings by whole words, on each database's own inverted index.

Text is cut into words here, so that both find the same. Migration 0004 makes the index, which
holds a ruling's subject key beside its words.
"""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Sequence

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from app.store.queries import rulings, snapshots
from app.store.transaction import Transaction

INDEX = "ruling_words"
MAX_WORD_LENGTH = 40  # shorter than a subject key, so that no word can pass for one

# Chinese and Japanese are written without spaces, so each character counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_TERMS = "string_to_array(subject_key || ' ' || search_text || ' ' || quoted_text, ' ')"
_PHRASE = re.compile('["“”„]([^"“”„]*)["“”„]')

QUOTES_WITHHELD = sa.exists().where(
    snapshots.c.withheld_reason.is_not(None),
    sa.cast(rulings.c.excerpts, sa.Text).contains(snapshots.c.sha256),
)


def words(*texts: str) -> str:
    """The distinct words, without case, accents or punctuation."""
    return " ".join(dict.fromkeys(_in_order(" ".join(texts))))


class Search:
    """What a reader typed. All of its words must be there, and those in quotes in that order."""

    def __init__(self, typed: str) -> None:
        self.words = words(typed)
        self.phrases = [found for each in _PHRASE.findall(typed) if (found := _in_order(each))]
        loose = [[word] for word in _in_order(_PHRASE.sub(" ", typed))]
        self._terms = self.phrases + loose

    def matches(self, texts: Iterable[str]) -> bool:
        """Each word or phrase must be in one of the texts."""
        spaced = [f" {' '.join(_in_order(text))} " for text in texts]
        wanted = [f" {' '.join(term)} " for term in self._terms]
        return bool(wanted) and all(any(term in text for text in spaced) for term in wanted)

    def distance(self, search_text: str) -> int:
        """Ranks a move: best if it is the typed text, then if it starts with it, or holds it."""
        ranks = (
            search_text == self.words,
            search_text.startswith(f"{self.words} "),
            set(self.words.split()) <= set(search_text.split()),
            True,
        )
        return ranks.index(True)

    def pieces(self, text: str) -> list[tuple[str, bool]]:
        """The whole text, cut up, with whether each piece is a match."""
        letters = [_folded(character) for character in text]
        # Folding changes lengths, so this says where in the text each folded letter came from.
        origin = [at for at, folded in enumerate(letters) for _ in folded] + [len(text)]
        found = list(_WORD.finditer("".join(letters)))
        plain, marked = [word[0][:MAX_WORD_LENGTH] for word in found], set[int]()
        for first, term in itertools.product(range(len(found)), self._terms):
            if plain[first : first + len(term)] == term:
                start, end = found[first].start(), found[first + len(term) - 1].end()
                marked.update(range(origin[start], origin[end]))
        runs = itertools.groupby(range(len(text)), marked.__contains__)
        return [("".join(text[at] for at in run), is_match) for is_match, run in runs]


def _folded(text: str) -> str:
    folded = unicodedata.normalize("NFKD", text).casefold()
    return "".join(c for c in folded if unicodedata.category(c)[0] != "M")


def _in_order(text: str) -> list[str]:
    return [word[:MAX_WORD_LENGTH] for word in _WORD.findall(_folded(text))]


def holding(tx: Transaction, keys: Sequence[str], text: str) -> sa.ColumnElement[bool]:
    """The rulings on any of these subjects that hold all the words of the text."""
    wanted = words(text).split()
    if not text.strip():
        return rulings.c.subject_key.in_(keys)
    if not keys or not wanted:
        return sa.false()
    if tx.dialect == "sqlite":
        query = " AND ".join([f"({' OR '.join(keys)})", *(f'"{word}"' for word in wanted)])
        index = sa.table(INDEX, sa.column("id"), sa.column("terms"))
        found: sa.ColumnElement[bool] = rulings.c.id.in_(
            sa.select(index.c.id).where(index.c.terms.match(query))
        )
    else:
        terms = sa.literal_column(_TERMS, ARRAY(sa.Text))
        found = terms.overlap(list(keys)) & terms.contains(list(wanted))

    # A withheld snapshot could otherwise be read a word at a time.
    in_move = [(" " + rulings.c.search_text + " ").contains(f" {word} ") for word in wanted]
    return found & (sa.and_(*in_move) | ~QUOTES_WITHHELD)


def is_declared(name: str | None, *_: object) -> bool:
    """For Alembic, which can't compare the index with anything in `tables.py`."""
    return not (name or "").startswith(INDEX)
