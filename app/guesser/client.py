"""The referee's public API. Nothing above this knows HTTP."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from app.guesser import views
from app.guesser.errors import Refused, Stop
from app.guesser.retry_policy import Retry, RetryPolicy

View = TypeVar("View", bound=BaseModel)

TIMEOUT = httpx.Timeout(300, connect=10)  # a ruling may take several slow model calls
FIRST_CONTACT_SECONDS = 10
MAX_BODY_BYTES = 1024 * 1024
MAX_COST_USD = 10**6
LASTING = ("budget_exhausted", "oracle_changed")  # 503s that may go on for hours


@dataclass(frozen=True)
class Reply:
    """The Guesser's bytes, and what its provider reported about them."""

    body: bytes
    finish_reason: str | None = None
    tokens: int | None = None
    cost_usd: float | None = None


class Client:
    def __init__(self, url: str, http: httpx.AsyncClient, retry_policy: RetryPolicy) -> None:
        self.url = url
        self.key: str | None = None  # the agent's, once it is known
        self._http = http
        self._retry_policy = retry_policy
        self._reached = False

    def page(self, kind: str, item_id: str) -> str:
        return self.url + _path(kind, item_id)

    async def edition(self, edition_id: str) -> views.Edition:
        return await self._get(views.Edition, "editions", edition_id)

    async def boards(self) -> list[views.Board]:
        return (await self._get(views.Page[views.Board], "boards")).items

    async def board(self, board_id: str) -> views.Board:
        return await self._get(views.Board, "boards", board_id)

    async def check_admin(self, admin_key: str) -> None:
        await self._get(views.Page[views.Agent], "agents", key=admin_key, params={"limit": 1})

    async def register(self, name: str, model: str | None, admin_key: str | None) -> views.NewAgent:
        profile = {"name": name, "model": model}
        return await self._post(views.NewAgent, "agents", key=admin_key, json=profile)

    async def whose(self, key: str) -> views.Agent | None:
        """None if the referee doesn't know this key."""
        try:
            return await self._get(views.Agent, "agents", "me", key=key)
        except Refused as refusal:
            if refusal.code == "unauthorized":
                return None
            raise

    async def open_practice(
        self, edition: str, subject: str | None = None, number: int = 1
    ) -> views.Session:
        chosen = {"edition": edition, "subject": subject, "round": number}
        return await self._post(views.Session, "sessions", json=chosen)

    async def session(self, session_id: str) -> views.Session:
        return await self._get(views.Session, "sessions", session_id)

    async def act(self, session: views.Session, reply: Reply) -> views.Turn:
        reported = {
            "turn": session.next_turn,
            "finish_reason": reply.finish_reason,
            "tokens": reply.tokens,
            "cost_usd": reply.cost_usd and min(reply.cost_usd, MAX_COST_USD),
        }
        params = {name: value for name, value in reported.items() if value is not None}
        # A longer body would be refused for ever. Cut or whole, it is far over the reply limit.
        body = reply.body[:MAX_BODY_BYTES]
        path = ("sessions", session.id, "actions")
        return await self._post(views.Turn, *path, params=params, content=body)

    async def resign(self, session_id: str) -> views.Session:
        return await self._post(views.Session, "sessions", session_id, "resign")

    async def audit(self, session_id: str) -> views.Audit:
        return await self._get(views.Audit, "sessions", session_id, "audit")

    async def unfinished_run(self, board_id: str) -> views.Run | None:
        # The list is newest first, and no run starts while another is unfinished.
        page = await self._get(views.Page[views.Run], "runs", params={"board": board_id})
        return next((run for run in page.items if run.status == "active"), None)

    async def start_run(self, board_id: str) -> views.Run:
        return await self._post(views.Run, "runs", json={"board": board_id})

    async def start_hosted_run(self, board_id: str, agent_id: str, admin_key: str) -> views.Run:
        granted = {"board": board_id, "tier": "hosted"}
        return await self._post(views.Run, "agents", agent_id, "runs", key=admin_key, json=granted)

    async def deal(self, run_id: str, index: int) -> views.Session:
        return await self._post(views.Session, "runs", run_id, "sessions", params={"index": index})

    async def run(self, run_id: str) -> views.Run:
        return await self._get(views.Run, "runs", run_id)

    async def rows(self, board_id: str) -> list[views.Row]:
        return (await self._get(views.Leaderboard, "leaderboard", params={"board": board_id})).rows

    async def _get(self, view: type[View], *path: str, **options: Any) -> View:
        return self._read(view, await self._send("GET", path, **options))

    async def _post(self, view: type[View], *path: str, **options: Any) -> View:
        return self._read(view, await self._send("POST", path, **options))

    async def _send(
        self, method: str, path: tuple[str, ...], key: str | None = None, **options: Any
    ) -> httpx.Response:
        """Sends the same bytes until they get an answer that is not "later"."""
        url, key = self.url + _path("v1", *path), key or self.key
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        # Until the referee has answered once, silence more likely means a wrong URL.
        timeout = TIMEOUT if self._reached else FIRST_CONTACT_SECONDS
        retry = Retry(self._retry_policy)
        while True:
            try:
                response = await self._http.request(
                    method, url, headers=headers, timeout=timeout, **options
                )
            except httpx.HTTPError as error:
                # Only the kind of error: its text may quote a header.
                trouble = f"can't reach the referee at {self.url} ({type(error).__name__})"
                if not self._reached:
                    raise Stop(f"{trouble}: check --url, and that it is running") from error
                await retry.wait(trouble)
                continue
            problem = _problem(response)
            self._reached = self._reached or response.is_success or problem is not None
            code, detail = (problem.code, problem.detail) if problem else ("from a proxy", "")
            later = response.status_code in (408, 429) or response.is_server_error
            if not later or not self._reached or code in LASTING:
                return response
            trouble = f"the referee answered {response.status_code}, {code}"
            await retry.wait(trouble, _retry_after(response), detail)

    def _read(self, view: type[View], response: httpx.Response) -> View:
        if problem := _problem(response):
            raise Refused(problem.code, problem.detail)
        if response.has_redirect_location:  # not followed: keys go only where they were sent
            raise Stop(f"{self.url} redirects to {response.headers['location']}: correct --url")
        if response.is_success:
            with suppress(ValidationError):
                return view.model_validate_json(response.content)
        raise Stop(
            f"{self.url} doesn't answer like a q20 referee "
            f"({response.status_code} for {response.url.path}): check --url"
        )


@asynccontextmanager
async def connect(
    url: str, retry_policy: RetryPolicy, connections: int = 1
) -> AsyncIterator[Client]:
    limits = httpx.Limits(max_connections=connections, max_keepalive_connections=connections)
    try:
        http = httpx.AsyncClient(limits=limits)
    except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
        cure = "check HTTPS_PROXY, HTTP_PROXY, ALL_PROXY, NO_PROXY and SSL_CERT_FILE"
        raise Stop(f"can't set up a connection to the referee: {cure}") from error
    async with http:
        yield Client(url, http, retry_policy)


def _path(*parts: str) -> str:
    return "".join(f"/{quote(part, safe='')}" for part in parts)


def _problem(response: httpx.Response) -> views.Problem | None:
    if response.is_error:
        with suppress(ValidationError):
            return views.Problem.model_validate_json(response.content)
    return None


def _retry_after(response: httpx.Response) -> float | None:
    seconds = response.headers.get("retry-after", "")
    return float(seconds) if seconds.isdecimal() else None
