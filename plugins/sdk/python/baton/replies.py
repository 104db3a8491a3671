"""The requests and replies of the capabilities, apart from the model's."""

import json
from binascii import a2b_base64
from dataclasses import dataclass, field
from typing import Any

from .attachment import Attachment
from .envelope import Envelope, Problem
from .typed import T, read, read_text
from .wire import Record


@dataclass(slots=True)
class Match(Record):
    """Where a text falls in the agent's own declaration."""

    verdict: str
    """Either "mine" with a `topic`, "transfer" with a role in `to`, or "unsure"."""
    topic: str = ""
    to: str = ""
    confidence: float = 0


@dataclass(slots=True, kw_only=True)
class _Body(Record):
    headers: dict[str, str] = field(default_factory=dict)
    body: str = ""
    body_base64: str = ""
    """Takes the place of a body that is not UTF-8."""

    @property
    def content(self) -> bytes:
        return a2b_base64(self.body_base64) if self.body_base64 else self.body.encode()

    @property
    def text(self) -> str:
        return self.content.decode(errors="replace") if self.body_base64 else self.body

    def json(self) -> Any:
        return json.loads(self.text)

    def read(self, type_: type[T]) -> T:
        """Read a JSON body as a type."""
        return read_text(type_, self.content, "the body")


@dataclass(slots=True)
class HttpRequest(_Body):
    url: str = ""
    method: str = "GET"


@dataclass(slots=True)
class HttpResponse(_Body):
    """The names of its headers are in lower case."""

    status: int = 200

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300


@dataclass(slots=True)
class ToolRequest(Record):
    """A call of one of the operator's tools, which is named "server/tool"."""

    name: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class ToolResult(Record):
    """What an operator's tool answered. When a tool returns one, the model gets its content and its files."""

    content: str = ""
    structured: Any = None
    is_error: bool = False
    """The tool ran, and reported a failure of its own."""
    attached: int = 0
    """How many files the result has, whether or not the plugin may read them."""
    attachments: list[Attachment] = field(default_factory=list, metadata={"read": Attachment.list_from_json})

    def read(self, type_: type[T]) -> T:
        """Read the structured result as a type."""
        return read(type_, self.structured, "the tool's result")


@dataclass(slots=True)
class Task(Record):
    """Work for a role in `Needs.delegate`. Its envelope needs a `return_format`."""

    to: str
    envelope: Envelope = field(metadata={"read": Envelope.from_json})


@dataclass(slots=True)
class TaskError(Record):
    code: str = ""
    message: str = ""
    problems: list[Problem] = field(default_factory=list, metadata={"read": Problem.list_from_json})


@dataclass(slots=True)
class TaskResult(Record):
    """A delegate's answer, or the `error` that took its place."""

    status: str = ""
    """Either "done", "blocked" or "needs_decision". It is empty with an error."""
    value: Any = None
    changed: list[str] = field(default_factory=list)
    unverified: list[str] = field(default_factory=list)
    error: TaskError | None = field(default=None, metadata={"read": TaskError.from_json})

    def read(self, type_: type[T]) -> T:
        """Read the value of a task that is done as a type."""
        if self.status != "done":
            why = f"{self.error.code}: {self.error.message}" if self.error else f"{self.status}: {self.value}"
            raise ValueError(f"the task is not done, so check its status first ({why})")
        return read(type_, self.value, "the task's value")
