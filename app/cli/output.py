"""How commands stop."""

from typing import NoReturn

import typer


def fail(message: object) -> NoReturn:
    """Ends the command with one line on stderr, free of terminal control characters."""
    line = "".join(c if c.isprintable() else " " for c in str(message))
    typer.echo(f"q20: {' '.join(line.split())}", err=True)
    raise typer.Exit(1)
