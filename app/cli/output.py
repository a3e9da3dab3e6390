"""How commands print, and how they stop."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import typer

FAILED, RESUMABLE, INTERRUPTED = 1, 3, 130  # exit codes


def fail(message: object, status: int = FAILED) -> NoReturn:
    """Ends the command with one line on stderr, free of terminal control characters."""
    from q20_common.text import scrub  # here, since `q20 --help` must not wait for the client

    typer.echo(f"q20: {' '.join(scrub(str(message)).split())}", err=True)
    raise typer.Exit(status)


@contextmanager
def failing_on(*errors: type[Exception]) -> Iterator[None]:
    """For errors that read as one line."""
    try:
        yield
    except errors as error:
        fail(error)


def show(value: object) -> None:
    """Prints JSON, always as UTF-8, in which strangers' text can't steer a terminal, or hide."""
    text = json.dumps(value, indent=2, ensure_ascii=False)
    inert = "".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text)
    typer.echo(inert.encode())
