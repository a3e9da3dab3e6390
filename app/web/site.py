"""Adds the website to the application."""

from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from app.services.errors import NotFound
from app.services.referee import Referee
from app.web import audits, files, ranking
from app.web.routing import refused

FOR_PROGRAMS = ("v1", "mcp", "static")


def add_site(app: FastAPI, referee: Referee) -> None:
    app.state.referee = referee
    for router in (ranking.router, audits.router, files.router):
        app.include_router(router, include_in_schema=False)
    as_problem: Any = app.exception_handlers[HTTPException]

    @app.exception_handler(404)
    async def not_found(request: Request, error: HTTPException) -> Response:
        folder = request.scope["path"].lstrip("/").partition("/")[0]
        if request.method in ("GET", "HEAD") and folder not in FOR_PROGRAMS:
            return refused(request, NotFound("page"))
        problem: Response = await as_problem(request, error)
        return problem
