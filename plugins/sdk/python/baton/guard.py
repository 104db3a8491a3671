"""Plugins that judge a message, a reply, an envelope or a call before it passes."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from .caller import Caller
from .declaration import Needs
from .envelope import Envelope
from .host import HostCall
from .plugin import Export, Plugin
from .replies import HttpRequest, ToolRequest
from .typed import Schema
from .wire import Record, dumps, escape_surrogates, resolved


@dataclass(slots=True)
class Verdict(Record):
    verdict: str
    """One of "allow", "block", "rewrite" and "error"."""
    reason: str = ""
    text: str = ""

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in Record.to_json(self).items() if value}


def allow() -> Verdict:
    return Verdict("allow")


def block(reason: str, text: str = "") -> Verdict:
    """Stop the input. The operator reads the reason, as does the agent whose envelope or call that was.

    The user reads the text after a blocked message or reply, or the operator's own words if it is empty.
    """
    return Verdict("block", reason, text)


def rewrite(text: str) -> Verdict:
    """Pass a text in the place of a message or a reply. Anywhere else this is a failure."""
    return Verdict("rewrite", text=text)


def cannot_judge(cause: str | BaseException) -> Verdict:
    """Fail, which blocks unless the operator has chosen otherwise."""
    return Verdict("error", escape_surrogates(str(cause) or repr(cause)))


class GuardInput(Caller):
    """One thing that is about to pass, and the way to the host."""

    __slots__ = ("agent", "at", "envelope", "http_request", "text", "to", "tool_request")

    def __init__(self, data: dict[str, Any], host: HostCall) -> None:
        super().__init__(data, host)
        envelope, request = data.get("envelope"), data.get("request") or {}
        self.at: str = data.get("at") or ""
        """One of "message", "reply", "envelope", "tool" and "http"."""
        self.agent: str = data.get("agent") or ""
        """Its author, or for a message the agent that would get it."""
        self.text: str = data.get("text") or ""
        """The message or the reply. It is empty anywhere else."""
        self.envelope = Envelope.from_json(envelope) if envelope else None
        self.to: str = data.get("to") or ""
        """The agent that the envelope is for, or "human"."""
        self.tool_request = ToolRequest.from_json(request) if self.at == "tool" else None
        self.http_request = HttpRequest.from_json(request) if self.at == "http" else None


Check: TypeAlias = Callable[[GuardInput], Verdict | Awaitable[Verdict]]


class Guard(Plugin):
    """A plugin that guards, and takes no turns. The operator chooses its places, so `check` must answer at each."""

    def __init__(
        self,
        name: str,
        *,
        check: Check,
        version: str = "",
        description: str = "",
        vendor: str = "",
        needs: Needs | None = None,
        config: Schema | None = None,
    ) -> None:
        super().__init__(name, version, description, vendor, needs, config)
        if not callable(check):
            raise TypeError(f"check must be a function of a GuardInput, not {check!r:.80}")
        self.check = check

    def _exports(self, host: HostCall) -> dict[str, Export]:
        return {"guard": guard_export(self.check, host)}


def guard_export(check: Check, host: HostCall) -> Export:
    async def guard(text: str) -> str:
        verdict = await resolved(check(GuardInput(json.loads(text), host)))
        if not isinstance(verdict, Verdict):
            raise TypeError(f"a guard must return allow(), block(), rewrite() or cannot_judge(), not {verdict!r:.80}")
        return dumps(verdict.to_json(), "the verdict")

    return guard
