"""What stands between CPython and a plugin. The SDK uses `call`, and nothing else."""

import wit_world

_CAPABILITIES = ("log", "emit", "match", "model", "http", "kv", "tool", "delegate", "attachment")


def call(name: str, request: str) -> str | None:
    """Make a host call. The reply is None if the module does not import the capability."""
    reply: bytes = wit_world.call(_CAPABILITIES.index(name), request.encode())
    return reply.decode() or None
