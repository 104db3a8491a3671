"""How a handler ends its part of a turn."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .attachment import File, ids_of
from .envelope import Envelope
from .wire import Record, dumps, escape_surrogates


@dataclass(slots=True)
class Outcome(Record):
    """`envelope` and `result` are plain JSON: a model may have written them, and the host must see their faults."""

    kind: str
    """One of "reply", "done", "transfer", "result" and "error"."""
    text: str = ""
    """What the user reads, after whatever was streamed."""
    data: Any = None
    """For the calling application."""
    to: str = ""
    envelope: Any = None
    result: Any = None
    message: str = ""
    """Explains an error to the operator."""
    share: Mapping[str, Any] | None = None
    """Facts for other agents. A value of None withdraws one."""
    attachments: list[str] | None = None
    """The ids of files for the user."""

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise TypeError(f"an outcome's text must be a str, not {type(self.text).__name__}; other values go in data")

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"kind": self.kind}
        for name in "text", "to", "message", "share", "attachments":
            if filled := getattr(self, name):
                fields[name] = filled
        for name, value in ("data", self.data), ("envelope", self.envelope), ("result", self.result):
            if value is not None:
                fields[name] = value
        return fields


def reply(
    text: str = "", *, data: Any = None, share: Mapping[str, Any] | None = None, attachments: Sequence[File] = ()
) -> Outcome:
    """Answer the user, and keep the conversation. The text may be empty only if some was streamed."""
    return Outcome("reply", text, data, share=_facts(share), attachments=ids_of(attachments) or None)


def done(
    text: str = "", *, data: Any = None, share: Mapping[str, Any] | None = None, attachments: Sequence[File] = ()
) -> Outcome:
    """Answer the user, and give the conversation back. The agent's state is dropped."""
    return Outcome("done", text, data, share=_facts(share), attachments=ids_of(attachments) or None)


def transfer(
    to: str,
    envelope: Envelope | None = None,
    *,
    text: str = "",
    data: Any = None,
    share: Mapping[str, Any] | None = None,
    attachments: Sequence[File] = (),
) -> Outcome:
    """Hand the turn to a role in the agent's handoffs. Only "router" and "human" need no envelope.

    If the host or the receiver refuses, the handler is called again with `Turn.rejection`.
    """
    written = json.loads(dumps(envelope, "the envelope"))
    return Outcome("transfer", text, data, to, written, share=_facts(share), attachments=ids_of(attachments) or None)


def fail(cause: str | BaseException) -> Outcome:
    """End the turn as failed. The operator reads the cause, and the user does not."""
    return Outcome("error", message=escape_surrogates(str(cause) or repr(cause)))


def completed(value: Any, *, changed: Sequence[str] = (), unverified: Sequence[str] = ()) -> Outcome:
    """Answer a delegated task with a value in the envelope's return format."""
    return _result("done", value, changed, unverified)


def blocked(why: Any, *, changed: Sequence[str] = (), unverified: Sequence[str] = ()) -> Outcome:
    """Answer a delegated task that cannot be done."""
    return _result("blocked", why, changed, unverified)


def needs_decision(question: Any, *, changed: Sequence[str] = (), unverified: Sequence[str] = ()) -> Outcome:
    """Answer a delegated task with a question, which the caller can put to the user."""
    return _result("needs_decision", question, changed, unverified)


def _facts(share: Mapping[str, Any] | None) -> dict[str, Any] | None:
    if share is not None and not isinstance(share, Mapping):
        raise TypeError(f'share must be a dict, such as {{"booking": "LL0EZ6"}}, not {share!r:.80}')
    return dict(share) if share else None


def _result(status: str, value: Any, changed: Sequence[str], unverified: Sequence[str]) -> Outcome:
    result = {"status": status, "value": value, "changed": changed, "unverified": unverified}
    return Outcome("result", result=json.loads(dumps(result, "the result")))
