"""What the commands that call a referee share."""

from typing import Annotated

import typer

LOCAL_REFEREE = "http://127.0.0.1:8000"


def typed_text(value: str | None) -> str | None:
    if value is not None and not (value.strip() and value.isprintable()):
        raise typer.BadParameter("give some printable text")
    return value


RefereeUrl = Annotated[
    str, typer.Option(help="The referee.", envvar="Q20_URL", callback=typed_text)
]
