"""What the commands that call a referee share."""

from typing import Annotated, Any

import typer

LOCAL_REFEREE = "http://127.0.0.1:8000"


def typed_text(value: str | None) -> str | None:
    if value is not None and not (value.strip() and value.isprintable()):
        raise typer.BadParameter("give some printable text")
    return value


def text(help: str, panel: str | None = None, **more: Any) -> Any:
    return typer.Option(help=help, rich_help_panel=panel, callback=typed_text, **more)


RefereeUrl = Annotated[str, text("The referee.", envvar="Q20_URL")]
