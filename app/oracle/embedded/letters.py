"""Questions about the letters of the subject's name, which models that read tokens can't see."""

import re
from string import ascii_lowercase

from app.oracle.names import words
from app.oracle.spelling import is_spelling_question

_PLACES = {"first": 0, "second": 1, "third": 2, "fourth": 3, "last": -1, "final": -1}
_HALVES = {"first half": ascii_lowercase[:13], "second half": ascii_lowercase[13:]}

_ABOUT_LETTERS = re.compile(r"\b(?:(?:sur)?names?|letters?|alphabet\w*|spel\w+|syllables?)\b")
_PLACE = re.compile(
    rf"\b({'|'.join(_PLACES)}) letter\b.*name\b|name's ({'|'.join(_PLACES)}) letter"
)
_VERB = re.compile(r"name (?:start|begin|(end)|(contain|include))\w*\b")
_RANGE = re.compile(r"\b([a-z])'? ?(?:-|–|\bthrough\b|\bto\b) ?'?([a-z])\b")
_QUOTED = re.compile(r"(?<!\w)'(\w+)'")
_LETTER = re.compile(r"(?<![\w'])(?:[b-z]|a(?! (?!or\b)\w))(?![\w'])")
_BEYOND_US = re.compile(r"\b(?:not|before|after|same|than|twice|double|both|consonant)\b|n't")


def is_about_letters(question: str) -> bool:
    return is_spelling_question(question) and bool(_ABOUT_LETTERS.search(question.casefold()))


def check_letters(question: str, name: str) -> bool | None:
    """Whether the name starts with, ends with or holds what is asked; None for other questions."""
    text = re.sub(r"[\"“”‘’]", "'", question.casefold())
    parts = words(name)
    verb, place = _VERB.search(text), _PLACE.search(text)
    asked = place or verb
    if not parts or not asked or _BEYOND_US.search(text):
        return None
    if re.search(r"\b(?:last|family) name|surname", text):
        parts = parts[-1:]
    elif re.search(r"\b(?:first|given) name", text):
        parts = parts[:1]
    spelt, options = "".join(parts), _options(text[asked.end() :])
    if not options:
        return None
    if place:
        return spelt[_PLACES[place[1] or place[2]] :][:1] in options
    if asked[2]:
        return any(option in spelt for option in options)
    return spelt.endswith(options) if asked[1] else spelt.startswith(options)


def _options(text: str) -> tuple[str, ...]:
    """The letters, or runs of letters, that the end of a question offers."""
    if span := _RANGE.search(re.sub(r"between ('?[a-z]'?) and", r"\1 to", text)):
        return tuple(letter for letter in ascii_lowercase if span[1] <= letter <= span[2])
    for half, letters in _HALVES.items():
        if half in text:
            return tuple(letters)
    if "vowel" in text:
        return tuple("aeiou")
    return tuple(_QUOTED.findall(text) or _LETTER.findall(text))
