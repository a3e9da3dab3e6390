"""Dates as sources and players write them, each read as the span of days that it may mean."""

import re
from dataclasses import dataclass
from datetime import date

# Days are numbered as if every month had 31. That keeps their order, makes an age one division,
# and reaches back before the year 1, which `datetime` does not.
MONTH = 31
YEAR = 12 * MONTH
FOREVER = 10**15
CIRCA_YEARS = 5

_MONTH = "january|february|march|april|may|june|july|august|september|october|november|december"
_MONTHS = [name[:3] for name in _MONTH.split("|")]
_ANY_MONTH = rf"(?:{_MONTH}|(?:{'|'.join(_MONTHS)}|sept)\.?)"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
ORDINAL = r"\d{1,2}(?:st|nd|rd|th)"
ERA = r"(?:b\.?c\.?(?:e\.?)?|a\.?d\.?|c\.?e\.?)(?!\w)"
_BCE = re.compile(r"(?<![a-z])b\.?c", re.I)
_YEAR = rf"(?:a\.?d\.? \d{{1,4}}|\d{{1,4}} ?{ERA}|\d{{3,4}})"
CIRCA = r"(?<![\w.])(?:c\.|ca\.|circa|around|about|approximately|roughly) ?"
DATE = (
    rf"(?i:{ORDINAL}[ -]century(?: {ERA})?|\d{{2,3}}0'?s(?: {ERA})?|\d0s {ERA}"
    rf"|(?:{_DAY} (?:of )?{_ANY_MONTH}|{_ANY_MONTH}(?: {_DAY})?),? {_YEAR}|{_YEAR})"
    r"(?!\w|[,.]\d|-\d\d-)"
)
# One date, a rough one, or two candidates: "c. 1162", "1155 or 1162", "428/427 BC".
ROUGH_DATE = rf"(?:{CIRCA})?{DATE}(?:(?: or |/)(?:{CIRCA})?{DATE})?(?!/| or )"


@dataclass(frozen=True)
class Span:
    """Both ends belong to it."""

    first: int
    last: int

    def covers(self, other: "Span") -> bool:
        return self.first <= other.first and other.last <= self.last

    def shared(self, other: "Span") -> int:
        return max(0, min(self.last, other.last) - max(self.first, other.first) + 1)

    def joined(self, other: "Span") -> "Span":
        return Span(min(self.first, other.first), max(self.last, other.last))

    def widened(self, by: int) -> "Span":
        return Span(self.first - by, self.last + by)


def day_number(day: date) -> int:
    return day.year * YEAR + (day.month - 1) * MONTH + day.day - 1


def years(first: int, last: int) -> Span:
    return Span(first * YEAR, (last + 1) * YEAR - 1)


def with_era_of(text: str, later: str) -> str:
    """In "384-322 BC" the era is written once."""
    return f"{text} BC" if _BCE.search(later) and not re.search(ERA, text, re.I) else text


def read_date(text: str) -> Span | None:
    """The days that a match of `DATE` may mean; None if there is no such day."""
    text = text.lower()
    bce = bool(_BCE.search(text))
    numbers = [int(number) for number in re.findall(r"\d+", text)]
    if "century" in text:  # some count the 20th from 1900, and some from 1901
        return _years_of_era(numbers[0] * 100 - 100, numbers[0] * 100, bce)
    if re.search(r"0'?s\b", text):
        return _years_of_era(numbers[0], numbers[0] + (9 if numbers[0] % 100 else 99), bce)
    *day, year = numbers
    year = 1 - year if bce else year
    month = next((n for n, name in enumerate(_MONTHS, 1) if name in text), None)
    if month is None:
        return years(year, year)
    start = year * YEAR + (month - 1) * MONTH
    if not day:
        return Span(start, start + MONTH - 1)
    return Span(start + day[0] - 1, start + day[0] - 1) if 1 <= day[0] <= MONTH else None


def read_rough_date(text: str) -> Span | None:
    """The days that a source's date may mean, with its doubt."""
    candidates = re.findall(DATE, text)
    if not candidates or not text.isascii():  # the long s matches "s" when case is ignored
        return None
    first, last = read_date(with_era_of(candidates[0], text)), read_date(candidates[-1])
    if first is None or last is None:
        return None
    return first.joined(last).widened(CIRCA_YEARS * YEAR if re.search(CIRCA, text, re.I) else 0)


def _years_of_era(first: int, last: int, bce: bool) -> Span:
    return years(1 - last, 1 - first) if bce else years(first, last)
