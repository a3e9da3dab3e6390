"""Slips of the hand."""

from random import Random

_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_VOWELS = "aeiou"


def mistyped(text: str, chance: Random) -> str:
    """With one letter dropped, doubled, swapped or changed. A short word is left alone."""
    places = [at for at in range(1, len(text) - 1) if text[at - 1 : at + 2].isalpha()]
    if len(text) < 5 or not places:
        return text
    at = chance.choice(places)
    before, letter, after = text[:at], text[at], text[at + 1 :]
    row = next((row for row in _KEYBOARD if letter in row), letter)
    beside = row[max(0, row.index(letter) - 1) : row.index(letter) + 2]
    return chance.choice(
        (
            before + after,
            before + letter * 2 + after,
            before + after[0] + letter + after[1:],
            before + chance.choice(_VOWELS if letter in _VOWELS else beside) + after,
        )
    )
