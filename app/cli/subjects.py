"""`q20 subjects`: checking and growing a catalog."""

import json
from pathlib import Path
from typing import Annotated

import typer

from app.cli.output import fail

commands = typer.Typer(help="Check and grow a catalog of subjects.", no_args_is_help=True)


@commands.command()
def check(
    file: Annotated[Path, typer.Argument(help="A JSON, JSONL, YAML, CSV or TSV catalog.")],
) -> None:
    """Print a catalog as it is understood, as JSON; or say what is wrong with it."""
    from subjects.catalog import CatalogError, as_entry, read_catalog

    try:
        _print([as_entry(subject) for subject in read_catalog(file)])
    except CatalogError as error:
        fail(error)


@commands.command()
def add(
    title: Annotated[str, typer.Argument(help="The title of an English Wikipedia article.")],
    to: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A JSON or JSONL catalog to add it to.")
    ] = None,
    category: Annotated[str | None, typer.Option(help="Use this category instead.")] = None,
) -> None:
    """Draft an entry from Wikipedia and Wikidata, and print it as JSON."""
    import asyncio

    from app.settings import SettingsError, load_settings
    from retrieval.drafting import DraftError, draft_subject
    from subjects.appending import append_subject, check_appendable
    from subjects.entries import as_entry, parse_entry
    from subjects.errors import CatalogError

    try:
        if to:
            check_appendable(to)
        entry = as_entry(asyncio.run(draft_subject(title, load_settings().retrieval())))
        subject = parse_entry(entry if category is None else entry | {"category": category})
        if to:
            append_subject(to, subject)
    except (CatalogError, DraftError, SettingsError) as error:
        fail(error)
    _print(as_entry(subject))


def _print(value: object) -> None:
    # As bytes, so that the output is UTF-8 whatever the terminal's or the pipe's encoding.
    typer.echo(json.dumps(value, ensure_ascii=False, indent=2).encode())
