"""Wikidata's claims -> plain sentences, each of which names the subject."""

import calendar
import re
from collections.abc import Iterator, Mapping
from datetime import date

from retrieval.sources.wikimedia import Json, description

MAX_VALUES = 12  # of one property
MAX_LABELS = 200

# What follows the subject's name. `{is}` and `{has}` take the claim's tense, `{a}` is the value
# with its article, and `{when}` a date with its preposition.
_PHRASES = {
    "P31": " {is} {a}",
    "P279": " {is} a kind of {value}",
    "P21": " {is} {value}",
    "P569": " was born {when}",
    "P570": " died {when}",
    "P19": " was born in {value}",
    "P20": " died in {value}",
    "P27": " {is} a citizen of {value}",
    "P106": " {is} {a}",
    "P39": " held the position of {value}",
    "P101": " worked in the field of {value}",
    "P800": " is known for {value}",
    "P166": " received the award {value}",
    "P136": " is associated with the genre {value}",
    "P135": " belonged to the movement {value}",
    "P1412": " spoke {value}",
    "P140": "'s religion or worldview {is} {value}",
    "P172": "'s ethnic group {is} {value}",
    "P69": " was educated at {value}",
    "P108": " worked for {value}",
    "P551": " lived in {value}",
    "P102": " was a member of the political party {value}",
    "P463": " was a member of {value}",
    "P641": " is associated with the sport {value}",
    "P54": " played for {value}",
    "P1303": " played the {value}",
    "P607": " took part in {value}",
    "P26": " married {value}",
    "P22": "'s father {is} {value}",
    "P25": "'s mother {is} {value}",
    "P40": " {has} a child, {value}",
    "P3373": " {has} a sibling, {value}",
    "P1477": "'s name at birth was {value}",
    "P742": " used the pseudonym {value}",
    "P509": "'s cause of death was {value}",
    "P1196": "'s manner of death was {value}",
    "P157": " was killed by {value}",
    "P119": " was buried at {value}",
    "P170": " was created by {value}",
    "P50": " was written by {value}",
    "P61": " was discovered or invented by {value}",
    "P84": " was designed by {value}",
    "P176": " {is} made by {value}",
    "P571": " came into being {when}",
    "P575": " was discovered or invented {when}",
    "P577": " was published {when}",
    "P576": " ceased to exist {when}",
    "P4584": " first appeared in {value}",
    "P1441": " appears in {value}",
    "P1080": " belongs to the fictional universe {value}",
    "P8345": " belongs to the franchise {value}",
    "P1049": " was worshipped in {value}",
    "P2563": " has the power of {value}",
    "P495": " comes from {value}",
    "P17": " {is} in {value}",
    "P30": " {is} on the continent of {value}",
    "P131": " {is} located in {value}",
    "P397": " orbits {value}",
    "P361": " {is} part of {value}",
    "P527": " {has} a part, {value}",
    "P186": " {is} made of {value}",
    "P366": " {is} used for {value}",
    "P462": "'s colour {is} {value}",
    "P1884": "'s hair colour {is} {value}",
    "P2048": "'s height {is} {value}",
    "P2043": "'s length {is} {value}",
    "P2386": "'s diameter {is} {value}",
    "P2067": "'s mass {is} {value}",
}
_ENDED_PHRASES = {"P26": " {is} married to {value}"}
_PRESENT, _PAST = {"is": "is", "has": "has"}, {"is": "was", "has": "had"}
_WITHOUT_VALUE = {
    ("P569", "somevalue"): " was born at an unknown date",
    ("P570", "somevalue"): " died at an unknown date",
    ("P570", "novalue"): " has not died",
    ("P26", "novalue"): " never married",
    ("P40", "novalue"): " {has} no children",
    ("P3373", "novalue"): " {has} no siblings",
    ("P27", "novalue"): " {has} no citizenship",
}
# Elsewhere a preferred value is only the foremost of several true ones.
_ONE_TRUE_VALUE = {"P21", "P19", "P20", "P22", "P25", "P17", "P131", "P1477"}
_MEASURED = ("time", "quantity")
_START, _END, _MOMENT, _CIRCUMSTANCES, _CIRCA = "P580", "P582", "P585", "P1480", "Q5727902"
_TIME = re.compile(r"([+-])(\d{1,16})-(0\d|1[0-2])-(\d\d)")
_DAY, _MONTH, _YEAR, _DECADE, _CENTURY, _MILLENNIUM = 11, 10, 9, 8, 7, 6


def sentences(name: str, entity: Json, labels: Mapping[str, str], today: date) -> list[str]:
    deaths = statements(entity, "P570")  # the date of death
    dead = any(death["mainsnak"]["snaktype"] != "novalue" for death in deaths)
    predicates = [f" is described as: {summary}"] if (summary := description(entity)) else []
    for prop in _PHRASES:
        predicates += _predicates(entity, prop, labels, today, dead)
    return list(dict.fromkeys(f"{name}{each}".removesuffix(".") + "." for each in predicates))


def _predicates(
    entity: Json, prop: str, labels: Mapping[str, str], today: date, dead: bool
) -> Iterator[str]:
    """What each statement of one property says, as the words that follow the subject's name."""
    tense, phrase = _PAST if dead else _PRESENT, _PHRASES[prop]
    told = [(s, _value(s, labels), _has_ended(s, today)) for s in statements(entity, prop)]
    current = {value for _, value, ended in told if not ended}
    for statement, value, ended in told:
        if special := _WITHOUT_VALUE.get((prop, statement["mainsnak"]["snaktype"])):
            yield special.format(**tense)
        elif value and ended:
            is_over = not dead and value not in current  # it may have begun again
            yield _clause(_ENDED_PHRASES.get(prop, phrase), value, statement, _PAST, is_over)
        elif value:
            yield _clause(phrase, value, statement, tense, False)


