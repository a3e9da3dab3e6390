"""`q20 play`."""

from typing import Annotated

import typer

from app.cli.bench import INTERRUPTED
from app.cli.options import LOCAL_REFEREE, RefereeUrl, typed_text
from app.cli.output import fail
from app.game.editions import DEFAULT_EDITION


def play(
    url: RefereeUrl = LOCAL_REFEREE,
    subject: Annotated[
        str | None,
        typer.Option(
            help="A practice subject's name.", show_default="a random one", callback=typed_text
        ),
    ] = None,
    edition: Annotated[str, typer.Option(help="The rules.", callback=typed_text)] = DEFAULT_EDITION,
    name: Annotated[
        str | None,
        typer.Option(help="Your name in the audit.", show_default="player", callback=typed_text),
    ] = None,
) -> None:
    """Play a round in the terminal, and see the evidence at the end."""
    from app.guesser import terminal
    from q20_client import Q20Error

    try:
        terminal.play(url, edition, subject, name)
    except Q20Error as stop:
        fail(stop)
    except KeyboardInterrupt:
        raise typer.Exit(INTERRUPTED) from None
