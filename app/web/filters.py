"""How values are written on a page."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from math import fsum
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from q20_common.urls import web_url

MISSING = "–"

# Controls but tab and line ends; what reorders text; a BOM; and what UTF-8 can't carry.
_UNSEEN = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
)


def visible(value: object) -> object:
    """Spells out the characters that could hide or reorder text. Every value passes through."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return _UNSEEN.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", value)
    return value


def figure(value: float | None, style: str = ".2f") -> str:
    return MISSING if value is None else format(value, style).replace("-", "−")


def adding_up(parts: Iterable[float]) -> list[float]:
    """To two decimals, such that they add up to their rounded sum. The largest takes the slack."""
    exact = list(parts)
    rounded = [round(part, 2) for part in exact]
    rounded[exact.index(max(exact))] += round(fsum(exact), 2) - fsum(rounded)
    return rounded


def percent(share: float | None) -> str:
    return figure(share, ".1%").replace(".0%", "%")


def usd(amount: float | None) -> str:
    if amount is None:
        return MISSING
    if 0 < amount < 0.0001:
        return "< $0.0001"
    decimals = 4 if 0 < amount < 0.1 else 3 if 0 < amount < 1 else 2
    return f"${amount:,.{decimals}f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return MISSING
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def moment(when: datetime) -> Markup:
    when = when.astimezone(UTC)
    text = f"{when.day} {when:%b %Y, %H:%M} UTC"
    return Markup('<time datetime="{}">{}</time>').format(when.isoformat("T", "seconds"), text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def spoken(token: str) -> str:
    """`video_game_character` as a heading."""
    return token.replace("_", " ").capitalize()


def segment(name: str) -> str:
    """A name as one part of a path or a query."""
    return quote(name, safe="", errors="replace")


def is_web_url(url: str | None) -> bool:
    return bool(url and url.isprintable() and " " not in url and web_url(url))


FILTERS: dict[str, Callable[..., Any]] = {
    each.__name__: each
    for each in (figure, adding_up, percent, usd, duration, moment, counted, spoken, segment)
}
TESTS: dict[str, Callable[..., bool]] = {"web_url": is_web_url}
