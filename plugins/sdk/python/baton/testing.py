"""Runs a plugin natively, under plain pytest, against a scripted host.

    host = Host(agent)
    host.model = [calls("track", order_id="7"), says("It is in Oslo.")]
    assert host.say("where is order 7?").text == "It is in Oslo."

Everything crosses as JSON, as it does in WebAssembly. The real host's classifier, envelope checks and
limits are not here: `baton test` applies those to the built plugin.
"""

import asyncio
import json
from collections.abc import Sequence
from typing import Any

from .attachment import Attachment
from .chat import ChatMessage, FunctionCall, ModelReply, ToolCall
from .envelope import Envelope, Problem, Reject, Rejection
from .errors import DeniedError
from .guard import Verdict
from .outcome import Outcome, reply
from .plugin import Plugin
from .replies import HttpRequest, HttpResponse, Match, ToolRequest
from .scripts import ScriptedHost
from .turn import Constraint, Message, Target
from .wire import dumps

__all__ = ["Host", "calls", "ends", "mine", "responds", "says", "theirs"]


class Host(ScriptedHost):
    """One conversation with one plugin. Set its attributes at any time between turns."""

    def __init__(self, plugin: Plugin) -> None:
        super().__init__(plugin)
        self.context: dict[str, Any] = {}
        self.shared_by: dict[str, str] = {}
        """The authors of the keys of `context` that are shared facts."""
        self.targets: dict[str, Target] = {}
        self.inherited: list[Constraint] = []
        self.envelope: Envelope | None = None
        self.history: list[Message] = []
        self.state: Any = None
        self.state_version = ""

        self._exports = plugin.exports(self._call)
        self._name, self._version = plugin.name, plugin.version
        self._turn: dict[str, Any] = {}
        self._sent: dict[int, Sequence[Attachment]] = {}
        self._turns = self._repairs = 0
        self._last: Outcome | None = None

    def say(self, message: str = "", *, data: Any = None, attachments: Sequence[Attachment] = ()) -> Outcome:
        """Run one turn. `files.add` makes its attachments."""
        self._begin(message)
        self._turn |= self._with_text(data, attachments)
        self._sent[len(self.history)] = attachments
        return self._handle({})

    def reject(self, *problems: Problem) -> Outcome:
        """Refuse the transfer that the agent has just made, and run its repair."""
        if self._last is None or self._last.kind != "transfer":
            raise AssertionError(f"there is no transfer to reject: the last outcome was {self._last}")
        self._repairs += 1
        del self.history[-2:]
        last = self._last
        rejection = Rejection(to=last.to, attempt=self._repairs, envelope=last.envelope, problems=list(problems))
        return self._handle({"rejection": rejection})

    def receive(self, envelope: Envelope) -> Reject | None:
        """Offer an envelope. Unless the agent refuses it, it comes with the turns that follow."""
        if "accept" in self._exports and (refusal := self._run("accept", envelope).get("reject")):
            return Reject.from_json(refusal)
        self.envelope = envelope
        return None

    def assign(self, envelope: Envelope) -> Outcome:
        """Give the agent a task as a delegate, which has no history or state."""
        self._begin(envelope.task)
        self._last = None
        return Outcome.from_json(self._run("handle", self._input() | {"delegated": True, "envelope": envelope}))

    def check(
        self,
        subject: str | Envelope | ToolRequest | HttpRequest,
        *,
        data: Any = None,
        attachments: Sequence[Attachment] = (),
        **fields: str,
    ) -> Verdict:
        """Give the guard one thing to judge. `fields` may set `agent`, `to`, and for a text `at="reply"`."""
        given: dict[str, Any]
        if isinstance(subject, str):
            given = {"at": "message", "text": subject} | self._with_text(data, attachments)
        elif isinstance(subject, Envelope):
            given = {"at": "envelope", "envelope": subject}
        else:
            given = {"at": "tool" if isinstance(subject, ToolRequest) else "http", "request": subject}
        return Verdict.from_json(self._run("guard", given | fields | {"config": self.config, "can": self._can()}))

    def _with_text(self, data: Any, attachments: Sequence[Attachment]) -> dict[str, Any]:
        return {"data": data, "attached": len(attachments), "attachments": self.files._readable(attachments)}

    def _begin(self, message: str) -> None:
        self._turns += 1
        self._repairs = 0
        self._turn = {"id": f"turn-{self._turns}", "conversation": "conversation", "user": "user", "message": message}

    def _input(self) -> dict[str, Any]:
        return self._turn | {
            "inherited": self.inherited,
            "targets": self.targets,
            "context": {key: value for key, value in self.context.items() if key in self._needs.context},
            "shared_by": {key: author for key, author in self.shared_by.items() if key in self._needs.context},
            "config": self.config,
            "can": self._can(),
        }

    def _handle(self, extra: dict[str, Any]) -> Outcome:
        kept = dict(history=self.history, envelope=self.envelope, state=self.state, state_version=self.state_version)
        earlier = [
            file.to_json() | {"message": index}
            for index in range(len(self.history))
            for file in self.files._readable(self._sent.get(index, ()))
        ]
        answer = self._run("handle", self._input() | kept | {"history_attachments": earlier} | extra)
        outcome = self._last = Outcome.from_json(answer)
        self._deliver(outcome)
        self.history += [
            Message("user", self._turn["message"], attached=self._turn["attached"]),
            Message("assistant", self.emitted + outcome.text, transferred_to=outcome.to),
        ]
        if outcome.kind in ("done", "error"):
            self.state, self.state_version, self.envelope, self.inherited = None, "", None, []
        elif "state" in answer:
            self.state = answer["state"]
            self.state_version = "" if self.state is None else self._version
        return outcome

    def _deliver(self, outcome: Outcome) -> None:
        """Keep an outcome's facts. What the real host would drop as a defect fails the test."""
        for file in outcome.attachments or ():
            self.files._open(file)
        for key, value in (outcome.share or {}).items():
            if key not in self._needs.share:
                raise DeniedError(f"the fact {key} is not in Needs.share")
            if key in self.context and key not in self.shared_by:
                continue
            self.context[key], self.shared_by[key] = value, self._name
            if value is None:
                del self.context[key], self.shared_by[key]

    def _run(self, export: str, data: Any) -> dict[str, Any]:
        if export not in self._exports:
            advice = "it only guards, so call check" if export == "handle" else "give it an @agent.guard function"
            raise AssertionError(f"the plugin does not export {export}: {advice}")
        self.calls, self.emitted, self.logs, self._script_failure = [], "", [], None

        async def run() -> str:
            return await self._exports[export](dumps(data, "the test's input"))

        answer: dict[str, Any] = json.loads(asyncio.run(run()))
        if self._script_failure:
            raise self._script_failure
        return answer


def mine(topic: str) -> Match:
    """The classifier places the text in one of the agent's topics."""
    return Match("mine", topic=topic, confidence=1)


def theirs(role: str) -> Match:
    """The classifier sends the text to a role."""
    return Match("transfer", to=role, confidence=1)


def says(answer: Any) -> ModelReply:
    """The model answers with a text, or with any other value as JSON, for `extract`."""
    return ends(reply(answer if isinstance(answer, str) else dumps(answer, "the model's answer")))


def ends(outcome: Outcome) -> ModelReply:
    """The model ends the turn with an outcome, such as a transfer."""
    return ModelReply(ChatMessage("assistant", outcome.text), outcome)


def calls(tool: str, text: str | None = None, /, **arguments: Any) -> ModelReply:
    """The model calls one of the agent's tools, with arguments by name or as a text that may be malformed."""
    function = FunctionCall(tool, dumps(arguments, "the arguments") if text is None else text)
    return ModelReply(ChatMessage("assistant", tool_calls=[ToolCall(f"call-{tool}", function)]))


def responds(value: Any, status: int = 200) -> HttpResponse:
    """A server answers with a value as JSON."""
    return HttpResponse(status, headers={"content-type": "application/json"}, body=dumps(value, "the body"))
