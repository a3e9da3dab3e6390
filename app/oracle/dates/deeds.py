"""Dated deeds: "won the Nobel Peace Prize in 1952" answers "did he win it before 1970?"."""

import re
from dataclasses import dataclass

from app.oracle.dates.dates import CIRCA, DATE, YEAR, Span, read_rough_date
from app.oracle.names import words

_SAME_VERB = {
    "won": "win",
    "receive": "win",
    "received": "win",
    "awarded": "win",
    "became": "become",
    "wrote": "write",
    "built": "build",
    "left": "leave",
    "made": "make",
    "took": "take",
}
_UNSAID = {"the", "a", "an", "his", "her", "their", "its", "award"}
_PREPOSITIONS = {"in", "of", "for", "at", "to", "from", "with", "on"}
# What cannot be done twice, so that one date rules out all others.
_ONCE = re.compile(
    r"\bfirst\b|^become (?!an? |president|prime)|^(?:found|invent|discover|write|complete) the "
    r"|\bnobel \w+ \w+"
)

_CLAUSE_END = re.compile(r'[;"“]|,(?! \d{4})| (?:and|but|who|which|that|when|because|after) ')
_DATED = re.compile(
    rf"(?P<what>[^\d]+?) \(?(?P<how>in|on|for) (?:the )?(?P<date>(?:{CIRCA})?{DATE})\)?\.?", re.I
)
_OF_YEAR = re.compile(r"((?:won|received|awarded) the) (\d{4}) ([^\d]+)")


@dataclass(frozen=True)
class Deed:
    verb: str
    details: tuple[str, ...]
    once: bool

    def implies(self, asked: "Deed") -> bool:
        """Word for word, but for a closing phrase: "founded a hospital (in Gabon)"."""
        rest = self.details[len(asked.details) :]
        same = (self.verb, self.details[: len(asked.details)]) == (asked.verb, asked.details)
        return same and (not rest or rest[0] in _PREPOSITIONS)


def read_deed(predicate: str) -> Deed:
    verb, *details = words(predicate) or ("",)
    verb = _SAME_VERB.get(verb, verb)
    once = bool(_ONCE.search(" ".join([verb, *details])))
    stem = re.sub(r"(?:ied|ed|e|y)$", "", verb)
    return Deed(stem, tuple(word for word in details if word not in _UNSAID), once)


def read_dated_deed(predicate: str) -> tuple[Deed, Span, str] | None:
    """The deed, its days and its date as written, if the first clause is just those."""
    clause = _CLAUSE_END.split(predicate.replace("was awarded", "awarded"), maxsplit=1)[0].strip()
    if found := _OF_YEAR.fullmatch(clause):
        what, date, late = f"{found[1]} {found[3]}", found[2], True
    elif found := _DATED.fullmatch(clause):
        what, date, late = found["what"], found["date"], found["how"] == "for"
    else:
        return None
    if (days := read_rough_date(date)) is None:
        return None
    # The prize for one year may be given in the next.
    return read_deed(what), Span(days.first, days.last + late * YEAR), date
