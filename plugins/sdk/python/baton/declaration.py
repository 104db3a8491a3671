"""What a plugin says of itself."""

from collections.abc import Sequence
from dataclasses import dataclass

from .wire import Record


@dataclass(slots=True, kw_only=True)
class Needs(Record):
    """The rights that a plugin asks for. It has those that the operator also grants."""

    model: bool = False
    kv: bool = False
    http: Sequence[str] = ()
    """URL prefixes, or "{{config:KEY}}" for one from the operator's settings."""
    secrets: Sequence[str] = ()
    """Names for "{{secret:NAME}}" in a header."""
    context: Sequence[str] = ()
    """Keys of `Turn.context`."""
    tools: Sequence[str] = ()
    """The operator's tools, as "server/tool"."""
    delegate: Sequence[str] = ()
    """Roles that may be given tasks."""
    attachments: Sequence[str] = ()
    """The media types of the files to read and create, such as "application/pdf", "image/*" or "*/*"."""
    share: Sequence[str] = ()
    """Keys for `Turn.share`."""

    def __post_init__(self) -> None:
        require_lists(self, "http", "secrets", "context", "tools", "delegate", "attachments", "share")


@dataclass(slots=True)
class Topic(Record):
    """One kind of request that is the agent's own. The router and `Turn.match` learn from its examples."""

    topic: str
    description: str
    examples: Sequence[str] = ()

    def __post_init__(self) -> None:
        require_lists(self, "examples")


@dataclass(slots=True)
class Handoff(Record):
    """One kind of request that belongs to the role `to`."""

    to: str
    when: str
    examples: Sequence[str] = ()

    def __post_init__(self) -> None:
        require_lists(self, "examples")


def require_lists(record: Record, *names: str) -> None:
    """Refuse a bare string, which a type checker takes for a sequence of strings."""
    for name in names:
        value = getattr(record, name)
        if value is not None and not isinstance(value, list | tuple):
            raise TypeError(f"{name} of {type(record).__name__} must be a list of strings, not {value!r:.80}")
