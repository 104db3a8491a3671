"""Offering one of the operator's tools to the model."""

import json
import re
from collections.abc import Callable
from typing import Any

from .errors import HostError
from .replies import ToolResult
from .tool import FunctionTool, ToolError
from .turn import Turn
from .wire import resolved


def mcp_tool(
    name: str,
    *,
    name_override: str | None = None,
    description_override: str = "",
    on_result: Callable[[Turn, ToolResult], Any] | None = None,
) -> FunctionTool:
    """Let the model call the operator's tool "server/tool", with the description and the schema of its server.

    The model knows it by the part after the slash. `on_result` runs after each call that succeeds, for
    example to share a fact. Unless it returns None, what it returns takes the place of the result.
    """
    server, _, tool = name.partition("/")
    if not server or not tool:
        raise ValueError(f'{name!r:.80} names no tool of the operator\'s; write "server/tool"')

    async def invoke(turn: Turn, text: str) -> Any:
        try:
            result = await turn.call_tool(name, _arguments(text))
        except HostError as error:
            raise ToolError(error) from None
        other = await resolved(on_result(turn, result)) if on_result and not result.is_error else None
        return result if other is None else other

    known_as = name_override or re.sub(r"[^A-Za-z0-9_-]", "_", tool)[:64]
    return FunctionTool(known_as, description_override, {}, invoke, describes=name)


def _arguments(text: str) -> dict[str, Any] | None:
    try:
        arguments = json.loads(text.strip() or "null")
    except ValueError as error:
        raise ToolError(f"read the arguments: {error}") from None
    if arguments is not None and not isinstance(arguments, dict):
        raise ToolError("read the arguments: they must be a JSON object")
    return arguments
