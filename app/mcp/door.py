"""The `/mcp` route. The SDK takes a second to import, so that waits for the first caller."""

import asyncio
from importlib import import_module

from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from app.services.referee import Referee


class McpDoor:
    def __init__(self, referee: Referee) -> None:
        self._referee = referee
        # With no MCP sessions there is no stream to GET and nothing to DELETE.
        self.route = Route("/mcp", self, methods=["POST"], name="mcp", include_in_schema=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["route"] = self.route  # for logs and metrics; only FastAPI's own routes set it
        server = await asyncio.to_thread(import_module, "app.mcp.server")
        manager = server.session_manager(self._referee)  # stateless, so it needn't outlive this
        async with manager.run():
            await manager.handle_request(scope, receive, send)
