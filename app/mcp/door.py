"""The `/mcp` route. The SDK takes a second to import, so that waits for the first caller."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module

from fastapi import FastAPI
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from app.services.referee import Referee


class McpDoor:
    def __init__(self, referee: Referee) -> None:
        self._referee = referee
        self._wanted = asyncio.Event()
        # With no MCP sessions there is no stream to GET and nothing to DELETE.
        self._route = Route("/mcp", self, methods=["POST"], name="mcp", include_in_schema=False)

    def add_to(self, app: FastAPI) -> None:
        app.router.routes.append(self._route)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._ready: asyncio.Future[ASGIApp] = asyncio.Future()
        keeper = asyncio.create_task(self._keep_server())
        try:
            yield
        finally:
            keeper.cancel()
            await asyncio.wait([keeper])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["route"] = self._route  # for logs and metrics; only FastAPI's own routes set it
        self._wanted.set()
        handle = await asyncio.shield(self._ready)
        await handle(scope, receive, send)

    async def _keep_server(self) -> None:
        """A task of its own, because the SDK must be started and stopped in the same one."""
        await self._wanted.wait()
        try:
            server = await asyncio.to_thread(import_module, "app.mcp.server")
            manager = server.session_manager(self._referee)
        except Exception as error:
            self._ready.set_exception(error)  # so that callers get a logged 500, and don't hang
            return
        async with manager.run():
            self._ready.set_result(manager.handle_request)
            await asyncio.Future()
