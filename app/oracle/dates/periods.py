"""The stretch of time, or of ages, that a question asks about."""

import re
from dataclasses import dataclass, replace

from app.oracle.dates.dates import (
    CIRCA,
    CIRCA_YEARS,
    DATE,
    ERA,
    FOREVER,
    ORDINAL,
    YEAR,
    Span,
    read_date,
    with_era_of,
    years,
)

OLDEST_AGE = 125


@dataclass(frozen=True)
class Period:
    """Readers differ on the edges: all count `narrow` in, and none counts more than `wide`."""

    narrow: Span
    wide: Span
    text: str = ""

    def holds(self, value: Span) -> bool | None:
        if self.narrow.covers(value):
            return True
        return None if self.wide.shared(value) else False

    def before(self) -> "Period":
        return Period(Span(-FOREVER, self.wide.first - 1), Span(-FOREVER, self.narrow.first - 1))

    def after(self) -> "Period":
        return Period(Span(self.wide.last + 1, FOREVER), Span(self.narrow.last + 1, FOREVER))

    def until(self, end: "Period") -> "Period":
        narrow = Span(self.narrow.first, end.narrow.last)
        return Period(narrow, Span(self.wide.first, end.wide.last))


_ALWAYS = Period(Span(-FOREVER, FOREVER), Span(-FOREVER, FOREVER))
_IN = r"(?:in|during|on|within|from)"
# Of each part of a century or decade: the tenths that are surely in it, and those that may be.
_PARTS = {
    "early": (0, 3, 0, 5),
    "mid": (4, 6, 2, 8),
    "late": (7, 10, 5, 10),
    "first half of the": (0, 5, 0, 5),
    "second half of the": (5, 10, 5, 10),
    "latter half of the": (5, 10, 5, 10),
}
_POINT = re.compile(
    rf"(?P<circa>{CIRCA})?(?:the )?(?:(?P<part>{'|'.join(_PARTS)})[ -])?"
    rf"(?:(?:years? )?(?P<date>{DATE})|year (?P<small>\d\d?))"
)
_RANGE = re.compile(
    rf"(?:{_IN} )?(?:{CIRCA})?(?:between (.+) and |(.+?)(?: to | through | ?- ?))(.+?)"
    r"(?:,? inclusive)?"
)
_AGO = re.compile(r"(?:(more than|over|at least)|less than|under) (\d{1,4}) years ago")
_LATELY = re.compile(r"(?:in|within|during) the (?:last|past) (\d{1,4}) years")


def read_periods(text: str, today: int) -> list[Period]:
    """The one period, or the alternatives, that all of `text` names; else none."""
    if period := _period(text, today):
        return [replace(period, text=text)]
    # "in the 12th or 13th century" says "in" and "century" once.
    unit = re.search(rf"(?<= )centur(?:y|ies)(?: {ERA})?$", text)
    periods = []
    for part in re.split(r",? or |, ", text):
        if unit and re.search(rf"{ORDINAL}$", part):
            part = f"{part} {unit[0]}"
        bare = re.match(_IN, text) and _point(part)
        if not (period := _period(f"in {part}" if bare else part, today)):
            return []
        periods.append(replace(period, text=f"in {part}" if bare else part))
    return periods


def _period(text: str, today: int) -> Period | None:
    text = re.sub(r"^(?:at (?:any|some) (?:point|time)|some ?time|any ?time) ", "", text)
    text = text.replace("centuries", "century")
    if found := _LATELY.fullmatch(text):
        return _years_ago(int(found[1]), today).after()
    if found := _AGO.fullmatch(text):
        then = _years_ago(int(found[2]), today)
        return then.before() if found[1] else then.after()
    for pattern, shape in _SHAPES:
        if (found := pattern.fullmatch(text)) and (point := _point(found[1])):
            return shape(point)
    if found := _RANGE.fullmatch(text):
        return _range(found[1] or found[2], found[3])
    return None


def _from(point: Period) -> Period:
    return point.until(_ALWAYS)


def _loosely_from(point: Period) -> Period:
    return Period(point.after().narrow, _from(point).wide)


def _loosely_until(point: Period) -> Period:
    return Period(point.before().narrow, _ALWAYS.until(point).wide)


