"""One catalog entry, from whichever format, as a Subject; and back."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from q20_client.urls import web_url
from subjects.errors import CatalogError, quoted
from subjects.subject import Subject

MAX_NAME = 200  # as long as a guess's name may be
MAX_CATEGORY = 100
MAX_DESCRIPTION = 4000
MAX_ALIASES = 100
MAX_URL = 2000
MAX_SENTENCE = 1000
MAX_SENTENCES = 1000
MAX_FIELDS = 100

REQUIRED = ("name", "category", "description")
_SPELLINGS = {
    "name": "name",
    "category": "category",
    "description": "description",
    "aliases": "aliases",
    "alias": "aliases",
    "othernames": "aliases",
    "referenceurl": "reference_url",
    "reference": "reference_url",
    "url": "reference_url",
    "dossier": "dossier",
}
_MISSPELT = 0.8  # the similarity at which an unknown field is taken for a typo

# Pasted from web pages and word processors, and meaningless in a name.
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def name_key(name: str) -> str:
    """Equal for two names that differ only in letter case, spacing or Unicode form."""
    folded = unicodedata.normalize("NFKD", _INVISIBLE.sub("", name)).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).casefold().split())


def field_named(heading: str) -> str | None:
    """The field that a key or a column heading stands for: `Reference URL` is reference_url."""
    return _SPELLINGS.get(_letters(heading))


def as_entry(subject: Subject) -> dict[str, Any]:
    """The subject in a JSON catalog's shape."""
    return {
        "name": subject.name,
        "category": subject.category,
        "aliases": list(subject.aliases),
        "description": subject.description,
        "reference_url": subject.reference_url,
        "dossier": list(subject.dossier),
    }


def parse_entry(entry: object) -> Subject:
    if not isinstance(entry, Mapping):
        raise CatalogError("expected an object with a name, a category and a description")
    fields = known_fields(entry.items())
    subject = Subject(
        name=_text(fields.get("name"), "the name", MAX_NAME),
        category=_text(fields.get("category"), "the category", MAX_CATEGORY),
        description=_text(fields.get("description"), "the description", MAX_DESCRIPTION),
        aliases=_aliases(fields.get("aliases")),
        reference_url=_url(fields.get("reference_url")),
        dossier=_dossier(fields.get("dossier")),
    )
    for field in REQUIRED:
        if not getattr(subject, field):
            whose = f" of {quoted(subject.name)}" if subject.name else ""
            raise CatalogError(f"the {field}{whose} is missing")
    return subject


def known_fields(pairs: Iterable[tuple[object, object]]) -> dict[str, object]:
    """Drops the operator's own fields (notes, ids), but not one of ours that is misspelt."""
    fields: dict[str, object] = {}
    for count, (key, value) in enumerate(pairs, 1):
        if count > MAX_FIELDS:
            raise CatalogError(f"there are more than {MAX_FIELDS} fields")
        heading = str(key)
        field = field_named(heading)
        if field in fields:
            raise CatalogError(f"the field {field} is given twice")
        if field:
            fields[field] = value
        elif meant := _misspelt(heading):
            raise CatalogError(f"there is no field {quoted(heading)}; did you mean {meant}?")
    return fields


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
        raise CatalogError(f"{what} must be text; put it in quotes")
    text = " ".join(_INVISIBLE.sub("", value).split())
    # Normalising a long run of combining marks is quadratic, so the absurd is refused first.
    if len(text) > 4 * limit or len(text := unicodedata.normalize("NFC", text)) > limit:
        raise CatalogError(f"{what} is longer than {limit:,} characters")
    if found := _NOT_TEXT.search(text):
        kind = "a lone surrogate" if found[0] >= "\ud800" else "a control character"
        kind = "NUL" if found[0] == "\0" else kind
        raise CatalogError(f"{what} contains {kind} (U+{ord(found[0]):04X}); remove it")
    return text


def _items(value: object, separator: str, what: str, limit: int) -> list[object]:
    if isinstance(value, str):
        value = [part for part in re.split(separator, value) if part.strip()]
    items = list(value) if isinstance(value, list | tuple) else [value]
    if len(items) > limit:
        raise CatalogError(f"there are more than {limit:,} {what}")
    return items


def _aliases(value: object) -> tuple[str, ...]:
    items = _items(value, r"[|\r\n]", "aliases", MAX_ALIASES)
    return tuple(dict.fromkeys(filter(None, (_text(i, "an alias", MAX_NAME) for i in items))))


def _dossier(value: object) -> tuple[str, ...]:
    items = _items(value, r"[\r\n]", "dossier sentences", MAX_SENTENCES)
    return tuple(filter(None, (_text(i, "a dossier sentence", MAX_SENTENCE) for i in items)))


def _url(value: object) -> str | None:
    url = _text(value, "the reference_url", MAX_URL)
    if not url:
        return None
    if (address := web_url(url)) is None:
        raise CatalogError(f"the reference_url {quoted(url)} is not an http:// or https:// URL")
    if address.userinfo:
        raise CatalogError("the reference_url holds a user or a password, which audits would show")
    return url
