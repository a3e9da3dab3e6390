"""What needs no database: static files, the API's reference, and the notes for robots."""

from importlib.resources import files

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles

from app.web.rendering import HEADERS, origin, render
from app.web.routing import new_router

# Queries are sortings, searches and highlights of pages that have an address without them.
ROBOTS = "User-agent: *\nDisallow: /*?\nDisallow: /sessions/*/snapshots/\nDisallow: /v1/*/export\n"

router = new_router()
_static = StaticFiles(packages=[("app.web", "static"), ("fastapi_offline", "static")])  # Swagger UI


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
    return PlainTextResponse(text.replace("$url", origin(request)))


@router.get("/robots.txt")
async def robots_txt() -> Response:
    return PlainTextResponse(ROBOTS)
