"""The `q20` command. Each module imports what is heavy inside its commands, so --help is quick."""

import io
import sys
from typing import Annotated

import typer

from app.cli import admin, bench, database, doctor, evaluate, play, recheck, serve, subjects, verify
from q20_common import VERSION

cli = typer.Typer(
    help="A referee for Twenty Questions, with answers that can be audited.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
cli.command()(serve.serve)
cli.command()(bench.bench)
cli.command()(play.play)
cli.command()(doctor.doctor)
cli.command("eval")(evaluate.evaluate)
cli.command()(verify.verify)
cli.command()(recheck.recheck)
cli.command("import")(database.import_runs)
cli.command()(database.backup)
cli.add_typer(admin.commands, name="admin")
cli.add_typer(database.commands, name="db")
cli.add_typer(subjects.commands, name="subjects")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"q20 {VERSION}")
        raise typer.Exit


@cli.callback()
def options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Show the release, and exit.", callback=_show_version, is_eager=True
        ),
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal is UTF-8
    cli()
