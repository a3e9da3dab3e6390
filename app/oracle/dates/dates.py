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
_ORDINALS = (
    "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|eleventh|twelfth|thirteenth"
    "|fourteenth|fifteenth|sixteenth|seventeenth|eighteenth|nineteenth|twentieth|twenty-first"
)

_ANY_MONTH = rf"(?:{_MONTH}|(?:{'|'.join(_MONTHS)}|sept)\.?)"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
ORDINAL = rf"(?:\d{{1,2}}(?:st|nd|rd|th)|twenty first|{_ORDINALS})"
ERA = r"(?:b\.?c\.?(?:e\.?)?|a\.?d\.?|c\.?e\.?)(?!\w)"
_YEAR = rf"(?:a\.?d\.? \d{{1,4}}|\d{{1,4}} ?{ERA}|\d{{3,4}})"
CIRCA = r"(?<![\w.])(?:c\.|ca\.|circa|around|about|approximately|roughly) ?"
DATE = (
    rf"(?:{ORDINAL}[ -]century(?: {ERA})?|\d{{2,3}}0'?s(?: {ERA})?|\d0s {ERA}|\d{{4}}-\d\d-\d\d"
    rf"|(?:{_DAY} (?:of )?{_ANY_MONTH}|{_ANY_MONTH}(?: {_DAY})?),? {_YEAR}|{_YEAR})(?!\w|[,.]\d)"
)
_RANGE = re.compile(
    rf"(?:{CIRCA})?({DATE}|\d\d(?=/))(?:(?: or | and |/| ?- ?)(?:{CIRCA})?({DATE}|\d\d?\b))?",
    re.I,
)
# One date, a rough one, or two candidates: "c. 1162", "1155 or 1162", "428/427 BC".
ROUGH_DATE = rf"(?:{CIRCA})?(?:\d\d/\d\d {ERA}|{DATE}(?:(?: or |/)(?:{CIRCA})?(?:{DATE}|\d\d?\b))?)"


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


def is_bce(text: str) -> bool:
    return bool(re.search(r"(?<![a-z])b\.?c", text, re.I))


def with_era_of(text: str, later: str) -> str:
    """In "384-322 BC" the era is written once."""
    return f"{text} BC" if is_bce(later) and not re.search(ERA, text, re.I) else text


def read_date(text: str) -> Span | None:
    """The days that a match of `DATE` may mean; None if there is no such day."""
    text = text.lower().replace("twenty first", "twenty-first")
    bce = is_bce(text)
    numbers = [int(number) for number in re.findall(r"\d+", text)]
    if "century" in text:
        ordinal = re.split(r"[ -]century", text)[0]
        nth = numbers[0] if numbers else _ORDINALS.split("|").index(ordinal) + 1
        # Some count the 20th century from 1900, and some from 1901.
        return _years_of_era(nth * 100 - 100, nth * 100, bce)
    if re.search(r"0'?s\b", text):
        return _years_of_era(numbers[0], numbers[0] + (9 if numbers[0] % 100 else 99), bce)
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return _day(*numbers)
    *day, year = numbers
    year = 1 - year if bce else year
    month = next((n for n, name in enumerate(_MONTHS, 1) if name in text), None)
    if month is None:
        return years(year, year)
    if day:
        return _day(year, month, day[0])
    start = year * YEAR + (month - 1) * MONTH
    return Span(start, start + MONTH - 1)


def read_rough_date(text: str) -> Span | None:
    """The days that a source's date may mean, with its doubt."""
    found = _RANGE.fullmatch(text)
    if found is None or not text.isascii():  # the long s matches "s" when case is ignored
        return None
    one, other = found[1], found[2] or found[1]
    if other.isdigit() and len(other) < 3:  # "1154/5"
        year = re.findall(r"\d+", one)[-1]
        other = with_era_of(year[: -len(other)] + other, one)
    first, last = read_date(with_era_of(one, other)), read_date(other)
    if first is None or last is None:
        return None
    return first.joined(last).widened(CIRCA_YEARS * YEAR if re.search(CIRCA, text, re.I) else 0)


def _years_of_era(first: int, last: int, bce: bool) -> Span:
    return years(1 - last, 1 - first) if bce else years(first, last)


def _day(year: int, month: int, day: int) -> Span | None:
    if not (1 <= month <= 12 and 1 <= day <= MONTH):
        return None
    number = year * YEAR + (month - 1) * MONTH + day - 1
    return Span(number, number)
