"""A tool of the agent's own."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .turn import Turn


class ToolError(Exception):
    """Raise it in a tool to tell the model what went wrong, with no traceback in the log."""


@dataclass
class FunctionTool:
    """A function that the model may call. `function_tool` makes one from type hints.

    `on_invoke_tool` gets the turn and the arguments as JSON text, which the model may have malformed.
    `describes` names an operator's tool, whose server supplies a description or a schema that is empty here.
    """

    name: str
    description: str
    params_json_schema: dict[str, Any]
    on_invoke_tool: Callable[["Turn", str], Any]
    describes: str = ""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", self.name):
            raise ValueError(f"{self.name!r:.80} cannot name a tool; use up to 64 ASCII letters, digits, _ and -")
        if is_host_tool(self.name):
            raise ValueError(f"{self.name!r} is a name that the host keeps for its own tools; choose another")

    def spec(self) -> dict[str, Any]:
        function = {"name": self.name, "description": self.description, "parameters": self.params_json_schema}
        if not self.describes:
            return {"type": "function", "function": function}
        given = {key: value for key, value in function.items() if value}
        return {"type": "function", "function": given, "describes": self.describes}


def is_host_tool(name: str) -> bool:
    return name.startswith("transfer_to_") or name in ("finish", "return_result")


def by_name(tools: Iterable[FunctionTool]) -> dict[str, FunctionTool]:
    named: dict[str, FunctionTool] = {}
    for tool in tools:
        if not isinstance(tool, FunctionTool):
            raise TypeError(f"{getattr(tool, '__name__', tool)!r:.80} is not a tool; put @function_tool above it")
        if tool.name in named:
            raise ValueError(f"two tools are named {tool.name!r}; give one a name_override")
        named[tool.name] = tool
    return named
