import json
from pathlib import Path

import jsonschema
import pytest
from pydantic import BaseModel
from support import agent_with, run

import baton
from baton import ChatMessage, Envelope, HttpRequest, HttpResponse, Limits, Task, TaskResult, ToolRequest, ToolResult
from baton.testing import Host, calls, responds, says

SCHEMAS = Path(__file__).parents[4] / "abi" / "validate" / "schemas"
URL = "https://api.example.com/v1/orders"


class Refund(BaseModel):
    euros: int


def play(action, needs=None, **scripts):
    """Run one action in a turn, and give its value and the host. Each request must suit the ABI's schema."""
    values = []

    async def handle(turn):
        values.append(await action(turn))
        return "ok"

    host = Host(agent_with(handle, needs) if needs else agent_with(handle))
    vars(host).update(scripts)
    host.say("hi")
    for name, request in host.calls:
        jsonschema.validate(request, json.loads((SCHEMAS / f"{name}-request.json").read_text(encoding="utf-8")))
    return values[0], host


@pytest.mark.parametrize(
    ("arguments", "sent"),
    [
        ({}, {}),
        ({"params": {"q": "a b&é", "n": [1, 2], "none": None}}, {"url": URL + "?q=a%20b%26%C3%A9&n=1&n=2"}),
        ({"params": {"card": "{{card:x7k2q6mzpa}}"}}, {"url": URL + "?card={{card:x7k2q6mzpa}}"}),
        ({"url": URL + "?a=1#top", "params": {"b": 2}}, {"url": URL + "?a=1&b=2"}),
        (
            {"json": Refund(euros=5)},
            {"method": "POST", "headers": {"Content-Type": "application/json"}, "body": '{"euros":5}'},
        ),
        (
            {"json": [], "headers": {"content-type": "a/b"}},
            {"method": "POST", "headers": {"content-type": "a/b"}, "body": "[]"},
        ),
        ({"method": "put", "body": b"\x00\xff"}, {"method": "PUT", "body_base64": "AP8="}),
    ],
)
def test_http_requests(arguments, sent):
    _, host = play(lambda turn: turn.http(**{"url": URL} | arguments), http=HttpResponse())
    assert host.requests("http") == [{"method": "GET", "url": URL} | sent]


def test_any_status_is_a_response():
    response, _ = play(lambda turn: turn.http(URL), http=lambda request: responds({"euros": 5}, 404))
    assert (response.ok, response.json(), response.read(Refund)) == (False, {"euros": 5}, Refund(euros=5))
    assert HttpResponse(body_base64="Yf8=").text == "a\ufffd"


def test_storage():
    async def use(turn):
        await turn.kv.swap("a/1", None, Refund(euros=1))
        await turn.kv.set("b", False)
        for conflict in turn.kv.swap("a/1", None, 2), turn.kv.swap("a/1", 3, 2), turn.kv.delete("b", expect=7):
            with pytest.raises(baton.ConflictError):
                await conflict
        with pytest.raises(ValueError, match="delete the key"):
            await turn.kv.set("b", None)
        await turn.kv.swap("a/1", await turn.kv.get("a/1"), {"euros": 2})
        await turn.kv.delete("old")
        return [await turn.kv.get("a/1", Refund), await turn.kv.get("b"), await turn.kv.get("c", Refund)]

    values, host = play(use, kv={"old": 1})
    assert values == [Refund(euros=2), False, None]
    assert host.kv == {"a/1": {"euros": 2}, "b": False}
    assert play(lambda turn: turn.kv.keys("a/"), kv=host.kv)[0] == ["a/1"]


def test_the_operators_tools():
    result, _ = play(
        lambda turn: turn.call_tool("shop/refund", Refund(euros=5)),
        tool=lambda request: ToolResult("Paid.", request.arguments),
    )
    assert (result.content, result.read(Refund)) == ("Paid.", Refund(euros=5))


def test_structured_output():
    messages = [ChatMessage("user", "five"), {"role": "user", "content": "euros"}]
    refund, host = play(lambda turn: turn.extract(Refund, "Read it.", messages=messages), model=says({"euros": 5}))
    assert refund == Refund(euros=5)
    (request,) = host.requests("model")
    assert request.keys() == {"system", "messages", "response_schema"}
    assert request["response_schema"]["required"] == ["euros"]


