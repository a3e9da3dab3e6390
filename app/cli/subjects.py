"""`q20 subjects`: checking and growing a catalog."""

from contextlib import aclosing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.output import fail, failing_on, show

if TYPE_CHECKING:
    from subjects.subject import Subject

commands = typer.Typer(help="Check and grow a catalog of subjects.", no_args_is_help=True)


@commands.command()
def check(
    file: Annotated[Path, typer.Argument(help="A JSON, JSONL, YAML, CSV, TSV or .xlsx catalog.")],
) -> None:
    """Print a catalog as it is understood, as JSON; or say what is wrong with it."""
    from subjects.catalog import CatalogError, read_catalog

    with failing_on(CatalogError):
        show([subject.content for subject in read_catalog(file)])


@commands.command()
def add(
    title: Annotated[
        str | None, typer.Argument(help="The title or URL of an English Wikipedia article.")
    ] = None,
    titles: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Many titles instead, one a line.")
    ] = None,
    catalog: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE", help="A catalog instead. Nothing is sent anywhere."),
    ] = None,
    to: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A JSON or JSONL catalog to add to.")
    ] = None,
    category: Annotated[str | None, typer.Option(help="Use this category instead.")] = None,
) -> None:
    """Draft entries from Wikipedia and Wikidata, or take them from a file; print them as JSON."""
    from app.settings import SettingsError
    from subjects.appending import append_subjects, check_appendable
    from subjects.catalog import CatalogError, parse_entries, read_catalog

    if [title, titles, catalog].count(None) != 2:
        fail("give one of TITLE, --titles FILE and --from FILE")
    with suppress(OSError):
        if title and Path(title).suffix and Path(title).is_file():
            fail(f"{title} is a file: give it to --from if it is a catalog, or else to --titles")
    faults: list[str] = []
    with failing_on(CatalogError, SettingsError):
        if to:
            check_appendable(to)
        if catalog:
            subjects = read_catalog(catalog)
        elif titles:
            subjects = _drafts_not_in(to, titles, faults)
        else:
            subjects = _drafts([title or ""], faults) or fail(faults[0])
        override = {} if category is None else {"category": category}
        subjects = parse_entries([subject.content | override for subject in subjects])
        added = append_subjects(to, subjects) if to and subjects else subjects
    if title and not added:
        fail(f"{to}: there is already a subject named {subjects[0].name!r}")
    show(added[0].content if title else [subject.content for subject in added])
    if faults:
        fail(f"{len(added)} were drafted, but not all: {' / '.join(faults)}")


def _drafts_not_in(catalog: Path | None, titles: Path, faults: list[str]) -> "list[Subject]":
    """The same command goes on where it stopped, and leaves alone what was edited since."""
    from subjects.appending import subjects_in
    from subjects.catalog import MAX_FILE_BYTES, name_key
    from subjects.encoding import decode, read_file
    from subjects.errors import at

    with at(titles):
        lines = decode(read_file(titles, MAX_FILE_BYTES), titles).split("\n")
    known = subjects_in(catalog) if catalog else {}
    wanted = [t for t in dict.fromkeys(map(str.strip, lines)) if t and name_key(t) not in known]
    drafts = _drafts(wanted, faults)
    for draft in drafts:
        other = known.setdefault(name_key(draft.name), draft)
        if other.reference_url != draft.reference_url:
            faults.append(f"{draft.reference_url}: there is already a subject of that name")
    return [draft for draft in drafts if known[name_key(draft.name)] is draft]


def _drafts(titles: list[str], faults: list[str]) -> "list[Subject]":
    """What was drafted before an outage or Ctrl-C is kept: without a contact, each takes 20 s."""
    import asyncio

    from app.settings import load_settings
    from retrieval.drafting import DraftError, draft_subjects

    subjects = []

    async def draft() -> None:
        async with aclosing(draft_subjects(titles, load_settings().retrieval())) as results:
            async for result in results:
                if not isinstance(result, DraftError):
                    subjects.append(result)
                    if len(titles) > 1:
                        typer.echo(f"Drafted {len(subjects)} of {len(titles)}", err=True)
                    continue
                faults.append(f"{result.title!r}: {result.cause}")
                if result.is_outage:
                    break

    try:
        asyncio.run(draft())
    except KeyboardInterrupt:
        faults.append("interrupted")
    return subjects
