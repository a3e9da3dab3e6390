"""Recognises questions about the letters, length, sound or alphabetical order of a name."""

import re
import unicodedata

_SPELLING = re.compile(
    r"alphabet|lexicograph|\bspel[lt]|syllable|vowel|consonant|\brhymes? with|ascii|regex"
    r"|\b(?:first|last|second) letter\b|\bthe letters? \W?[a-z]\b|\bname (?:start|begin|end)"
)


def is_spelling_question(question: str) -> bool:
    return bool(_SPELLING.search(unicodedata.normalize("NFKC", question).casefold()))
