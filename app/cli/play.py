"""`q20 play`."""

from typing import Annotated

import typer

from app.cli.options import LOCAL_REFEREE, RefereeUrl, text
from app.cli.output import failing_on
from app.game.editions import DEFAULT_EDITION

WORLD = "world"


def play(
    url: RefereeUrl = LOCAL_REFEREE,
    subject: Annotated[str | None, text("A subject's name; else a random one.")] = None,
    pool: Annotated[str | None, text("Deal from a pool: deep, or the easier world.")] = None,
    category: Annotated[str | None, text("Deal from this category of the pool.")] = None,
    split: Annotated[str | None, text("Deal from the pool's train or test split.")] = None,
    seed: Annotated[int | None, typer.Option(help="Deals one pool subject, to anyone.")] = None,
    edition: Annotated[str, text("The rules.")] = DEFAULT_EDITION,
    name: Annotated[str | None, text("Your name in the audit; else player.")] = None,
) -> None:
    """Play a round in the terminal, and see the evidence at the end."""
    from app.guesser import terminal
    from q20_client import Q20Error

    if category or split or seed is not None:
        pool = pool or WORLD
    category = category and "_".join(category.lower().split())  # it is shown with spaces
    deal = {"subject": subject, "pool": pool, "split": split, "category": category, "seed": seed}
    with failing_on(Q20Error):
        terminal.play(url, name, {"edition": edition, **deal})
