"""The messages of a model call, in the shapes of Chat Completions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from .outcome import Outcome
from .wire import Record


@dataclass(slots=True)
class FunctionCall(Record):
    name: str = ""
    arguments: str = ""
    """JSON text, which a model may have malformed."""


@dataclass(slots=True)
class ToolCall(Record):
    id: str
    function: FunctionCall = field(metadata={"read": FunctionCall.from_json})
    type: str = "function"
    extra_content: Any = None
    """A provider's own data, which it needs back unchanged."""


@dataclass(slots=True)
class ChatMessage(Record):
    role: str
    content: str = ""
    tool_calls: list[ToolCall] | None = field(default=None, metadata={"read": ToolCall.list_from_json})
    tool_call_id: str | None = None
    attachments: list[str] | None = None
    """The ids of files that the model is shown with a user's or a tool's message."""


AnyMessage: TypeAlias = ChatMessage | Mapping[str, Any]


@dataclass(slots=True)
class ModelReply(Record):
    message: ChatMessage = field(metadata={"read": ChatMessage.from_json})
    outcome: Outcome | None = field(default=None, metadata={"read": Outcome.from_json})
    """Ready to return. It is None when the model called one of the agent's own tools."""
