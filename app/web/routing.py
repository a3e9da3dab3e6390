"""What all pages share: a rate limit on the way in, and refusals as pages on the way out."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute

from app.services.errors import Invalid, Refusal, refusal_for
from app.services.paging import BadCursor
from app.services.referee import Referee
from app.store.database import StoreError
from app.web.rendering import render


class _PageRoute(APIRoute):
    def __init__(self, *args: Any, **options: Any) -> None:
        options["methods"] = ["GET", "HEAD"]  # link previews and uptime monitors ask with HEAD
        super().__init__(*args, **options)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def or_refusal(request: Request) -> Response:
            try:
                return await handler(request)
            except BadCursor:
                return refused(request, _unusable("cursor"))
            except (Refusal, StoreError) as error:
                return refused(request, refusal_for(error))
            except RequestValidationError as error:
                first = error.errors()[0]
                longest = first.get("ctx", {}).get("max_length")
                return refused(request, _unusable(first["loc"][1], longest))

        return or_refusal


def _unusable(parameter: str, longest: int | None = None) -> Invalid:
    """In a visitor's words, which the validator's are not."""
    limit = f" It takes at most {longest} characters." if longest else ""
    return Invalid(f"This page can’t use what the address gives as “{parameter}”.{limit}")


def new_router() -> APIRouter:
    return APIRouter(route_class=_PageRoute)


def refused(request: Request, refusal: Refusal) -> Response:
    response = render(request, "error.html", refusal=refusal)
    response.status_code = refusal.status
    if refusal.retry_after:
        response.headers["Retry-After"] = str(refusal.retry_after)
    return response


async def _admitted(request: Request) -> Referee:
    """No key is read: a page shows everyone the same, the operator too."""
    referee: Referee = request.app.state.referee
    await referee.admission.admit(None, request.client.host if request.client else "", "reads")
    return referee


# A page's only way to the referee, so none can read the database uncounted.
Admitted = Annotated[Referee, Depends(_admitted)]
Skip = Annotated[int, Query(ge=0)]
