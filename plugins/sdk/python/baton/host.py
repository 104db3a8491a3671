"""The one way to the host: a capability's name and a request in JSON, and a reply in JSON."""

import json
from collections.abc import Callable
from typing import Any, TypeAlias

from .errors import DeniedError, refusal
from .wire import dumps

HostCall: TypeAlias = Callable[[str, str], str | None]
"""Gives None for a capability that the module does not import."""

_NEED_FOR = {
    "model": "model=True",
    "kv": "kv=True",
    "http": 'http=["https://HOST/PATH/"]',
    "tool": 'tools=["SERVER/TOOL"]',
    "delegate": 'delegate=["ROLE"]',
    "attachment": 'attachments=["TYPE/SUBTYPE"]',
}


def real_host() -> HostCall:
    try:
        import _baton  # type: ignore[import-not-found]
    except ModuleNotFoundError:
        return _no_host
    host: HostCall = _baton.call
    return host


def _no_host(name: str, request: str) -> str:
    raise RuntimeError(f"there is no host to call for {name} outside a built plugin; use baton.testing.Host")


def call(host: HostCall, name: str, request: dict[str, Any]) -> dict[str, Any]:
    """Make a host call, and give what is `ok` in its reply."""
    text = host(name, dumps(request, f"the request to {name}"))
    if text is None:
        advice = f"add {_NEED_FOR[name]} to its Needs" if name in _NEED_FOR else "only an agent has it"
        raise DeniedError(f"the plugin does not import {name}; {advice}")
    reply = json.loads(text)
    if error := reply.get("error"):
        raise refusal(error.get("code") or "", error.get("message") or "")
    return reply.get("ok") or {}
