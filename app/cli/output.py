"""How commands stop."""

from typing import NoReturn

import typer


def fail(message: object) -> NoReturn:
    """Ends the command with one line on stderr, free of terminal control characters."""
    from q20_client.text import scrub  # here, since `q20 --help` must not wait for the client

    typer.echo(f"q20: {' '.join(scrub(str(message)).split())}", err=True)
    raise typer.Exit(1)
