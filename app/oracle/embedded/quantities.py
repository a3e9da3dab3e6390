"""Does a question's arithmetic before the model reads it. Dossiers give metric values and years."""

import re
from datetime import date

# The spellings of each unit, its metric size, and the metric unit.
_UNITS = {
    r"square miles?|sq\.? ?mi(?:les?)?": (2.59, "square kilometres"),
    r"square f(?:ee|oo)t|sq\.? ?ft": (0.0929, "square metres"),
    r"acres?": (0.4047, "hectares"),
    r"miles (?:per|an) hour|mph": (1.609, "kilometres per hour"),
    r"miles?": (1609.34, "metres"),
    r"yards?": (0.9144, "metres"),
    r"feet|foot|ft": (0.3048, "metres"),
    r"inch(?:es)?": (0.0254, "metres"),
    r"pounds?|lbs?": (0.4536, "kilograms"),
    r"ounces?|oz": (0.02835, "kilograms"),
    r"gallons?": (3.785, "litres"),
    r"pints?": (0.5, "litres"),
}
_FAHRENHEIT = r"(?:degrees |° ?)f(?:ahrenheit)?|fahrenheit"
_YEARS = {r"years?": 1, r"decades?": 10, r"century|centuries": 100, r"millenni(?:um|a)": 1000}

_SMALL = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS: dict[str, float] = {"half an": 0.5, "half a": 0.5, "an": 1, "a": 1}
_NUMBERS |= {word: number for number, word in enumerate(_SMALL.split(), 1)}
_NUMBERS |= {word: 10 * number for number, word in enumerate(_TENS.split(), 2)}
_MULTIPLES = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}

_WORD = rf"(?:{'|'.join([*_NUMBERS, *_MULTIPLES])})\b"
_DIGITS = r"\d{1,12}(?:,\d{3}){0,4}(?:\.\d{1,6})?"
_AMOUNT = rf"(?<![\w.,/])(?P<amount>(?:-?{_DIGITS}|{_WORD})(?:[ -](?:and )?{_WORD}){{0,5}})[ -]?"
_MEASURE = re.compile(
    rf"{_AMOUNT}(?P<unit>{'|'.join([*_UNITS, _FAHRENHEIT])})\b"
    r"(?:(?<=t) (?P<inches>\d\d?) inch(?:es)?\b)?",
    re.I | re.ASCII,
)
# "Four feet" may be paws, and "a yard" a garden, unless the question measures something.
_MAY_BE_NO_MEASURE = re.compile(r"(?:an?|one|two|four|[124]) (?:feet|foot|yard)", re.I)
_MEASURING = re.compile(r"\b(?:than|over|under|least|long|tall|high|wide|deep|across)\b", re.I)
_TIME = re.compile(
    rf"(?P<last>\b(?:last|past) )?{_AMOUNT}(?P<unit>{'|'.join(_YEARS)})\b(?P<ago> ago\b)?",
    re.I | re.ASCII,
)


def with_conversions(question: str, today: date) -> str:
    """As in "20,000 feet (6,096 metres)" and "200 years ago (in 1827)"."""
    return _TIME.sub(lambda found: _with_year(found, today), _MEASURE.sub(_with_metric, question))


def _with_metric(found: re.Match[str]) -> str:
    if _MAY_BE_NO_MEASURE.fullmatch(found[0]) and not _MEASURING.search(found.string):
        return found[0]
    amount = _number(found["amount"]) + int(found["inches"] or 0) / 12
    for spellings, (size, unit) in _UNITS.items():
        if re.fullmatch(spellings, found["unit"], re.I):
            return f"{found[0]} ({_in_handy_unit(amount * size, unit)})"
    return f"{found[0]} ({round((amount - 32) / 1.8)} degrees Celsius)"


def _with_year(found: re.Match[str], today: date) -> str:
    if not (found["ago"] or found["last"]):
        return found[0]
    size = next(size for unit, size in _YEARS.items() if re.fullmatch(unit, found["unit"], re.I))
    year = today.year - round(_number(found["amount"]) * size)
    if year < -10_000:  # sources give such times in years ago too
        return found[0]
    named = str(year) if year > 0 else f"{1 - year} BC"
    return f"{found[0]} ({'in' if found['ago'] else 'since'} {named})"


def _number(text: str) -> float:
    total = group = 0.0
    for word in re.findall(rf"-?{_DIGITS}|{_WORD}", text.lower().replace("a half", "0.5")):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in _MULTIPLES:
            total, group = total + (group or 1) * _MULTIPLES[word], 0
        else:
            group += _NUMBERS.get(word) or float(word.replace(",", ""))
    return total + group


def _in_handy_unit(amount: float, unit: str) -> str:
    if unit == "metres" and amount < 1:
        amount, unit = amount * 100, "centimetres"
    elif unit == "metres" and amount >= 10_000:
        amount, unit = amount / 1000, "kilometres"
    elif unit == "kilograms" and amount < 1:
        amount, unit = amount * 1000, "grams"
    elif unit == "kilograms" and amount >= 1000:
        amount, unit = amount / 1000, "tonnes"
    figure = f"{amount:,.0f}" if amount >= 10 else f"{amount:.2g}"
    return f"{figure} {unit}"
