import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import BaseModel
from support import agent_with, host_with, run

from baton import Agent, Envelope, Guard, Handoff, Needs, Reject, Topic, allow, block, function_tool, reply
from baton.testing import Host, says

TOPICS = [Topic("delivery", "When an order arrives", ["where is it?"])]


class Order(BaseModel):
    order_id: str


@function_tool
def track(order_id: str) -> str:
    return order_id


def test_declares_what_it_was_given():
    agent = Agent(
        name="orders",
        version="1.0.0",
        instructions="Help.",
        topics=TOPICS,
        handoffs=[Handoff(to="billing", when="Refunds", examples=["refund me"])],
        done="It is known.",
        needs=Needs(kv=True, http=["https://example.com/"]),
        accepts=Order,
        config={"type": "object"},
    )
    assert agent.exports().keys() == {"describe", "scope", "transfers", "handle"}
    assert run(agent, "describe") == {
        "name": "orders",
        "version": "1.0.0",
        "needs": {"model": True, "kv": True, "http": ["https://example.com/"]},
        "config": {"type": "object"},
    }
    scope = run(agent, "scope")
    assert scope["topics"] == [
        {"topic": "delivery", "description": "When an order arrives", "examples": ["where is it?"]}
    ]
    assert scope["accepts"]["required"] == ["order_id"]
    assert run(agent, "transfers") == {
        "transfers": [{"to": "billing", "when": "Refunds", "examples": ["refund me"]}],
        "otherwise": "router",
        "done": "It is known.",
    }


def test_a_bare_agent_and_a_guard_export_no_more_than_they_have():
    agent = agent_with(lambda turn: "Hello.", needs=None)
    assert agent.exports().keys() == {"describe", "handle"}
    assert run(agent, "describe") == {"name": "test", "version": "1.0.0"}
    assert Guard("test", check=lambda subject: allow()).exports().keys() == {"describe", "guard"}


def test_instructions_leave_a_shared_needs_alone():
    needs = Needs(kv=True)
    assert Agent("a", instructions="Help.", needs=needs).needs.model
    assert not needs.model


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"instructions": ""}, "give it instructions"),
        ({"name": ""}, "needs a name"),
        ({"topics": TOPICS}, "say when it has finished"),
        ({"handoffs": [Handoff("billing", "Refunds")]}, "needs topics"),
        ({"accepts": Order}, "needs topics"),
        ({"topics": ["delivery"]}, "a list of Topic"),
        ({"handoffs": [Agent("billing")]}, "a list of Handoff"),
        ({"needs": {"kv": True}}, "must be a Needs"),
        ({"tools": [len]}, "put @function_tool above it"),
        ({"tools": track}, r"tools=\[track\]"),
        ({"tools": [track, track]}, "two tools are named"),
        ({"instructions": ["Help."]}, "must be a str or a function"),
        ({"max_calls": 0}, "at least 1"),
    ],
)
def test_a_faulty_definition_says_what_to_do(fields, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Agent(**{"name": "test", "instructions": "Help."} | fields).exports()


@pytest.mark.parametrize(
    "define", [lambda: Needs(http="https://a/"), lambda: Topic("a", "b", "c"), lambda: Envelope("Task", "Done")]
)
def test_a_string_is_no_list_of_strings(define):
    with pytest.raises(TypeError, match="must be a list of strings"):
        define()


def test_a_second_handler_is_refused():
    with pytest.raises(ValueError, match="twice"):
        agent_with(str).handle(str)


def test_the_default_handler_asks_the_model():
    host = Host(Agent("test", instructions="Help."))
    host.model = [says("On Friday.")]
    assert host.say("when?") == reply("On Friday.")
    assert host.calls == [("model", {"system": "Help.", "transfers": True})]


def test_a_handlers_exception_is_not_caught():
    with pytest.raises(ZeroDivisionError):
        host_with(lambda turn: 1 / 0).say("hi")


def test_a_wrong_return_value_is_named():
    with pytest.raises(TypeError, match=r"a str or an Outcome.*not None"):
        host_with(lambda turn: None).say("hi")
    with pytest.raises(TypeError, match="text must be a str, not dict"):
        reply({"a": 1})
    with pytest.raises(TypeError, match=r"must return allow\(\).*not True"):
        Host(Guard("test", check=lambda subject: True)).check("hi")
    agent = agent_with(str)
    agent.accept(lambda envelope: False)
    with pytest.raises(TypeError, match="None or a Reject"):
        Host(agent).receive(Envelope("Task", ["Done"]))


def test_accept_refuses_or_takes_an_envelope():
    agent = agent_with(lambda turn: turn.read_inputs(Order).order_id)

    @agent.accept
    async def accept(envelope):
        return None if envelope.read_inputs(Order).order_id.isdigit() else Reject("inputs.order_id", "Use digits.")

    host = Host(agent)
    assert host.receive(Envelope("Track", ["Known"], {"order_id": "x"})) == Reject("inputs.order_id", "Use digits.")
    assert host.envelope is None
    assert host.receive(Envelope("Track", ["Known"], {"order_id": "7"})) is None
    assert host.say("hi").text == "7"


def test_an_agent_guards_too():
    agent = agent_with(lambda turn: "Hello.")

    @agent.guard
    async def check(subject):
        return block("Barred.") if await subject.kv.get(subject.agent) else allow()

    host = Host(agent)
    host.kv = {"tips": True}
    assert host.check("hi", at="reply", agent="tips") == block("Barred.")
    assert host.check("hi", agent="billing") == allow()
    assert host.say("hi").text == "Hello."


def test_in_a_module_it_calls_the_runtime_and_needs_no_pydantic():
    program = """
import json, sys, types
sys.modules["pydantic"] = None
sys.modules["_baton"] = types.SimpleNamespace(call=lambda name, request: json.dumps({"ok": {"value": request}}))
import baton
agent = baton.Agent("plain")
agent.handle(lambda turn: turn.kv.get(turn.message))
handle = agent.exports()["handle"]
before = set(sys.modules)
try:
    handle('{"message": "k"}').send(None)
except StopIteration as end:
    print(json.loads(end.value)["text"], set(sys.modules) - before)
baton.prepare(int)
"""
    ran = subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert ran.stdout == '{"op":"get","key":"k"} set()\n', ran.stderr
    assert "to dependencies in pyproject.toml" in ran.stderr


def test_outside_a_module_there_is_no_host():
    with pytest.raises(RuntimeError, match=r"baton\.testing"):
        run(agent_with(lambda turn: turn.emit("x")), "handle")