def test_delegation():
    envelope = Envelope("Price it", ["Priced"], return_format=Refund, limits=Limits(model_calls=0))
    (priced, refused), host = play(
        lambda turn: turn.delegate(Task("billing", envelope), Task("stranger", envelope)),
        delegate=[TaskResult("done", {"euros": 5})],
    )
    assert priced.read(Refund) == Refund(euros=5)
    with pytest.raises(ValueError, match="target_not_declared"):
        refused.read(Refund)
    sent = host.requests("delegate")[0]["tasks"][0]["envelope"]
    assert (sent["limits"], sent["return_format"]["required"]) == ({"model_calls": 0}, ["euros"])


def test_emit_and_log():
    async def speak(turn):
        turn.log("half \udc80", "warn")
        await turn.emit("One moment. ")
        with pytest.raises(ValueError, match=r"write log\(message, level\)"):
            turn.log("info", "The arguments are swapped.")

    _, host = play(speak)
    assert (host.logs, host.history[1].text) == ([("warn", r"half \udc80")], "One moment. ok")


def test_a_refused_log_line_is_dropped():
    agent = agent_with(lambda turn: turn.log("x") or "ok")
    assert run(agent, "handle", host=lambda name, request: '{"error": {"code": "limit"}}')["text"] == "ok"


@pytest.mark.parametrize(
    ("action", "need"),
    [
        (lambda turn: turn.model(), "model=True"),
        (lambda turn: turn.kv.get("k"), "kv=True"),
        (lambda turn: turn.http(URL), "http="),
        (lambda turn: turn.call_tool("shop/refund"), "tools="),
        (lambda turn: turn.delegate(), "delegate="),
    ],
)
def test_a_capability_that_is_not_needed_is_denied_with_the_need_to_add(action, need):
    with pytest.raises(baton.DeniedError, match=f"add {need}") as denial:
        play(action, baton.Needs(), model=says("a"), http=HttpResponse(), tool=ToolResult(), delegate=TaskResult())
    assert denial.value.code == "denied"


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda turn: turn.http("https://api.example.com/v10"), "Needs.http"),
        (lambda turn: turn.http(URL, headers={"a": "{{secret:other}}"}), "Needs.secrets"),
        (lambda turn: turn.call_tool("shop/close"), "Needs.tools"),
        (lambda turn: turn.model(), "no script"),
    ],
)
def test_the_scripted_host_denies_what_the_real_one_would(action, message):
    with pytest.raises(baton.DeniedError, match=message):
        play(action, http=HttpResponse(), tool=ToolResult())


def test_a_prefix_may_come_from_the_config_and_can_lists_what_is_needed_and_scripted():
    async def fetch(turn):
        return turn.can, (await turn.http(URL)).status

    needs = baton.Needs(model=True, http=["{{config:api}}"])
    got, _ = play(fetch, needs, config={"api": URL}, http=HttpResponse(204), tool=ToolResult())
    assert got == (["http"], 204)


def test_a_fault_in_a_script_reaches_the_test_through_the_tool_loop():
    @baton.function_tool
    async def fetch(turn: baton.Turn):
        return await turn.http(URL)

    with pytest.raises(AssertionError, match="the script for http has no reply left"):
        play(lambda turn: turn.ask(tools=[fetch]), model=[calls("fetch"), says("Sorry.")], http=[])


def test_a_guard_is_given_each_kind_of_subject():
    def check(subject):
        thing = subject.tool_request or subject.http_request or subject.envelope
        return baton.block(subject.at, repr(thing))

    host = Host(baton.Guard("test", check=check))
    things = {
        "tool": ToolRequest("shop/refund", {"euros": 900}),
        "http": HttpRequest(URL, "POST", body="x"),
        "envelope": Envelope("Pay", ["Paid"]),
    }
    for at, thing in things.items():
        assert host.check(thing) == baton.block(at, repr(thing))
    with pytest.raises(AssertionError, match="call check"):
        host.say("hi")
