"""One user message, with what the agent may know about it."""

import json
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, cast

from .ask import Instructions, Prompt, Tools, ask
from .attachment import File, HistoryAttachment, id_of
from .caller import Caller
from .envelope import Claim, Envelope, Rejection
from .host import HostCall, call
from .outcome import Outcome
from .replies import Match, Task, TaskResult
from .typed import T, read
from .wire import Record, dumps


@dataclass(slots=True)
class Message(Record):
    """One entry of a turn's history."""

    role: str = ""
    text: str = ""
    agent: str = ""
    """The author, if that is another agent."""
    transferred_to: str = ""
    """The role to which this agent handed that turn."""
    attached: int = 0
    """How many files came with a user's message."""


@dataclass(slots=True)
class Constraint(Record):
    """A constraint that stays in force, with the agent that set it."""

    from_: str = ""
    constraint: str = ""


@dataclass(slots=True)
class Target(Record):
    """The agent behind one of the sender's roles."""

    accepts: Any = None
    """A JSON Schema for the inputs of its envelopes."""
    require: list[str] = field(default_factory=list)
    """The optional fields of an envelope that the operator demands for it."""


class Turn(Caller):
    """The input of a handler, and its way to the host. It is valid until the handler returns."""

    __slots__ = (
        "_facts",
        "_files",
        "_prompt",
        "_remembered",
        "_shown",
        "_stored",
        "context",
        "conversation",
        "delegated",
        "history_omitted",
        "id",
        "message",
        "state",
        "state_version",
        "user",
    )

    def __init__(self, data: dict[str, Any], host: HostCall, prompt: Prompt) -> None:
        super().__init__(data, host)
        self.id: str = data.get("id") or ""
        """Stays the same in a repair or a retry, so it serves as an idempotency key."""
        self.conversation: str = data.get("conversation") or ""
        self.user: str = data.get("user") or ""
        self.message: str = data.get("message") or ""
        """What the user said, or for a delegate the task."""
        self.history_omitted: int = data.get("history_omitted") or 0
        self.delegated: bool = data.get("delegated") or False
        self.context: dict[str, Any] = data.get("context") or {}
        """What the calling application said of the user, and the shared facts, under the granted keys."""
        self.state: Any = data.get("state")
        """What the agent kept from its last turn, or None. What it holds when the handler returns is kept."""
        self.state_version: str = data.get("state_version") or ""
        """The version of the agent that wrote the state."""
        self._stored = "null" if self.state is None else dumps(self.state, "the state")
        self._remembered: tuple[Any, Any] = (None, None)
        self._prompt = prompt
        self._facts: dict[str, Any] = {}
        self._files: list[str] = []
        self._shown: Any = None

    # These are read on demand, since most calls need few of them.

    @property
    def history(self) -> list[Message]:
        return Message.list_from_json(self._data.get("history"))

    @property
    def history_attachments(self) -> list[HistoryAttachment]:
        """The files of the user's earlier messages that the agent may read."""
        return HistoryAttachment.list_from_json(self._data.get("history_attachments"))

    @property
    def shared_by(self) -> dict[str, str]:
        """The author of each key of `context` that an agent shared. The others are the application's."""
        return self._data.get("shared_by") or {}

    @property
    def envelope(self) -> Envelope | None:
        """The envelope that brought the conversation here."""
        data = self._data.get("envelope")
        return Envelope.from_json(data) if data else None

    @property
    def inherited(self) -> list[Constraint]:
        return Constraint.list_from_json(self._data.get("inherited"))

    @property
    def rejection(self) -> Rejection | None:
        """Why the agent's last transfer was refused, when it is called again to repair that."""
        data = self._data.get("rejection")
        return Rejection.from_json(data) if data else None

    @property
    def targets(self) -> dict[str, Target]:
        """Each of the agent's roles that has an agent."""
        return {role: Target.from_json(target or {}) for role, target in (self._data.get("targets") or {}).items()}

    def remember(self, type_: type[T]) -> T:
        """Read the state as a type, or start with `type_()`. Changes to it are kept, and a tool gets the same one."""
        remembered_type, remembered = self._remembered
        if type_ != remembered_type or self.state is not remembered:
            self.state = type_() if self.state is None else read(type_, self.state, "the state")
            self._remembered = (type_, self.state)
        return cast(T, self.state)

    def forget(self) -> None:
        """Clear the state."""
        self.state = None

    # What these three note goes on the reply, done or transfer that ends the call, whoever makes it.

    def share(self, key: str, value: Any) -> None:
        """Give a fact to the agents that are granted its key as context. None withdraws it."""
        self._facts[key] = json.loads(dumps(value, f"the fact {key}"))

    def attach(self, file: File) -> None:
        """Give a file to the user."""
        self._files.append(id_of(file))

    def show(self, data: Any) -> None:
        """Give data to the calling application, such as a widget's. The last data counts."""
        self._shown = json.loads(dumps(data, "the data"))

    def read_context(self, key: str, type_: type[T]) -> T | None:
        value = self.context.get(key)
        return None if value is None else read(type_, value, f"{key} in the context")

    def read_inputs(self, type_: type[T]) -> T | None:
        """Read the inputs of the envelope, if there is one."""
        envelope = self.envelope
        return envelope.read_inputs(type_) if envelope else None

    def required_inputs(self, role: str) -> list[str]:
        """Name the inputs that a role's agent requires at the top level of its schema."""
        accepts = self.targets.get(role, Target()).accepts
        return accepts.get("required") or [] if isinstance(accepts, dict) else []

    def doubtful(self, minimum: float, max_age: timedelta) -> list[Claim]:
        """Give the envelope's claims that are weak or stale: those to check again before acting on them."""
        envelope = self.envelope
        claims = envelope.claims or () if envelope else ()
        return [claim for claim in claims if claim.is_weak(minimum) or claim.is_stale(max_age)]

    async def ask(
        self,
        instructions: Instructions | None = None,
        *,
        tools: Tools | None = None,
        stream: bool | None = None,
        max_calls: int | None = None,
    ) -> Outcome:
        """Let the model answer the turn, running tools until it replies, transfers or finishes.

        Each argument defaults to the agent's. A function for `instructions` or `tools` is called before each
        model call. The outcome is ready to return, and is an error if the model is out of reach or never stops.
        """
        prompt = Prompt(
            self._prompt.instructions if instructions is None else instructions,
            self._prompt.tools if tools is None else tools,
            self._prompt.stream if stream is None else stream,
            self._prompt.max_calls if max_calls is None else max_calls,
        )
        return await ask(self, prompt)

    async def emit(self, text: str) -> None:
        """Stream text to the user now. The outcome's text follows it."""
        call(self._host, "emit", {"text": text})

    async def match(self, text: str | None = None) -> Match:
        """Say where a text, by default the message, falls in the agent's declaration. It costs no model call."""
        return Match.from_json(call(self._host, "match", {"text": self.message if text is None else text}))

    async def delegate(self, *tasks: Task) -> list[TaskResult]:
        """Run tasks side by side, and give a result for each, in order. A HostError means that none of them ran."""
        return TaskResult.list_from_json(call(self._host, "delegate", {"tasks": tasks}).get("results"))

    def _answer(self, outcome: Outcome) -> str:
        """Write the outcome, with what was noted for it, and the state if that has changed and the host keeps it."""
        answer = outcome.to_json()
        if outcome.kind in ("reply", "done", "transfer"):
            if self._facts:
                answer["share"] = {**self._facts, **answer.get("share", {})}
            if self._files:
                answer["attachments"] = list(dict.fromkeys([*self._files, *answer.get("attachments", ())]))
            if self._shown is not None:
                answer.setdefault("data", self._shown)
        if outcome.kind not in ("done", "error"):
            state = "null" if self.state is None else dumps(self.state, "the state")
            if state != self._stored:
                answer["state"] = self.state
        return dumps(answer, "the outcome")
