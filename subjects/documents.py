"""The entries of a JSON, JSONL or YAML catalog."""

import json
import re
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import yaml

from subjects.entries import field_named
from subjects.errors import CatalogError, at, quoted

Row = tuple[str, object]  # where an entry stands, in its format's terms, and the entry

_VALUE_START = re.compile(r"[^\s\ufeff]")


def json_rows(text: str) -> list[Row]:
    """One reader for JSON and JSONL, since each is often saved under the other's suffix."""
    # Numbers stay as typed; NaN is how pandas writes an empty cell.
    values = list(json_values(text, parse_int=str, parse_float=str, parse_constant=lambda _: None))
    if len(values) == 1:
        return numbered(_entries(values[0][1]))
    return [(f"line {line}", entry) for line, value in values for entry in _entries(value)]


def yaml_rows(text: str) -> list[Row]:
    try:
        documents = [document for document in yaml.load_all(text, _TextLoader) if document]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise CatalogError(
            f"line {line}: not valid YAML ({error.problem}); "
            "indent with spaces, and quote text that holds a colon"
        ) from error
    except (yaml.YAMLError, ValueError) as error:
        raise CatalogError(f"not valid YAML ({' '.join(str(error).split())})") from error
    return numbered(entry for document in documents for entry in _entries(document))


def numbered(entries: Iterable[object]) -> list[Row]:
    return [(f"entry {number}", entry) for number, entry in enumerate(entries, 1)]


def _entries(document: object) -> list[object]:
    """A document is a list of entries, such a list under one key, or a single entry."""
    if isinstance(document, dict) and not any(field_named(str(key)) for key in document):
        lists = [value for value in document.values() if isinstance(value, list)]
        if len(lists) != 1:
            raise CatalogError("expected a list of entries with name, category and description")
        return lists[0]
    return document if isinstance(document, list) else [document]


def json_values(text: str, **parsers: Any) -> Iterator[tuple[int, Any]]:
    """Each with its first line, however they are laid out. No object may repeat a key."""
    decoder = json.JSONDecoder(object_pairs_hook=_object, **parsers)
    line, start, end = 1, 0, 0
    while found := _VALUE_START.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            with at(f"from line {line}"):
                value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise CatalogError(_json_problem(error)) from error
        yield line, value


def _json_problem(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not after.strip():
        cause = "the file ends too soon"
    elif "trailing comma" in error.msg or (before.endswith(",") and after[0] in "]}"):
        cause = "remove the comma before the closing bracket"
    elif after.startswith(("//", "/*", "#")):
        cause = "remove the comment"
    elif after[0] in "'“”‘’":
        cause = "use straight double quotes"
    else:
        cause = error.msg.removesuffix(" at").lower()
    return f"line {error.lineno}, column {error.colno}: not valid JSON: {cause}"


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found: dict[str, object] = {}
    for key, value in pairs:
        if key in found:
            raise CatalogError(f"the key {quoted(key)} is given twice in one entry")
        found[key] = value
    return found


class _TextLoader(yaml.SafeLoader):
    """YAML without its guesses at types, so that No, 1984 and 007 stay as typed."""

    yaml_implicit_resolvers = {}  # noqa: RUF012
    yaml_constructors = {  # noqa: RUF012
        tag: constructor
        for tag, constructor in yaml.SafeLoader.yaml_constructors.items()
        if tag is None or tag.endswith((":null", ":str", ":seq", ":map"))
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        # A forgotten dash repeats the keys, and YAML would silently keep only the second subject.
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if not isinstance(name := key.value, str):
                continue
            if name in seen:
                raise CatalogError(
                    f"line {key.start_mark.line + 1}: the key {quoted(name)} is given twice "
                    "in one entry; start each entry with a dash"
                )
            seen.add(name)
        return super().construct_mapping(node, deep)


for _tag, _pattern in (("null", r"(~|null|)$"), ("merge", r"<<$")):
    _TextLoader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(_pattern), None)
