"""A plugin that takes turns."""

import dataclasses
import json
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeAlias, TypeVar

from .ask import Instructions, Prompt, Tools
from .declaration import Handoff, Needs, Topic
from .envelope import Envelope, Reject
from .guard import Check, guard_export
from .host import HostCall
from .outcome import Outcome
from .plugin import Export, Plugin, constant
from .turn import Turn
from .typed import Schema, json_schema
from .wire import dumps, resolved

Handler: TypeAlias = Callable[[Turn], Outcome | str | Awaitable[Outcome | str]]
Acceptor: TypeAlias = Callable[[Envelope], Reject | Awaitable[Reject | None] | None]

_Handler = TypeVar("_Handler", bound=Handler)
_Acceptor = TypeVar("_Acceptor", bound=Acceptor)
_Check = TypeVar("_Check", bound=Check)


class Agent(Plugin):
    """Who an agent is, where its job ends, and how it answers.

    Args:
        instructions: The model's system text, or a function of the turn that gives it.
        tools: The agent's own tools, or a function of the turn that gives them. Either implies the need for a model.
            An `mcp_tool` in a list implies the need for that tool.
        topics: Which requests are the agent's own. Without any, the host routes each of its turns.
        handoffs: Where other requests go.
        otherwise: The role for a request that fits no topic and no handoff.
        done: When the agent has finished. An agent with topics needs it.
        accepts: A type or a JSON Schema for the inputs of the envelopes that are sent here.
        config: A type or a JSON Schema for the operator's settings.
        stream: Sends the model's text to the user as it comes.
        max_calls: Bounds the tool loop, whose last model call asks for words.
    """

    def __init__(
        self,
        name: str,
        *,
        version: str = "",
        description: str = "",
        vendor: str = "",
        instructions: Instructions = "",
        tools: Tools = (),
        topics: Sequence[Topic] = (),
        handoffs: Sequence[Handoff] = (),
        otherwise: str = "router",
        done: str = "",
        needs: Needs | None = None,
        accepts: Schema | None = None,
        config: Schema | None = None,
        stream: bool = False,
        max_calls: int = 6,
    ) -> None:
        super().__init__(name, version, description, vendor, needs, config)
        self._prompt = Prompt(instructions, tools, stream, max_calls)
        if instructions or tools:
            self.needs = dataclasses.replace(self.needs, model=True)
        if not callable(self._prompt.tools):
            described = [tool.describes for tool in self._prompt.tools if tool.describes]
            needed = dict.fromkeys([*(self.needs.tools or ()), *described])
            self.needs = dataclasses.replace(self.needs, tools=list(needed))
        self.topics = _list_of(Topic, topics, "topics")
        self.handoffs = _list_of(Handoff, handoffs, "handoffs")
        self.otherwise = otherwise
        self.done = done
        self.accepts_schema = None if accepts is None else json_schema(accepts)
        self._functions: dict[str, Callable[[Any], Any]] = {}

    def handle(self, handler: _Handler) -> _Handler:
        """Decorate the function that answers a turn, in place of `turn.ask()`. A str that it returns is a reply."""
        self._register("handle", handler)
        return handler

    def accept(self, acceptor: _Acceptor) -> _Acceptor:
        """Decorate a function that returns None to take an envelope, or a Reject.

        The host has already checked the envelope's shape, and its inputs against `accepts`.
        """
        self._register("accept", acceptor)
        return acceptor

    def guard(self, check: _Check) -> _Check:
        """Decorate a check, which lets an operator place the agent as a guard too."""
        self._register("guard", check)
        return check

    def _register(self, export: str, function: Callable[[Any], Any]) -> None:
        if not callable(function):
            raise TypeError(f"@agent.{export} goes above a function, not {function!r:.80}")
        if export in self._functions:
            raise ValueError(f"the agent {self.name} has @agent.{export} twice; keep one")
        self._functions[export] = function

    def _exports(self, host: HostCall) -> dict[str, Export]:
        if "handle" not in self._functions and not self._prompt.instructions:
            raise ValueError(f"the agent {self.name} cannot answer; give it instructions, or an @agent.handle function")
        exports = self._declaration()
        exports["handle"] = _handle_export(self._functions.get("handle", Turn.ask), host, self._prompt)
        if "accept" in self._functions:
            exports["accept"] = _accept_export(self._functions["accept"])
        if "guard" in self._functions:
            exports["guard"] = guard_export(self._functions["guard"], host)
        return exports

    def _declaration(self) -> dict[str, Export]:
        if not self.topics:
            if self.handoffs or self.done or self.otherwise != "router" or self.accepts_schema is not None:
                raise ValueError(f"the agent {self.name} needs topics to go with handoffs, otherwise, done or accepts")
            return {}
        if not self.done:
            raise ValueError(f'the agent {self.name} has topics, so say when it has finished: done="The user knows..."')
        scope: dict[str, Any] = {"topics": self.topics}
        if self.accepts_schema is not None:
            scope["accepts"] = self.accepts_schema
        table = {"transfers": self.handoffs, "otherwise": self.otherwise, "done": self.done}
        return {"scope": constant(scope, "the topics"), "transfers": constant(table, "the handoffs")}


def _list_of(kind: type[Any], items: Any, name: str) -> list[Any]:
    if not isinstance(items, list | tuple) or not all(isinstance(item, kind) for item in items):
        raise TypeError(f"{name} must be a list of {kind.__name__}, not {items!r:.80}")
    return list(items)


def _handle_export(handler: Handler, host: HostCall, prompt: Prompt) -> Export:
    async def handle(text: str) -> str:
        turn = Turn(json.loads(text), host, prompt)
        outcome = await resolved(handler(turn))
        if isinstance(outcome, str):
            outcome = Outcome("reply", outcome)
        elif not isinstance(outcome, Outcome):
            raise TypeError(f"a handler must return a str or an Outcome, such as reply(...), not {outcome!r:.80}")
        return turn._answer(outcome)

    return handle


def _accept_export(acceptor: Acceptor) -> Export:
    async def accept(text: str) -> str:
        reject = await resolved(acceptor(Envelope.from_json(json.loads(text))))
        if reject is None:
            return '{"ack":true}'
        if not isinstance(reject, Reject):
            raise TypeError(f"an @agent.accept function must return None or a Reject, not {reject!r:.80}")
        return dumps({"reject": reject}, "the refusal")

    return accept
