"""The stretch of time, or of ages, that a question asks about."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from app.oracle.dates.spans import DATE, FOREVER, ORDINAL, YEAR, Span, read_date, with_era_of, years

_IN = r"(?:in|during|on)"
_AGE = r"(?:the )?(?:age (?:of )?)?(\d\d|1[01]\d)(?: years?(?: old| of age)?)?"


@dataclass(frozen=True)
class Period:
    """Readers differ on the edges: all count `narrow` in, and none counts more than `wide`."""

    narrow: Span
    wide: Span

    def holds(self, value: Span) -> bool | None:
        if self.narrow.covers(value):
            return True
        return None if self.wide.shared(value) else False

    def before(self) -> "Period":
        return Period(Span(-FOREVER, self.wide.first - 1), Span(-FOREVER, self.narrow.first - 1))

    def after(self) -> "Period":
        return Period(Span(self.wide.last + 1, FOREVER), Span(self.narrow.last + 1, FOREVER))

    def joined(self, other: "Period") -> "Period":
        return Period(self.narrow.joined(other.narrow), self.wide.joined(other.wide))


_RELATIONS: dict[str, Callable[[Period], Period]] = {
    r"(?:before|prior to|earlier than|under|younger than|less than) (.+)": Period.before,
    r"(?:after|later than|past|over|older than|more than) (.+)": Period.after,
    rf"(?:{_IN} or after|at least) (.+)": lambda point: point.joined(point.after()),
    rf"(?:{_IN} )?(.+) or (?:later|after|older)": lambda point: point.joined(point.after()),
    rf"{_IN} or before (.+)": lambda point: point.joined(point.before()),
    rf"(?:{_IN} )?(.+) or (?:earlier|before|younger)": lambda point: point.joined(point.before()),
    rf"(?:{_IN}|at) (.+)": lambda point: point,
}


def read_period(text: str) -> Period | None:
    """The days that all of `text` names."""
    for pattern, relation in _RELATIONS.items():
        if (found := re.fullmatch(pattern, text)) and (point := _point(found[1])):
            return relation(point)
    if found := re.fullmatch(rf"between (.+) and (.+)|(?:{_IN} )?(.+?)(?: or | ?- ?)(\d.+)", text):
        one, other = filter(None, found.groups())
        one += " century" * bool(re.search(rf"{ORDINAL}$", one))
        start, end = _point(with_era_of(one, other)), _point(other)
        if start and end and (" or " not in text or start.wide.widened(1).shared(end.wide)):
            return start.joined(end)
    return None


def read_ages(text: str) -> Period | None:
    """The ages, in whole years, that all of `text` names."""
    for pattern, relation in _RELATIONS.items():
        if (found := re.fullmatch(pattern, text)) and (named := re.fullmatch(_AGE, found[1])):
            age = Span(int(named[1]), int(named[1]))
            ages = relation(Period(age, age))
            # Is someone of seventy and a half over seventy?
            return Period(ages.narrow, ages.wide.joined(age)) if relation is Period.after else ages
    return None


def _point(text: str) -> Period | None:
    found = re.fullmatch(rf"(?:the )?(?:years? )?({DATE})", text.replace("centuries", "century"))
    if not (span := found and read_date(found[1])):
        return None
    if "centur" in text:
        return Period(span.widened(-YEAR), span)
    return Period(years(2000, 2009) if "2000s" in text else span, span)  # the decade, to most
