"""What a turn and a guard's input have in common."""

from binascii import b2a_base64
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal
from urllib.parse import quote, urlencode

from . import attachment
from .attachment import Attachment, File
from .chat import AnyMessage, ModelReply
from .errors import HostError
from .host import HostCall, call
from .kv import KV
from .replies import HttpResponse, ToolResult
from .tool import FunctionTool
from .typed import Schema, T, json_schema, read, read_text
from .wire import dumps, escape_surrogates

_LEVELS = ("debug", "info", "warn", "error")


class Caller:
    """The operator's settings, and the capabilities. A call that the host refuses raises a HostError."""

    __slots__ = ("_data", "_host")

    def __init__(self, data: dict[str, Any], host: HostCall) -> None:
        self._data = data
        self._host = host

    @property
    def config(self) -> dict[str, Any]:
        """The operator's settings."""
        return self._data.get("config") or {}

    @property
    def can(self) -> list[str]:
        """Those of "model", "http", "kv", "tool", "delegate" and "attachment" that are granted and usable now."""
        return self._data.get("can") or []

    @property
    def data(self) -> Any:
        """The JSON that came with the text, such as a click on a widget, or None."""
        return self._data.get("data")

    @property
    def attached(self) -> int:
        """How many files came with the text, whether or not the plugin may read them."""
        return self._data.get("attached") or 0

    @property
    def attachments(self) -> list[Attachment]:
        """Those that it may read, and in a turn any that a newly arrived envelope names."""
        return Attachment.list_from_json(self._data.get("attachments"))

    @property
    def kv(self) -> KV:
        return KV(self._host)

    def read_config(self, type_: type[T]) -> T:
        return read(type_, self.config, "the config")

    def read_data(self, type_: type[T]) -> T | None:
        return None if self.data is None else read(type_, self.data, "the data")

    def log(self, message: object, level: Literal["debug", "info", "warn", "error"] = "info") -> None:
        """Write to the plugin's log. A line that the host refuses is dropped."""
        if level not in _LEVELS:
            raise ValueError(f"{level!r:.40} is no level; write log(message, level), with one of {', '.join(_LEVELS)}")
        with suppress(HostError):
            call(self._host, "log", {"level": level, "message": escape_surrogates(str(message))})

    async def model(
        self,
        system: str = "",
        *,
        messages: Sequence[AnyMessage] = (),
        append: Sequence[AnyMessage] = (),
        tools: Sequence[FunctionTool | Mapping[str, Any]] = (),
        response_schema: Schema | None = None,
        stream: bool = False,
        transfers: bool = False,
        last_round: bool = False,
    ) -> ModelReply:
        """Make one call to the operator's model, and run no tool. Most agents want `Turn.ask`.

        The model reads the conversation, or for a guard the thing to judge, unless `messages` takes its place.
        """
        fields = {
            "system": system,
            "messages": messages,
            "append": append,
            "tools": [tool.spec() if isinstance(tool, FunctionTool) else tool for tool in tools],
            "stream": stream,
            "transfers": transfers,
            "last_round": last_round,
        }
        request: dict[str, Any] = {name: value for name, value in fields.items() if value}
        if response_schema is not None:
            request["response_schema"] = json_schema(response_schema)
        return ModelReply.from_json(call(self._host, "model", request))

    async def extract(self, output_type: type[T], system: str = "", *, messages: Sequence[AnyMessage] = ()) -> T:
        """Have the model answer with a value of a type. The user sees none of it."""
        reply = await self.model(system, messages=messages, response_schema=output_type)
        return read_text(output_type, reply.message.content, "the model's answer")

    async def http(
        self,
        url: str,
        *,
        method: str = "",
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        body: str | bytes | None = None,
        json: Any = None,
    ) -> HttpResponse:
        """Make a request to a granted URL: a GET, or with a body a POST. Any status is a response, not an error.

        A header's value may hold "{{secret:NAME}}". A turn can run again, so send `Turn.id` as the
        idempotency key of a request that changes something.
        """
        headers = dict(headers or {})
        if json is not None:
            if body is not None:
                raise TypeError("a request has either body or json, not both")
            body = dumps(json, "the body")
            if not any(name.lower() == "content-type" for name in headers):
                headers["Content-Type"] = "application/json"
        given = {name: value for name, value in (params or {}).items() if value is not None}
        if given:
            url = url.partition("#")[0]
            # The host must see a mask's placeholder as it is, and escapes the braces itself.
            url += ("&" if "?" in url else "?") + urlencode(given, doseq=True, safe="{:}", quote_via=quote)
        request: dict[str, Any] = {"method": method.upper() or ("GET" if body is None else "POST"), "url": url}
        if headers:
            request["headers"] = headers
        if isinstance(body, bytes):
            request["body_base64"] = b2a_base64(body, newline=False).decode()
        elif body is not None:
            request["body"] = body
        return HttpResponse.from_json(call(self._host, "http", request))

    async def call_tool(self, name: str, arguments: Any = None) -> ToolResult:
        """Call one of the operator's tools, named "server/tool". The arguments are a dict, a model or a dataclass."""
        request = {"name": name} if arguments is None else {"name": name, "arguments": arguments}
        return ToolResult.from_json(call(self._host, "tool", request))

    async def read_attachment(self, file: File, offset: int = 0, length: int | None = None) -> bytes:
        """Read a whole file, or `length` bytes from `offset`, which are fewer at the file's end."""
        return attachment.read(self._host, file, offset, length)

    async def create_attachment(self, name: str, type_: str, content: bytes | str) -> Attachment:
        """Make a file of 750 KiB at most, with a media type. The user gets it only through `Turn.attach`."""
        return attachment.create(self._host, name, type_, content)
