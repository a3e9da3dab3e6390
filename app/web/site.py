"""The website as a whole: its pages, and what needs no database."""

from importlib.resources import files
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from app.services.errors import NotFound
from app.web import audits, practice, ranking
from app.web.rendering import HEADERS, origin, render
from app.web.routing import new_router, refused

FOR_PROGRAMS = ("v1", "mcp", "static")
# Queries are sortings, searches and highlights of pages that have an address without them.
ROBOTS = "User-agent: *\nDisallow: /*?\nDisallow: /sessions/*/snapshots/\nDisallow: /v1/*/export\n"

router = new_router()
_static = StaticFiles(packages=[("app.web", "static"), ("fastapi_offline", "static")])  # Swagger UI


def add_site(app: FastAPI, repository_url: str | None) -> None:
    app.state.repository_url = repository_url
    for each in (ranking.router, practice.router, audits.router, router):
        app.include_router(each, include_in_schema=False)
    as_problem: Any = app.exception_handlers[HTTPException]

    @app.exception_handler(404)
    async def not_found(request: Request, error: HTTPException) -> Response:
        folder = request.scope["path"].lstrip("/").partition("/")[0]
        if request.method in ("GET", "HEAD") and folder not in FOR_PROGRAMS:
            return refused(request, NotFound("page"))
        problem: Response = await as_problem(request, error)
        return problem


@router.get("/static/{name}")
async def static_file(request: Request, name: str) -> Response:
    response = await _static.get_response(name, request.scope)
    response.headers.update(HEADERS)
    return response


@router.get("/favicon.ico")
async def favicon(request: Request) -> Response:
    return await static_file(request, "icon.svg")


@router.get("/docs")
async def docs_page(request: Request) -> Response:
    return render(request, "docs.html")


@router.get("/llms.txt")
def llms_txt(request: Request) -> Response:
    text = files("app").joinpath("guesser/llms.txt").read_text("utf-8")
    text = text.replace("$url", origin(request))
    if repository := request.app.state.repository_url:
        text += f"- [Source code]({repository}), with a Python client in the folder `client`.\n"
    return PlainTextResponse(text)


@router.get("/robots.txt")
async def robots_txt() -> Response:
    return PlainTextResponse(ROBOTS)
