"""The tools, on the SDK's low-level server: a call is admitted before its arguments are read."""

import json
from importlib.resources import files
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import ValidationError
from starlette.requests import Request

from app.mcp.tools import TOOLS, Tool
from app.mcp.views import Json, present
from app.services.errors import Invalid, field_error, refusal_for
from app.services.referee import Referee
from q20_common import VERSION

Context = ServerRequestContext[Any, Request]

VERSION = VERSION
INSTRUCTIONS = files(__package__).joinpath("instructions.txt").read_text("utf-8")
LISTED = [
    types.Tool(
        name=name,
        description=" ".join((tool.run.__doc__ or "").split()),
        input_schema=tool.arguments.model_json_schema(),
        annotations=types.ToolAnnotations(read_only_hint=tool.read_only, open_world_hint=False),
    )
    for name, tool in TOOLS.items()
]


def session_manager(referee: Referee) -> StreamableHTTPSessionManager:
    async def list_tools(_: Context, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=LISTED)

    async def call_tool(
        context: Context, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if call.name not in TOOLS:
            raise MCPError(types.INVALID_PARAMS, f"The tools are {', '.join(TOOLS)}.")
        assert context.request
        try:
            return _result(await _use(TOOLS[call.name], referee, context.request, call.arguments))
        except Exception as error:
            refusal = refusal_for(error)
            why = {"code": refusal.code, "detail": refusal.detail}
            return _result(present(why | {"retry_after": refusal.retry_after}), is_error=True)

    server = Server(
        "q20",
        version=VERSION,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    # `LocalOnly` has checked the host and the origin, as it does for every door.
    anywhere = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    return StreamableHTTPSessionManager(
        server, stateless=True, json_response=True, security_settings=anywhere
    )


async def _use(tool: Tool, referee: Referee, request: Request, given: Json | None) -> Json:
    authorization = request.headers.get("authorization")
    address = request.client.host if request.client else ""
    caller = await referee.admission.admit(authorization, address, tool.activity)
    try:
        arguments = tool.arguments.model_validate(given or {})
    except ValidationError as error:
        first = error.errors()[0]
        raise Invalid(field_error(first["loc"] or ["arguments"], first["msg"])) from None
    return await tool.run(referee, caller, arguments)


def _result(value: Json, is_error: bool = False) -> types.CallToolResult:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return types.CallToolResult(
        content=[types.TextContent(text=text)], structured_content=value, is_error=is_error
    )
