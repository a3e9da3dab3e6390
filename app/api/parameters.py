"""What routes take from a request: the referee, the caller, a page, a body."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic_core import from_json
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection

from app.api.problems import RESPONSES
from app.services.admission import Caller
from app.services.limits import Activity
from app.services.paging import Window
from app.services.referee import Referee
from app.store.tables import Agent


class _JsonRequest(Request):
    async def json(self) -> Any:
        """Fails in validation, not here, so that the key and the rate are checked first."""
        try:
            return from_json(await self.body(), allow_inf_nan=False)
        except ValueError as error:
            self.scope["json_error"] = str(error)
            return "not JSON"


class _Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def as_json(request: Request) -> Response:
            # A plain `curl -d` calls its JSON a form.
            MutableHeaders(scope=request.scope)["content-type"] = "application/json"
            return await handler(_JsonRequest(request.scope, request.receive))

        return as_json if self.body_field else handler


def new_router(tag: str, *dependencies: Any) -> APIRouter:
    return APIRouter(
        tags=[tag],
        dependencies=dependencies,
        route_class=_Route,
        responses=RESPONSES,
        generate_unique_id_function=lambda route: route.name,  # generated clients' method names
    )


class _Key(HTTPBearer):
    """Counts the attempt against a rate limit, then gives what `require` makes of the caller."""

    def __init__(self, activity: Activity, require: Callable[[Caller], object]) -> None:
        description = "An agent's key, from POST /v1/agents; or the operator's."
        super().__init__(scheme_name="key", description=description)
        self._activity = activity
        self._require = require

    async def __call__(self, request: HTTPConnection) -> Any:
        admit = request.app.state.referee.admission.admit
        authorization = request.headers.get("authorization")
        address = request.client.host if request.client else ""
        return self._require(await admit(authorization, address, self._activity))


def anyone_doing(activity: Activity) -> Any:
    return Depends(_Key(activity, lambda caller: caller))


def agent_doing(activity: Activity) -> Any:
    return Depends(_Key(activity, lambda caller: caller.agent))


async def _referee(request: Request) -> Referee:
    referee: Referee = request.app.state.referee
    return referee


TheReferee = Annotated[Referee, Depends(_referee)]
PageWindow = Annotated[Window, Depends()]
Reader = Annotated[Caller, anyone_doing("reads")]
PlayingAgent = Annotated[Agent, agent_doing("turns")]
ReadingAgent = Annotated[Agent, agent_doing("reads")]
ADMIN_ONLY = Depends(_Key("reads", Caller.require_admin))
