"""Questions about the letters of the subject's name, which models that read tokens can't see.

Only what is certain of the whole name is computed: which word is a last name is not.
"""

import re
from string import ascii_lowercase

from subjects.text import words

_PLACES = {"first": 0, "second": 1, "third": 2, "fourth": 3, "last": -1, "final": -1}
_SETS = {"first half": ascii_lowercase[:13], "second half": ascii_lowercase[13:], "vowel": "aeiou"}

_WHOSE = r"(?:the|this) (?:person|character|subject|figure|thing|object)'s|the|its|his|her|their"
_OWN = rf"(?:(?:{_WHOSE}) (?:full |whole |english )?name|it)"
_HOW = r"(?:(?:start|begin|(?P<end>end))s? (?:with|in)|(?P<within>contain|include)s?)"
_VERB = re.compile(rf"(?:does )?(?:{_OWN} )?{_HOW} (?P<asked>.+)")
_PLACE = re.compile(rf"is the (?P<place>{'|'.join(_PLACES)}) letter(?: of {_OWN})? (?P<asked>.+)")
_RANGE = re.compile(r"(?:from |between )?'?([a-z])'? ?(?:-|–|through|to|and) ?'?([a-z])'?")


def check_letters(question: str, name: str) -> bool | None:
    """Whether the name starts with, ends with or holds what is asked; None if that isn't sure."""
    text, parts = _plain(question), words(name)
    found = _VERB.fullmatch(text) or _PLACE.fullmatch(text)
    if not parts or not found or not (options := _options(found["asked"])):
        return None
    # "The Scream" may be said to start with T or with S.
    readings = [parts, parts[1:]] if parts[0] in ("the", "a", "an") and parts[1:] else [parts]
    verdicts = {
        _holds(found, options, joint.join(each)) for each in readings for joint in ("", " ")
    }
    return verdicts.pop() if len(verdicts) == 1 else None


def _holds(found: re.Match[str], options: tuple[str, ...], spelt: str) -> bool:
    if found.re is _PLACE:
        return spelt.replace(" ", "")[_PLACES[found["place"]] :][:1] in options
    if found["within"]:
        return any(option in spelt for option in options)
    return spelt.endswith(options) if found["end"] else spelt.startswith(options)


def _plain(question: str) -> str:
    return " ".join(re.sub(r"[\"“”‘’]", "'", question.casefold()).split()).rstrip("?. ")


def _options(text: str) -> tuple[str, ...]:
    """The letters, or runs of letters, that all of `text` offers."""
    text = re.sub(r"^(?:an? (?!or |to |through )|the )?(?:letters? |word )?(?:in the )?", "", text)
    if named := re.fullmatch(rf"({'|'.join(_SETS)})(?: of the alphabet)?(?: \((.+)\))?", text):
        return _options(named[2]) if named[2] else tuple(_SETS[named[1]])
    if (span := _RANGE.fullmatch(text)) and ("between" in text) == (" and " in text):
        return tuple(letter for letter in ascii_lowercase if span[1] <= letter <= span[2])
    listed = re.split(r",? or |, ", text)
    clear = all(re.fullmatch(r"[a-z]|'[a-z]+'", each) for each in listed)
    return tuple(each.strip("'") for each in listed) if clear else ()
