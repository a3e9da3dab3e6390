"""The search of rulings by whole words, on each database's own inverted index.

Text is cut into words here, so that both find the same. Migration 0004 makes the index, which
holds a ruling's subject key beside its words.
"""

import re
import unicodedata
from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from app.store.tables import Snapshot, StoredRuling, table_of
from app.store.transaction import Transaction
from subjects.text import caseless

INDEX = "ruling_words"
MAX_WORD_LENGTH = 40  # shorter than a subject key, so that no word can pass for one

# Chinese and Japanese are written without spaces, so each character counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_TERMS = "string_to_array(subject_key || ' ' || search_text || ' ' || quoted_text, ' ')"


def words(*texts: str) -> str:
    """The distinct words, without case, accents or punctuation.

    Databases hold them as they were cut here. `fold` goes further, and would miss a stored "søren".
    """
    plain = "".join(c for c in caseless(" ".join(texts)) if unicodedata.category(c)[0] != "M")
    return " ".join(dict.fromkeys(word[:MAX_WORD_LENGTH] for word in _WORD.findall(plain)))


def holding(tx: Transaction, keys: Sequence[str], text: str) -> sa.ColumnElement[bool]:
    """The rulings on any of these subjects that hold all the words of the text."""
    rulings, snapshots, wanted = table_of(StoredRuling), table_of(Snapshot), words(text).split()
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
    quotes_withheld = sa.exists().where(
        snapshots.c.withheld_reason.is_not(None),
        sa.cast(rulings.c.excerpts, sa.Text).contains(snapshots.c.sha256),
    )
    in_move = [(" " + rulings.c.search_text + " ").contains(f" {word} ") for word in wanted]
    return found & (sa.and_(*in_move) | ~quotes_withheld)


def is_declared(name: str | None, *_: object) -> bool:
    """For Alembic, which can't compare the index with anything in `tables.py`."""
    return not (name or "").startswith(INDEX)
