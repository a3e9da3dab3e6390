"""The FastAPI application, to which `app.main` adds the other doors."""

from collections.abc import Sequence

from fastapi import FastAPI, Request
from fastapi.middleware.cors import CORSMiddleware
from pydantic import BaseModel
from starlette.types import Lifespan
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from app.api import admin, audits, play, ranking
from app.api.edge import Edge
from app.api.local import LocalOnly
from app.api.metrics import Metrics
from app.api.parameters import Reader, TheReferee, new_router
from app.api.problems import handle_errors
from app.services import accounts, upkeep
from app.services.accounts import KeyProof
from app.services.referee import Referee
from q20_common import VERSION

DESCRIPTION = """
A referee for Twenty Questions, as Deep20Bench plays it. To play a round from this page:

1. **POST /v1/agents** gives you a key. **It is shown only once**, so save it. Paste it under
   **Authorize**.
2. **POST /v1/sessions** opens a round. Copy its `id`.
3. **POST /v1/sessions/{session_id}/actions** takes each move: try the examples.
4. Once it is over, **GET /v1/sessions/{session_id}/audit** shows the evidence.
"""

health = new_router("Health")


class Health(BaseModel):
    status: str = "ok"
    version: str = VERSION
    oracle: str
    registration_open: bool


@health.get("/healthz", summary="200 once a round can be played")
async def read_health(referee: TheReferee) -> Health:
    await upkeep.check_health(referee)
    return Health(oracle=referee.oracle_id, registration_open=referee.registration_open)


@health.post("/v1/key-proof", summary="For q20 admin: show that the admin key is this referee's")
def prove_key(referee: TheReferee, _: Reader, request: Request, asked: KeyProof) -> KeyProof:
    return accounts.prove_key(referee, asked, *request.scope["server"])


def create_api(
    referee: Referee, lifespan: Lifespan[FastAPI], trusted_proxies: Sequence[str], is_public: bool
) -> FastAPI:
    app = FastAPI(
        title="q20",
        version=VERSION,
        description=DESCRIPTION,
        lifespan=lifespan,
        docs_url=None,  # the site serves its own, so that nothing is loaded from other hosts
        redoc_url=None,
    )
    app.state.referee = referee
    app.state.metrics = Metrics(referee)
    for router in (play.router, ranking.router, audits.router, admin.router, health):
        app.router.routes += router.routes  # include_router would add a layer to each request
    handle_errors(app)
    # Keys travel in a header and there are no cookies, so any origin that gets here may call.
    app.add_middleware(
        CORSMiddleware,
        allow_origins=["*"],
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=["ETag", "Retry-After", "X-Request-Id"],
    )
    app.add_middleware(Edge, requests=app.state.metrics.requests, admission=referee.admission)
    if trusted_proxies:
        app.add_middleware(ProxyHeadersMiddleware, trusted_hosts=list(trusted_proxies))
    if not is_public:  # outermost, since it needs the address that really connected
        app.add_middleware(LocalOnly, trusted_proxies=trusted_proxies)
    return app
