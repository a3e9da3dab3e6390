"""The referee's HTTP API."""

import os
import time
from contextlib import suppress
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from q20_client import views, wire
from q20_client.errors import Refused
from q20_client.retries import RetryPolicy
from q20_client.transport import BlockingTransport, Transport, blocking
from q20_client.urls import LOCAL_REFEREE, referee_url
from q20_common.replies import Reply, body_of

View = TypeVar("View", bound=BaseModel)
Item = TypeVar("Item")

PAGE_SIZE = 200
MAX_COST_USD = 10**6


class AsyncClient:
    """`url` defaults to Q20_URL, and `key` to Q20_AGENT_KEY. Any number of tasks may share one."""

    _Transport = Transport

    def __init__(
        self, url: str | None = None, key: str | None = None, retries: RetryPolicy | None = None
    ) -> None:
        self.url = referee_url(url or os.environ.get("Q20_URL") or LOCAL_REFEREE)
        self.key = (os.environ.get("Q20_AGENT_KEY", "") if key is None else key).strip()
        self.retries = retries or RetryPolicy()
        self._transport = self._Transport(self.url)

    async def register(
        self, name: str, model: str | None = None, url: str | None = None
    ) -> views.NewAgent:
        """Makes an agent, and plays as it from now on. Its `api_key` is given only this once."""
        profile = {"name": name, "model": model, "url": url}
        agent = await self._post(views.NewAgent, "agents", body=profile)
        self.key = agent.api_key
        return agent

    async def me(self) -> views.Agent:
        return await self._get(views.Agent, "agents", "me")

    async def edition(self, edition_id: str) -> views.Edition:
        return await self._get(views.Edition, "editions", edition_id)

    async def pools(self) -> list[views.Pool]:
        return await self._list(views.Page[views.Pool], "/v1/pools")

    async def subjects(
        self, pool: str | None = None, split: str | None = None, category: str | None = None
    ) -> list[views.Subject]:
        choice = {"pool": pool, "split": split, "category": category}
        return await self._list(views.Page[views.Subject], "/v1/subjects", **choice)

    async def open_session(
        self,
        *,
        edition: str | None = None,
        subject: str | None = None,
        pool: str | None = None,
        split: str | None = None,
        category: str | None = None,
        seed: int | None = None,
        spelling: bool | None = None,
        round: int | None = None,
    ) -> views.Session:
        """A practice round. What is not given is the referee's choice."""
        deal = {
            "subject": subject,
            "pool": pool,
            "split": split,
            "category": category,
            "seed": seed,
        }
        rules = {"edition": edition, "spelling": spelling, "round": round}
        given = {name: value for name, value in (deal | rules).items() if value is not None}
        return await self._post(views.Session, "sessions", body=given)

    async def session(self, session_id: str) -> views.Session:
        return await self._get(views.Session, "sessions", session_id)

    async def act(
        self,
        session: views.Session,
        reply: Reply,
        finish_reason: str | None = None,
        tokens: int | None = None,
        cost_usd: float | None = None,
    ) -> views.Turn:
        """Plays the model's reply, as it was written, as the session's next turn.

        The same call again gives the same turn, and never plays a second. For the next one, use
        `session.after(reply, turn)`.
        """
        return await self._post(
            views.Turn,
            *("sessions", session.id, "actions"),
            body=body_of(reply),
            turn=session.next_turn,
            finish_reason=finish_reason,
            tokens=tokens,
            cost_usd=cost_usd and min(cost_usd, MAX_COST_USD),
        )

    async def resign(self, session_id: str) -> views.Session:
        return await self._post(views.Session, "sessions", session_id, "resign")

    async def audit(self, session_id: str) -> views.Audit:
        return await self._get(views.Audit, "sessions", session_id, "audit")

    async def dispute(self, session_id: str, turn: int, reason: str) -> views.Dispute:
        """Any revealed turn; or, as an appeal, one of the agent's own that is still hidden."""
        raised = {"session": session_id, "turn": turn, "reason": reason}
        return await self._post(views.Dispute, "disputes", body=raised)

    async def read_dispute(self, dispute_id: str) -> views.Dispute:
        return await self._get(views.Dispute, "disputes", dispute_id)

    async def boards(self) -> list[views.Board]:
        return await self._list(views.Page[views.Board], "/v1/boards")

    async def board(self, board_id: str) -> views.Board:
        return await self._get(views.Board, "boards", board_id)

    async def leaderboard(self, board_id: str) -> list[views.Row]:
        return (await self._get(views.Leaderboard, "leaderboard", board=board_id)).rows

    async def start_run(self, board_id: str) -> views.Run:
        """A new run; or the agent's unfinished one on that board, since it may have only one."""
        try:
            return await self._post(views.Run, "runs", body={"board": board_id})
        except Refused as refusal:
            if refusal.code == "run_unfinished" and (run := await self.unfinished_run(board_id)):
                return run
            raise

    async def unfinished_run(self, board_id: str) -> views.Run | None:
        # It can only be the newest: no run starts while another is unfinished.
        page = await self._get(views.Page[views.Run], "runs", board=board_id, limit=1)
        return next((run for run in page.items if run.status == "active"), None)

    async def run(self, run_id: str) -> views.Run:
        return await self._get(views.Run, "runs", run_id)

    async def deal(self, run_id: str, index: int) -> views.Session:
        """One of a run's rounds, from 1. An index always gives the same session."""
        return await self._post(views.Session, "runs", run_id, "sessions", index=index)

    async def resign_run(self, run_id: str) -> views.Run:
        return await self._post(views.Run, "runs", run_id, "resign")

    async def report(self, run_id: str) -> views.Report:
        return await self._get(views.Report, "runs", run_id, "report")

    async def request(
        self, /, method: str, path: str, body: Any = None, *, resend: bool = True, **query: Any
    ) -> httpx.Response:
        """Any route, such as `/v1/editions`. `body` is bytes, or a value to send as JSON.

        With `resend=False`, one attempt is made: for what must not be done twice.
        """
        request = wire.new_request(method, self.url, path, self.key, body, query)

        async def attempt() -> httpx.Response:
            try:
                response = await self._transport.send(request)
            except httpx.HTTPError as error:
                raise wire.unreachable(error, self.url) from error
            if not response.is_success:
                raise wire.error_for(response, self.url)
            self.retries.renew()
            return response

        return await (self.retries.run(attempt, self._sleep) if resend else attempt())

    async def items(self, /, path: str, **query: Any) -> list[dict[str, Any]]:
        """Every item of any list, such as `/v1/disputes`, page after page."""
        return await self._list(views.Page[dict[str, Any]], path, **query)

    async def close(self) -> None:
        await self._transport.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _sleep(self, seconds: float) -> None:
        await self.retries.sleep(seconds)

    async def _get(self, view: type[View], *path: str, **query: Any) -> View:
        return self._read(view, await self.request("GET", _path(path), **query))

    async def _post(self, view: type[View], *path: str, **options: Any) -> View:
        return self._read(view, await self.request("POST", _path(path), **options))

    async def _list(self, view: type[views.Page[Item]], path: str, **query: Any) -> list[Item]:
        items, cursor = [], None
        while True:
            response = await self.request("GET", path, limit=PAGE_SIZE, cursor=cursor, **query)
            page = self._read(view, response)
            items += page.items
            if not (cursor := page.next):
                return items

    def _read(self, view: type[View], response: httpx.Response) -> View:
        with suppress(ValidationError):  # not chained: it may quote a key
            return view.model_validate_json(response.content)
        raise wire.not_a_referee(response, self.url)


