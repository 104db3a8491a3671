"""What one agent hands to another."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from .declaration import require_lists
from .typed import Schema, T, json_schema, read
from .wire import Record

# How far ahead of this host's clock an honest claim can be dated.
_CLOCK_SKEW = timedelta(minutes=1)
_LONG_AGO = datetime.min.replace(tzinfo=UTC)


def _read_time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:  # RFC 3339 has a year 0, and Python has none.
        return _LONG_AGO


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


@dataclass(slots=True)
class Decision(Record):
    """Something that the sender settled, so that the receiver need not."""

    decision: str
    reason: str


@dataclass(slots=True)
class Claim(Record):
    """A fact that the sender passes on, with how far it can be trusted."""

    claim: str
    basis: str
    """Either "observed" or "inferred"."""
    confidence: float
    source: str
    checked_at: datetime = field(default_factory=_now, metadata={"read": _read_time})
    caveats: Sequence[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        require_lists(self, "caveats")
        if not isinstance(self.checked_at, datetime) or self.checked_at.tzinfo is None:
            raise ValueError("checked_at of Claim must be a datetime with a time zone, such as datetime.now(UTC)")

    @classmethod
    def observed(cls, claim: str, source: str, *caveats: str) -> Self:
        """Claim what the agent has just read from a source, with full confidence."""
        return cls(claim, "observed", 1, source, caveats=list(caveats))

    @classmethod
    def inferred(cls, claim: str, source: str, confidence: float, *caveats: str) -> Self:
        """Claim what the agent has just worked out, with a confidence from 0 to 1."""
        return cls(claim, "inferred", confidence, source, caveats=list(caveats))

    def is_weak(self, minimum: float) -> bool:
        return self.confidence < minimum

    def is_stale(self, max_age: timedelta) -> bool:
        """A claim that is dated in the future is stale too, or its sender could keep it fresh for ever."""
        return not -_CLOCK_SKEW <= datetime.now(UTC) - self.checked_at <= max_age


@dataclass(slots=True, kw_only=True)
class Limits(Record):
    """Narrows what a delegate may do."""

    deny: Sequence[str] | None = None
    """Capabilities, such as "http"."""
    model_calls: int | None = None
    seconds: float | None = None

    def __post_init__(self) -> None:
        require_lists(self, "deny")


@dataclass(slots=True, kw_only=True)
class Provenance(Record):
    """The host's word on where an envelope came from."""

    id: str = ""
    from_: str = ""
    version: str = ""
    digest: str = ""
    turn: int = 0
    input_hash: str = ""
    parent: str = ""
    at: datetime = field(default=_LONG_AGO, metadata={"read": _read_time})


@dataclass(slots=True)
class Envelope(Record):
    """A brief for an agent that has not read the conversation.

    In `decisions`, `claims` and `not_checked`, None means "not stated" and [] means "none".
    """

    task: str
    done_criteria: Sequence[str]
    """How the receiver knows that it has finished. The host refuses an envelope that has none."""
    inputs: dict[str, Any] = field(default_factory=dict)
    constraints: Sequence[str] = field(default_factory=list)
    """Rules that bind the receiver, and every agent after it."""
    decisions: Sequence[Decision] | None = field(default=None, metadata={"read": Decision.list_from_json})
    claims: Sequence[Claim] | None = field(default=None, metadata={"read": Claim.list_from_json})
    not_checked: Sequence[str] | None = None
    return_format: Schema | None = None
    """The shape of a delegate's answer. A task needs it, and a transfer may not have it."""
    limits: Limits | None = field(default=None, metadata={"read": Limits.from_json})
    provenance: Provenance | None = field(default=None, metadata={"read": Provenance.from_json})
    version: int = 1

    def __post_init__(self) -> None:
        require_lists(self, "done_criteria", "constraints", "not_checked")
        if self.return_format is not None:
            self.return_format = json_schema(self.return_format)

    def read_inputs(self, type_: type[T]) -> T:
        return read(type_, self.inputs, "the envelope's inputs")


@dataclass(slots=True)
class Reject(Record):
    """A receiver's refusal of an envelope: the field at fault, and a reason from which the sender can mend it."""

    field: str
    reason: str


@dataclass(slots=True, kw_only=True)
class Problem(Record):
    """One fault in an envelope or a result. `field` is a path, or empty for the whole."""

    code: str = ""
    field: str = ""
    reason: str = ""


@dataclass(slots=True, kw_only=True)
class Rejection(Record):
    """Why the agent's transfer was refused."""

    to: str = ""
    attempt: int = 0
    envelope: Any = None
    """The envelope as it was sent, in plain JSON, since it may be malformed."""
    problems: list[Problem] = field(default_factory=list, metadata={"read": Problem.list_from_json})