def _clause(phrase: str, value: str, statement: Json, tense: Json, is_over: bool) -> str:
    """A state that is over is denied first: "was a citizen" alone leaves open if one still is."""
    words, period = {"value": value, "when": value, "a": _with_article(value)}, _period(statement)
    if is_over and "{is}" in phrase:
        return f"{phrase.format(**words, **{'is': 'is no longer'})}, but was {period}".rstrip()
    said = phrase.format(**words, **tense) + (f" ({period})" if period else "")
    return f"{said}, but no longer" if is_over else said


def statements(entity: Json, prop: str) -> list[Json]:
    """Those that hold, the preferred ones first."""
    given = (entity.get("claims") or {}).get(prop, [])
    preferred = [statement for statement in given if statement.get("rank") == "preferred"]
    normal = [statement for statement in given if statement.get("rank", "normal") == "normal"]
    measured = any(s["mainsnak"].get("datavalue", {}).get("type") in _MEASURED for s in given)
    if preferred and (measured or prop in _ONE_TRUE_VALUE):
        normal = []
    return (preferred + normal)[:MAX_VALUES]


def item_ids(entity: Json, prop: str) -> list[str]:
    ids = (_item_id(statement["mainsnak"]) for statement in statements(entity, prop))
    return [item for item in ids if item]


def mentioned_ids(entity: Json) -> list[str]:
    """The items and units whose labels `sentences` needs."""
    ids = dict.fromkeys(item for prop in _PHRASES for item in item_ids(entity, prop))
    return list(ids)[:MAX_LABELS]


def _with_article(noun: str) -> str:
    vowel = re.match(r"(?!uni|us[eu]|eu|one)[aeiou]|hono|heir|hour", noun, re.I)
    return f"{'an' if vowel else 'a'} {noun}"


def _item_id(snak: Json) -> str | None:
    value = snak.get("datavalue", {}).get("value")
    if not isinstance(value, dict):
        return None
    item = str(value.get("id") or value.get("unit", "")).rpartition("/")[2]
    return item if re.fullmatch(r"Q\d+", item) else None  # one bad id would fail a whole batch


def _value(statement: Json, labels: Mapping[str, str]) -> str:
    snak = statement["mainsnak"]
    if snak["snaktype"] != "value":
        return ""
    kind, value = snak["datavalue"]["type"], snak["datavalue"]["value"]
    label = labels.get(_item_id(snak) or "", "")
    if kind == "time":
        circa = _CIRCA in map(_item_id, _qualifiers(statement, _CIRCUMSTANCES))
        preposition, when = _date(value)
        if when and _MILLENNIUM <= value["precision"] <= _DECADE:
            when += "; the exact year is not known"
        return when and f"{'around' if circa and preposition != 'about' else preposition} {when}"
    if kind == "quantity":
        return label and f"{value['amount'].lstrip('+')} {label}"
    if kind == "monolingualtext":
        return str(value["text"])
    return str(value) if kind == "string" else label


def _qualifiers(statement: Json, prop: str) -> Iterator[Json]:
    given = (statement.get("qualifiers") or {}).get(prop, [])
    return (snak for snak in given if snak["snaktype"] != "novalue")


def _has_ended(statement: Json, today: date) -> bool:
    """An end on an unknown date is an end. One that is yet to come is not."""
    for snak in _qualifiers(statement, _END):
        end = _TIME.match(snak["datavalue"]["value"]["time"]) if "datavalue" in snak else None
        if not end or end[1] == "-" or tuple(map(int, end.groups()[1:])) <= today.timetuple()[:3]:
            return True
    return False


def _period(statement: Json) -> str:
    """When a statement held, to the year."""
    parts = []
    for prop, word in ((_START, "from"), (_END, "until"), (_MOMENT, "in")):
        snak = next(_qualifiers(statement, prop), {})
        if time := snak.get("datavalue", {}).get("value"):
            if when := _date(time | {"precision": min(time["precision"], _YEAR)})[1]:
                parts.append(f"{word} {when}")
        elif snak and prop == _END:
            parts.append("for a time")
    return " ".join(parts)


def _date(time: Json) -> tuple[str, str]:
    """A preposition and a date, as exact as is known. `datetime` can't hold these years."""
    parsed = _TIME.match(time["time"])
    if parsed is None or not int(parsed[2]):
        return "", ""
    before_our_era = parsed[1] == "-"
    year, month, day = map(int, parsed.groups()[1:])
    precision = time["precision"]
    era = " BCE" if before_our_era else " CE" if year <= 1000 else ""
    if precision >= _DAY and month and day:
        return "on", f"{day} {calendar.month_name[month]} {year}{era}"
    if precision >= _MONTH and month:
        return "in", f"{calendar.month_name[month]} {year}{era}"
    if precision >= _YEAR:
        return "in", f"{year}{era}"
    if precision == _DECADE:
        return "in", f"the {year // 10 * 10}s{era}"
    if precision == _CENTURY:
        return "in", f"the {_ordinal((year - 1) // 100 + 1)} century{era}"
    if precision == _MILLENNIUM:
        return "in", f"the {_ordinal((year - 1) // 1000 + 1)} millennium{era}"
    return "about", f"{year:,} years ago" if before_our_era else f"the year {year:,}"


def _ordinal(number: int) -> str:
    endings = {} if 11 <= number % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{endings.get(number % 10, 'th')}"
