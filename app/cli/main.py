"""The `q20` command. Each module imports what is heavy inside its commands, so --help is quick."""

import typer

cli = typer.Typer(
    help="A referee for Twenty Questions, with answers that can be audited.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def main() -> None:
    cli()
