"""Options that several commands share."""

import json
import math
from contextlib import suppress
from typing import Annotated, Any

import typer

LOCAL_REFEREE = "http://127.0.0.1:8000"


def typed_text(value: str | None) -> str | None:
    if value is not None and not (value.strip() and value.isprintable()):
        raise typer.BadParameter("give some printable text")
    return value


def text(help: str, panel: str | None = None, **more: Any) -> Any:
    return typer.Option(help=help, rich_help_panel=panel, callback=typed_text, **more)


def _finite(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter("give a finite number")
    return value


def number(help: str, panel: str | None = None, min: float | None = 0, **more: Any) -> Any:
    return typer.Option(help=help, rich_help_panel=panel, callback=_finite, min=min, **more)


def json_object(typed: str, option: str, of: type) -> dict[str, Any]:
    """The error quotes nothing, since a header may hold a key."""
    with suppress(RecursionError, ValueError):
        found = json.loads(typed)
        json.dumps(found, allow_nan=False)
        if isinstance(found, dict) and all(isinstance(value, of) for value in found.values()):
            return found
    raise typer.BadParameter('give a JSON object, such as {"name": "value"}', param_hint=option)


RefereeUrl = Annotated[str, text("The referee.", envvar="Q20_URL")]
