"""The capabilities of baton.testing's host: what a test has scripted, within what the plugin needs."""

import json
import re
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from .attachment import Attachment
from .chat import ModelReply
from .errors import ConflictError, DeniedError, HostError
from .files import Files
from .plugin import Plugin
from .replies import HttpRequest, HttpResponse, Match, Task, TaskError, TaskResult, ToolRequest, ToolResult
from .wire import Record, dumps

Request = TypeVar("Request")
Reply = TypeVar("Reply")

Script: TypeAlias = Callable[[Request], Reply] | list[Reply | HostError] | Reply | HostError | None
"""A function of the request, a list of replies to use up in order, or one reply for every call."""


class ScriptedHost:
    """A capability that the plugin does not need, or whose script is None, is denied and left out of `can`."""

    def __init__(self, plugin: Plugin) -> None:
        self.match: Script[str, Match] = Match("unsure")
        self.model: Script[dict[str, Any], ModelReply] = None
        self.http: Script[HttpRequest, HttpResponse] = None
        self.tool: Script[ToolRequest, ToolResult] = None
        self.delegate: Script[Task, TaskResult] = None
        self.kv: dict[str, Any] | None = {}
        self.config: dict[str, Any] = {}
        self.files = Files(plugin.needs.attachments)

        self.calls: list[tuple[str, dict[str, Any]]] = []
        """The name and the request of each host call in the last turn or check."""
        self.emitted = ""
        self.logs: list[tuple[str, str]] = []
        """The level and the message of each line in the last turn or check."""

        needs = self._needs = plugin.needs
        declared = dict(model=needs.model, http=needs.http, kv=needs.kv, tool=needs.tools, delegate=needs.delegate)
        self._needed = [name for name, need in (declared | {"attachment": needs.attachments}).items() if need]
        self._script_failure: Exception | None = None

    def requests(self, capability: str) -> list[dict[str, Any]]:
        """Give the requests to one capability in the last turn or check."""
        return [request for name, request in self.calls if name == capability]

    def _can(self) -> list[str]:
        return [name for name in self._needed if name == "attachment" or getattr(self, name) is not None]

    def _call(self, name: str, text: str) -> str | None:
        if name not in ("log", "emit", "match", *self._needed):
            return None
        self.calls.append((name, json.loads(text)))
        try:
            if name in self._needed and name not in self._can():
                raise DeniedError(f"{name} is not granted: the test's Host has no script for it")
            return dumps({"ok": getattr(self, f"_serve_{name}")(json.loads(text))}, f"the scripted reply of {name}")
        except HostError as error:
            return json.dumps({"error": {"code": error.code, "message": error.message}})
        except Exception as error:
            # The tool loop would hand it to the model, and the test would pass.
            self._script_failure = self._script_failure or error
            raise

    def _play(self, name: str, request: Any, kind: type[Record]) -> dict[str, Any]:
        reply = getattr(self, name)
        if callable(reply):
            reply = reply(request)
        elif isinstance(reply, list):
            if not reply:
                raise AssertionError(f"the script for {name} has no reply left for {request!r:.300}")
            reply = reply.pop(0)
        if isinstance(reply, HostError):
            raise reply
        if not isinstance(reply, kind):
            raise TypeError(f"the script for {name} must give a {kind.__name__}, not {reply!r:.80}")
        played: dict[str, Any] = json.loads(dumps(reply, f"the scripted reply of {name}"))
        return played

    def _serve_log(self, request: dict[str, Any]) -> dict[str, Any]:
        self.logs.append((request["level"], request["message"]))
        return {}

    def _serve_emit(self, request: dict[str, Any]) -> dict[str, Any]:
        self.emitted += request["text"]
        return {}

    def _serve_match(self, request: dict[str, Any]) -> dict[str, Any]:
        return self._play("match", request["text"], Match)

    def _serve_model(self, request: dict[str, Any]) -> dict[str, Any]:
        for message in *request.get("messages", ()), *request.get("append", ()):
            for file in message.get("attachments", ()):
                self.files._open(file)
        reply = self._play("model", request, ModelReply)
        if request.get("stream") and "response_schema" not in request:
            self.emitted += reply.get("outcome", {}).pop("text", "") or reply["message"]["content"]
        return reply

    def _serve_http(self, request: dict[str, Any]) -> dict[str, Any]:
        prefixes = [re.sub(r"\{\{config:(.*?)\}\}", self._setting, need) for need in self._needs.http]
        if not any(_is_under(request["url"], prefix) for prefix in prefixes):
            raise DeniedError(f"{request['url']} is under none of the prefixes in Needs.http: {prefixes}")
        for secret in re.findall(r"\{\{secret:(.*?)\}\}", " ".join(request.get("headers", {}).values())):
            if secret not in self._needs.secrets:
                raise DeniedError(f"the secret {secret} is not in Needs.secrets")
        return self._play("http", HttpRequest.from_json(request), HttpResponse)

    def _setting(self, placeholder: re.Match[str]) -> str:
        value = self.config.get(placeholder[1])
        return value if isinstance(value, str) else placeholder[0]

    def _serve_tool(self, request: dict[str, Any]) -> dict[str, Any]:
        if request["name"] not in self._needs.tools:
            raise DeniedError(f"the tool {request['name']} is not in Needs.tools")
        result = self._play("tool", ToolRequest.from_json(request), ToolResult)
        files = Attachment.list_from_json(result["attachments"])
        return result | {"attached": max(result["attached"], len(files)), "attachments": self.files._readable(files)}

    def _serve_attachment(self, request: dict[str, Any]) -> dict[str, Any]:
        return self.files._serve(request)

    def _serve_delegate(self, request: dict[str, Any]) -> dict[str, Any]:
        return {
            "results": [
                self._play("delegate", task, TaskResult)
                if task.to in self._needs.delegate
                else TaskResult(error=TaskError("target_not_declared", f"{task.to} is not in Needs.delegate"))
                for task in Task.list_from_json(request["tasks"])
            ]
        }

    def _serve_kv(self, request: dict[str, Any]) -> dict[str, Any]:
        assert self.kv is not None
        op, key = request["op"], request["key"]
        if op == "list":
            return {"keys": sorted(stored for stored in self.kv if stored.startswith(key))}
        value = json.loads(dumps(self.kv.get(key), f"the value of {key}"))
        if ("expect" in request or request.get("expect_absent")) and value != request.get("expect"):
            raise ConflictError(f"{key} does not hold the expected value")
        if op == "set":
            self.kv[key] = request["value"]
        elif op == "delete":
            self.kv.pop(key, None)
        return {"found": value is not None, "value": value if op == "get" else None}


def _is_under(url: str, prefix: str) -> bool:
    """A prefix ends between the segments of a path, so /v1 does not open /v10."""
    return url.startswith(prefix) and (prefix.endswith("/") or url[len(prefix) :][:1] in ("", "/", "?"))
