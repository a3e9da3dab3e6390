"""Commands that work on the database itself: `q20 import`, `q20 backup` and `q20 db copy`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.output import fail, failing_on

if TYPE_CHECKING:
    from app.store.database import Database

commands = typer.Typer(help="Move the database.", no_args_is_help=True)


def import_runs(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Load Deep20Bench's published runs onto board 1.0. Safe to repeat, and while serving."""
    from app.main import STARTUP_ERRORS, open_database
    from app.services.ranking import imports
    from app.settings import load_settings

    with failing_on(imports.ImportFailure, *STARTUP_ERRORS):
        for run in imports.import_runs(open_database(load_settings()), folder):
            typer.echo(f"{'imported' if run.new else 'already here'}: {run.model} ({run.run_id})")


def backup(file: Annotated[Path, typer.Argument(help="A new file.")]) -> None:
    """Save the whole database, SQLite or PostgreSQL, as one SQLite file. Safe while serving."""
    from app.settings import SettingsError, load_settings
    from app.store.copying import back_up
    from app.store.database import StoreError

    with failing_on(SettingsError, StoreError):
        rows = back_up(existing(load_settings().database()), file)
    typer.echo(f"saved {rows} rows in {file}")


@commands.command()
def copy(
    url: Annotated[
        str | None, typer.Argument(help="The postgresql:// URL. Default: Q20_DATABASE_URL.")
    ] = None,
    source: Annotated[
        Path | None,
        typer.Option("--from", help="An SQLite file or backup. Default: the one in Q20_DATA_DIR."),
    ] = None,
) -> None:
    """Copy an SQLite database into an empty PostgreSQL one."""
    from app.settings import SettingsError, load_settings
    from app.store import copying
    from app.store.database import Database, StoreError

    with failing_on(SettingsError, StoreError):
        settings = load_settings()
        url = url or settings.database_url
        if not url or not url.startswith("postgres"):
            fail("give the target's postgresql:// URL, or set Q20_DATABASE_URL")
        rows = copying.copy(existing(source or settings.sqlite_file()), Database(url))
    typer.echo(f"copied {rows} rows; serve with Q20_DATABASE_URL set to that database")


def existing(location: Path | str) -> "Database":
    from app.store.database import Database

    if isinstance(location, Path) and not location.is_file():
        fail(f"there is no database at {location}: check Q20_DATA_DIR")
    return Database(location)
