"""The stdio server, and how replies and refusals become tool results."""

import functools
import inspect
import json
from collections.abc import Callable
from typing import Any

import msgspec
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import ValidationError

from swarm_es.domain.documents import listing
from swarm_es.domain.errors import InvalidInput, SwarmError
from swarm_es.mcp.advice import with_calls
from swarm_es.mcp.bounds import bounded
from swarm_es.mcp.tools import NAMES, Tools
from swarm_es.session import Session

_INSTRUCTIONS = (
    "Call audit to find the defects in code, or init to search for one best answer. Then call next in a loop, and "
    "do what its `action` says. Give each worker its prompt, and submit what it answers. Every ant costs money: "
    "start only those that you are handed. If one dies, call update to go on without it, or lifecycle "
    "with resume and its id in `respawn` to pay for it again. A result with status needs_choice is the user's "
    "to decide; pass its `confirm` token only after they have said yes."
)
_READ_ONLY = ("prompt", "status", "findings")


class _Server(MCPServer):
    """The library drops an argument that it does not know, and so would do something other than what was meant."""

    async def call_tool(self, name: str, arguments: dict[str, Any], *rest: Any, **more: Any) -> Any:
        known = {tool.name: tool.input_schema["properties"] for tool in await self.list_tools()}
        try:
            if name in known and (unknown := arguments.keys() - known[name].keys()):
                raise ToolError(
                    f"{name} has no argument {listing(sorted(unknown))}. It takes {listing(known[name], 99)}"
                )
            return await super().call_tool(name, arguments, *rest, **more)
        except ToolError as error:
            if error.__cause__ and not isinstance(error.__cause__, ValidationError):
                raise
            way_out = f"Call {name if name in known else 'one of ' + listing(known, 99)} again, corrected."
            return _to_result(
                InvalidInput("invalid_usage", f"{error}. Nothing was done.", way_out).to_json(name)
            )


def serve(session: Session | None, actor: str | None) -> None:
    server = _Server("swarm-es", instructions=_INSTRUCTIONS, log_level="WARNING")
    tools = Tools(session, actor)
    for name in NAMES:
        hints = ToolAnnotations(read_only_hint=name in _READ_ONLY, destructive_hint=name == "lifecycle")
        method = getattr(tools, name)
        server.add_tool(
            _as_tool(method),
            name,
            description=inspect.getdoc(method),
            annotations=hints,
            structured_output=False,
        )
    server.run("stdio")


def _as_tool(method: Callable[..., Any]) -> Callable[..., CallToolResult]:
    @functools.wraps(method)
    def tool(**arguments: Any) -> CallToolResult:
        try:
            reply = msgspec.to_builtins(method(**arguments))
        except SwarmError as error:
            reply = error.to_json(arguments.get("action") or method.__name__)
        return _to_result(reply)

    return tool


def _to_result(reply: dict[str, Any]) -> CallToolResult:
    reply = bounded(with_calls(reply))
    text = TextContent(type="text", text=json.dumps(reply, ensure_ascii=False))
    return CallToolResult(content=[text], structured_content=reply, is_error=reply["status"] == "error")
