"""One catalog entry, from whichever format, as a Subject."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from q20_common.urls import web_url
from subjects.errors import CatalogError, quoted
from subjects.subject import Subject
from subjects.text import INVISIBLE, name_key

MAX_NAME = 200  # as long as a guess's name may be
MAX_CATEGORY = 100
MAX_DESCRIPTION = 4000
MAX_ALIASES = 100
MAX_URL = 2000
MAX_SENTENCE = 1000
MAX_SENTENCES = 1000
MAX_FIELDS = 100

REQUIRED = ("name", "category", "description")
LISTS = ("aliases", "dossier")
_HEADINGS = {
    "aliases": "alias othernames alternativenames alternatenames alsoknownas aka synonyms",
    "reference_url": "referenceurl reference url link links wikipedia wikipediaurl wikipedialink",
    "dossier": "facts fact",
}
_SPELLINGS = {field: field for field in (*REQUIRED, *LISTS)} | {
    heading: field for field, headings in _HEADINGS.items() for heading in headings.split()
}
_MISSPELT = 0.8  # the similarity at which an unknown field is taken for a typo

_EXCEL_ERROR = re.compile(r"#(?:REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|N/A)")
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


@lru_cache(maxsize=1024)
def field_named(heading: str) -> str | None:
    """The field that a key or a column heading stands for: `Reference URL` is reference_url."""
    letters = _letters(heading)
    numbered = _SPELLINGS.get(letters.rstrip("0123456789"))  # Fact 1, Fact 2
    return numbered if numbered in LISTS else _SPELLINGS.get(letters)


def parse_entry(entry: object) -> Subject:
    if not isinstance(entry, Mapping):
        raise CatalogError("expected an object with a name, a category and a description")
    fields = known_fields(entry.items())
    aliases, facts = fields.get("aliases", ()), fields.get("dossier", ())
    if len(aliases) > MAX_ALIASES:
        raise CatalogError(f"there are more than {MAX_ALIASES} aliases")
    if len(facts) > MAX_SENTENCES:
        raise CatalogError(f"there are more than {MAX_SENTENCES:,} dossier sentences")
    aliases = (_text(alias, "an alias", MAX_NAME) for alias in aliases)
    facts = (_text(fact, "a dossier sentence", MAX_SENTENCE) for fact in facts)
    subject = Subject(
        name=_text(fields.get("name"), "the name", MAX_NAME),
        category=_text(fields.get("category"), "the category", MAX_CATEGORY),
        description=_text(fields.get("description"), "the description", MAX_DESCRIPTION),
        aliases=tuple(dict.fromkeys(filter(None, aliases))),
        reference_url=_url(fields.get("reference_url")),
        dossier=tuple(filter(None, facts)),
    )
    for field in REQUIRED:
        if not getattr(subject, field):
            whose = f" of {quoted(subject.name)}" if subject.name else ""
            raise CatalogError(f"the {field}{whose} is missing")
    return subject


def known_fields(pairs: Iterable[tuple[object, object]]) -> dict[str, Any]:
    """Drops the operator's own fields (notes, ids), but not one of ours that is misspelt."""
    fields: dict[str, Any] = {}
    for count, (key, value) in enumerate(pairs, 1):
        if count > MAX_FIELDS:
            raise CatalogError(f"there are more than {MAX_FIELDS} fields")
        heading = str(key)
        field = field_named(heading)
        if field in LISTS:
            fields[field] = [*fields.get(field, ()), *_items(value, field)]
        elif field in fields:
            raise CatalogError(f"the field {field} is given twice")
        elif field:
            fields[field] = value
        elif meant := _misspelt(heading):
            raise CatalogError(f"there is no field {quoted(heading)}; did you mean {meant}?")
    return fields


@lru_cache(maxsize=1024)
def _misspelt(heading: str) -> str | None:
    letters = _letters(heading)
    # A longer word, such as subcategory, is the operator's own.
    as_long = [known for known in _SPELLINGS if abs(len(known) - len(letters)) <= 1]
    close = get_close_matches(letters, as_long, 1, _MISSPELT)
    return _SPELLINGS[close[0]] if close else None


def _letters(heading: str) -> str:
    return re.sub(r"\(.*?\)|[\W_]", "", name_key(heading[:MAX_NAME]))


def _text(value: object, what: str, limit: int) -> str:
    if value is None:
        return ""
    if type(value) is int and value.bit_length() <= limit:
        value = str(value)  # a name like 1984
    if not isinstance(value, str):
        raise CatalogError(f"{what} must be text; put it in quotes, or format its cell as text")
    text = " ".join(INVISIBLE.sub("", value).split())
    # Normalising a long run of combining marks is quadratic, so length is checked first.
    if len(text) > 4 * limit or len(text := unicodedata.normalize("NFC", text)) > limit:
        raise CatalogError(f"{what} is longer than {limit:,} characters")
    if _EXCEL_ERROR.fullmatch(text):
        raise CatalogError(f"{what} is the spreadsheet's error {text}; mend its formula")
    if found := _NOT_TEXT.search(text):
        kind = "a lone surrogate" if found[0] >= "\ud800" else "a control character"
        kind = "NUL" if found[0] == "\0" else kind
        raise CatalogError(f"{what} contains {kind} (U+{ord(found[0]):04X}); remove it")
    return text


def _items(value: object, field: str) -> list[object]:
    if not isinstance(value, str):
        return list(value) if isinstance(value, list | tuple) else [value]
    parts = re.split(r"[|\r\n]", value.strip())
    if field == "aliases" and len(parts) == 1:
        parts = value.split(";")
        # Commas are ambiguous. Splitting "Paris, France" would let a guess of France win, while
        # keeping "Edson, O Rei" whole would let neither of those names win.
        if len(parts) == 1 and re.search(r"(?<!\d),|,(?!\d{3})", value):
            raise CatalogError(
                f"is {quoted(value)} one alias or several? Put | or ; between them, or after one"
            )
    return [part for part in parts if part.strip()]


def _url(value: object) -> str | None:
    url = _text(value, "the reference_url", MAX_URL)
    if not url:
        return None
    if (address := web_url(url)) is None:
        raise CatalogError(f"the reference_url {quoted(url)} is not an http:// or https:// URL")
    if address.userinfo:
        raise CatalogError("the reference_url holds a user or a password, which audits would show")
    return url
