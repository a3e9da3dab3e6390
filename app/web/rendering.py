"""Templates, and the headers that every page carries."""

from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from app.web import filters, plots, wording

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",  # a round may be revealed or withheld at any time
}

_templates = Environment(
    loader=PackageLoader("app.web"),
    autoescape=True,
    finalize=filters.visible,
    undefined=StrictUndefined,
    trim_blocks=True,
    auto_reload=False,
)
_templates.filters.update(filters.FILTERS)
_templates.tests.update(filters.TESTS)
_templates.globals.update(words=wording, plots=plots)


def render(request: Request, template: str, /, **views: object) -> Response:
    def here(**changes: object) -> str:
        """This page's address, with some parameters changed or, if None, dropped."""
        query = {
            name: value for name, value in {**request.query_params, **changes}.items() if value
        }
        return f"?{urlencode(query)}"

    page = _templates.get_template(template)
    html = page.render(
        views,
        origin=origin(request),
        path=request.scope["path"],
        here=here,
        repository=request.app.state.repository_url,
    )
    return HTMLResponse(html, headers=HEADERS)


def origin(request: Request) -> str:
    return str(request.base_url).rstrip("/")