_SHAPES = [
    (re.compile(pattern), shape)
    for pattern, shape in (
        (r"(?:before |prior to |earlier than |pre-)(.+)", Period.before),
        (r"(?:after |later than |past |beyond |post-)(.+)", Period.after),
        (rf"(?:{_IN} or after|after or in|no earlier than) (.+)", _from),
        (rf"(?:{_IN} )?(.+) (?:or later|or after|or afterwards|onwards?)", _from),
        (rf"(?:{_IN} or before|before or in|no later than) (.+)", _ALWAYS.until),
        (rf"(?:{_IN} )?(.+) (?:or earlier|or before)", _ALWAYS.until),
        (r"since (.+)", _loosely_from),
        (r"by (.+)", _loosely_until),
        (rf"{_IN} (.+)", lambda point: point),
        (rf"({CIRCA}.+)", lambda point: point),
    )
]


def _point(text: str) -> Period | None:
    found = _POINT.fullmatch(text)
    span = found and read_date(found["date"] or found["small"])
    if not found or not span:
        return None
    narrow = span
    if "century" in text:
        narrow = span.widened(-YEAR)
    elif "2000s" in text:  # the decade, to most
        narrow = years(2000, 2009)
    if found["part"]:
        if narrow != span and "century" not in text:
            return None
        sure_first, sure_last, first, last = _PARTS[found["part"]]
        narrow, span = _tenths(narrow, sure_first, sure_last), _tenths(span, first, last)
    return Period(narrow, span.widened(2 * CIRCA_YEARS * YEAR if found["circa"] else 0))


def _tenths(span: Span, first: int, last: int) -> Span:
    length = span.last + 1 - span.first
    return Span(span.first + length * first // 10, span.first + length * last // 10 - 1)


def _range(one: str, other: str) -> Period | None:
    if "century" in other and re.search(rf"{ORDINAL}$", one):
        one += " century"
    start, end = _point(with_era_of(one, other)), _point(other)
    if not start or not end:
        return None
    return start.until(end) if start.wide.first <= end.wide.first else end.until(start)


def _years_ago(count: int, today: int) -> Period:
    then = Span(today - count * YEAR, today - count * YEAR)
    return Period(then, then.widened(YEAR))


_AGE = (
    r"(?:(?:turning|reaching|(?:he|she|they) (?:had )?(?:turned|reached|was|were)) )?"
    r"(?:(?:the|his|her|their) )?(?:ages? (?:of )?)?"
    r"(\d{1,3})(?: years?(?: old| of age)?|(?:st|nd|rd|th) birthday)?"
)
# The first and last age that surely count, then those that may, from the numbers named.
_AGES = [
    (re.compile(pattern), ends)
    for pattern, ends in (
        (rf"(?:over|above|older than|more than|past|beyond|after) {_AGE}", "over"),
        (rf"(?:under|below|younger than|less than|before) {_AGE}", "under"),
        (rf"at least {_AGE}", "from"),
        (rf"(?:aged? |at )?{_AGE} or (?:older|over|more|above)(?: years old)?", "from"),
        (rf"(?:aged? |at )?{_AGE} or (?:younger|under|less|below)", "until"),
        (r"in (?:his|her|their|his or her|his/her) (\d0)'?s", "decade"),
        (rf"(?:aged )?between {_AGE} and {_AGE}", "range"),
        (rf"(?:exactly |aged |at )?{_AGE}", "range"),
    )
]


def read_ages(text: str) -> Period | None:
    """The ages, in whole years, that all of `text` names."""
    for pattern, shape in _AGES:
        if found := pattern.fullmatch(text):
            named = [int(number) for number in found.groups()]
            low, high = min(named), max(named)
            narrow = {
                "over": Span(low + 1, FOREVER),
                "under": Span(0, low - 1),
                "from": Span(low, FOREVER),
                "until": Span(0, low),
                "decade": Span(low, low + 9),
                "range": Span(low, high),
            }[shape]
            # Is someone of seventy and a half over seventy?
            wide = Span(low, FOREVER) if shape == "over" else narrow
            return Period(narrow, wide, text) if high <= OLDEST_AGE else None
    return None
