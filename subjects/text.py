"""The one way in which text is folded for comparison, and cut into words."""

import re
import unicodedata

# Accents, and what is pasted from web pages without showing.
_DROPPED = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufe0f\ufeff™®]")
# Letters that Unicode doesn't take apart, though people type them plain.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)


def fold(text: str) -> str:
    """Without letter case, accents or invisible characters."""
    taken_apart = unicodedata.normalize("NFKD", _DROPPED.sub("", text)).casefold()
    return _DROPPED.sub("", taken_apart).translate(_PLAIN_LETTERS)


def words(text: str) -> list[str]:
    """Folded, and without punctuation. Marks stay, since they are letters in many scripts."""
    kept = (c if unicodedata.category(c)[0] in "LNM" else " " for c in fold(text))
    return "".join(kept).split()
