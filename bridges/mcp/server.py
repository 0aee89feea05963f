"""The server, on the official SDK. It keeps no connection, so it outlives the supervisor."""

import os
from collections.abc import Callable
from typing import Any, BinaryIO, TextIO

import mcp_types as types
import msgspec
import trio
from mcp.server.apps import EXTENSION_ID, client_supports_apps
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from ...protocol.bridge import Bridge
from ...protocol.errors import HardwonError
from ..hosts import HOSTS
from ..panel import Opener
from . import app
from .answers import answer
from .pages import Supervisor
from .stdio import open_streams
from .tools import INSTRUCTIONS, ConversationArguments, Tool, schema_of, tools_of

Context = ServerRequestContext[Any]


def _conversation(meta: dict[str, Any], host: str) -> tuple[str, str]:
    """(host, conversation), by the host's own id. One host may run in another's shell."""
    bridges: list[Bridge] = [HOSTS[host]] if host else list(HOSTS.values())
    for bridge in bridges:
        if session := bridge.session_of_call(meta, os.environ):
            return bridge.name, f"{bridge.name}:{session}"
    return host, ""


def _annotations(tool: Tool) -> types.ToolAnnotations:
    if tool.writes:
        return types.ToolAnnotations(
            read_only_hint=False, destructive_hint=False, open_world_hint=False
        )
    return types.ToolAnnotations(read_only_hint=True, open_world_hint=False)


async def serve(
    supervisor_for: Callable[[str], Supervisor],
    opener: Opener,
    host: str,
    role: str,
    input_: BinaryIO,
    output: TextIO,
) -> None:
    """`supervisor_for` is given the conversation of a call, or "" if that is unknown."""
    offered = tools_of(role)

    async def list_tools(context: Context, _: object) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=name,
                description=tool.description,
                input_schema=schema_of(tool.arguments),
                annotations=_annotations(tool),
            )
            for name, tool in offered.items()
        ]
        if client_supports_apps(context):
            tools += app.TOOLS
        return types.ListToolsResult(tools=tools)

    async def list_resources(_: Context, __: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=[])  # The app's is found through its tool.

    async def read_resource(
        _: Context, wanted: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        return app.read(wanted.uri)

    async def call_tool(
        context: Context, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        caller, conversation = _conversation(dict(context.meta or {}), host)
        given = {name: value for name, value in (call.arguments or {}).items() if value is not None}
        try:
            if call.name in app.NAMES and client_supports_apps(context):
                asked = msgspec.convert(given, ConversationArguments)
                conversation = asked.handle or conversation
                return await trio.to_thread.run_sync(
                    app.answer, call.name, supervisor_for(conversation), opener
                )
            if call.name not in offered:
                raise HardwonError(f"There is no such tool. There are: {', '.join(offered)}.")
            arguments = msgspec.convert(given, offered[call.name].arguments, strict=False)
            conversation = getattr(arguments, "handle", "") or conversation
            text = await trio.to_thread.run_sync(
                answer, call.name, arguments, supervisor_for(conversation), caller
            )
        except (HardwonError, OSError, UnicodeError, msgspec.ValidationError) as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        return types.CallToolResult(content=[types.TextContent(text=text)])

    server: Server[Any] = Server(
        "hardwon",
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_read_resource=read_resource,
    )
    options = server.create_initialization_options(extensions={EXTENSION_ID: {}})
    async with open_streams(input_, output) as (incoming, outgoing):
        await server.run(incoming, outgoing, options)