class _BlockingClient(AsyncClient):
    _Transport = BlockingTransport

    async def _sleep(self, seconds: float) -> None:
        time.sleep(seconds)  # noqa: ASYNC251 (blocking is this class's job)


class Client:
    """`AsyncClient`, for code that has no event loop."""

    def __init__(
        self, url: str | None = None, key: str | None = None, retries: RetryPolicy | None = None
    ) -> None:
        self._twin = _BlockingClient(url, key, retries)
        self.url = self._twin.url

    @property
    def key(self) -> str:
        return self._twin.key

    @key.setter
    def key(self, key: str) -> None:
        self._twin.key = key

    register = blocking(AsyncClient.register)
    me = blocking(AsyncClient.me)
    edition = blocking(AsyncClient.edition)
    pools = blocking(AsyncClient.pools)
    subjects = blocking(AsyncClient.subjects)
    open_session = blocking(AsyncClient.open_session)
    session = blocking(AsyncClient.session)
    act = blocking(AsyncClient.act)
    resign = blocking(AsyncClient.resign)
    audit = blocking(AsyncClient.audit)
    dispute = blocking(AsyncClient.dispute)
    read_dispute = blocking(AsyncClient.read_dispute)
    boards = blocking(AsyncClient.boards)
    board = blocking(AsyncClient.board)
    leaderboard = blocking(AsyncClient.leaderboard)
    start_run = blocking(AsyncClient.start_run)
    unfinished_run = blocking(AsyncClient.unfinished_run)
    run = blocking(AsyncClient.run)
    deal = blocking(AsyncClient.deal)
    resign_run = blocking(AsyncClient.resign_run)
    report = blocking(AsyncClient.report)
    request = blocking(AsyncClient.request)
    items = blocking(AsyncClient.items)
    close = blocking(AsyncClient.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _path(parts: tuple[str, ...]) -> str:
    return "/v1" + "".join(f"/{quote(part, safe='')}" for part in parts)
