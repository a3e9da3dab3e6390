"""Every error as RFC 9457 problem JSON, with a stable `code`."""

from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from app.services.errors import Invalid, Refusal, field_error, refusal_for
from app.services.records import storable
from app.store.database import StoreError

MEDIA_TYPE = "application/problem+json"
MAX_CAUSES = 5


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="Stable: programs may rely on it.", examples=["turn_conflict"])
    detail: str = Field(description="The cause, for people.")


RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"description": text, "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
    for status, text in {
        "4XX": "Refused, at no cost. After a 429, wait for `Retry-After` and send it again.",
        "503": "A service is down. Wait for `Retry-After` and send it again.",
    }.items()
}


def problem(refusal: Refusal) -> Response:
    title = HTTPStatus(refusal.status).phrase
    detail = storable(refusal.detail)
    body = Problem(title=title, status=refusal.status, code=refusal.code, detail=detail)
    response = Response(body.model_dump_json(), refusal.status, media_type=MEDIA_TYPE)
    if refusal.retry_after:
        response.headers["Retry-After"] = str(refusal.retry_after)
    if refusal.status == HTTPStatus.UNAUTHORIZED:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(Refusal)
    @app.exception_handler(StoreError)
    async def refused(_: Request, error: Exception) -> Response:
        return problem(refusal_for(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        if unreadable := request.scope.get("json_error"):
            return problem(Invalid(f"The body is not JSON: {unreadable}."))
        return problem(Invalid("; ".join(map(_cause, error.errors()[:MAX_CAUSES]))))

    @app.exception_handler(HTTPException)
    async def unrouted(_: Request, error: HTTPException) -> Response:
        code = HTTPStatus(error.status_code).name.lower()
        refusal = Refusal(code, f"{error.detail}. /docs lists the routes.")
        refusal.status = error.status_code
        response = problem(refusal)
        response.headers.update(error.headers or {})
        return response


def _cause(error: dict[str, Any]) -> str:
    path = error["loc"][1:]
    if path:
        return field_error(path, error["msg"])
    whole: str = error["msg"].removeprefix("Value error, ")
    return whole if error["type"] == "value_error" else "the body must be a JSON object"
