import base64
import json
from datetime import datetime
from pathlib import Path

import pytest
from support import agent_with, run

import baton
from baton.testing import calls, says
from baton.wire import dumps

VECTORS = Path(__file__).parents[4] / "abi" / "vectors"


def cases(file, keep=lambda case: True):
    found = [case for case in json.loads((VECTORS / file).read_text(encoding="utf-8")) if keep(case)]
    assert found
    return pytest.mark.parametrize("case", found, ids=[case["name"] for case in found])


def assert_shows(got, expected):
    """Compare JSON with the attributes through which a vendor reads it."""
    if isinstance(got, datetime):
        assert got == datetime.fromisoformat(expected)
    elif isinstance(expected, list):
        for item, expected_item in zip(got, expected, strict=True):
            assert_shows(item, expected_item)
    elif isinstance(got, dict):
        assert got.keys() == expected.keys()
        for key in got:
            assert_shows(got[key], expected[key])
    elif isinstance(expected, dict):
        for key, value in expected.items():
            assert_shows(getattr(got, "from_" if key == "from" else key), value)
    else:
        assert got == expected
        assert type(got) is type(expected)


@cases("turns.json")
def test_turns(case):
    seen = []
    run(agent_with(lambda turn: seen.append(turn) or "ok"), "handle", case["text"])
    assert_shows(seen[0], case["expect"])
    for name in "history", "history_omitted", "envelope", "delegated", "inherited", "rejection", "targets", "can":
        assert name in case["expect"] or not getattr(seen[0], name)


@cases("replies.json")
def test_replies(case):
    expect, seen = case["expect"], []
    calls = {
        "log": lambda turn: turn.log("x"),
        "emit": lambda turn: turn.emit("x"),
        "match": lambda turn: turn.match(),
        "model": lambda turn: turn.model(),
        "http": lambda turn: turn.http("https://example.com/"),
        "kv": lambda turn: turn.kv.keys() if "keys" in expect.get("ok", {}) else turn.kv.get("k"),
        "tool": lambda turn: turn.call_tool("a/b"),
        "delegate": lambda turn: turn.delegate(),
    }

    async def handle(turn):
        pending = calls[case["import"]](turn)
        seen.append(pending and await pending)
        return "ok"

    def host(name, request):
        assert name == case["import"]
        return case["text"]

    if "error" in expect:
        with pytest.raises(baton.HostError) as refusal:
            run(agent_with(handle), "handle", host=host)
        assert_shows(refusal.value, expect["error"])
        return
    run(agent_with(handle), "handle", host=host)
    ok = expect["ok"]
    whole = {"log": None, "emit": None, "kv": ok.get("keys", ok.get("value")), "delegate": ok.get("results")}
    assert_shows(seen[0], whole.get(case["import"], ok))
    if "body_base64" in ok:
        assert seen[0].content == base64.b64decode(ok["body_base64"])


def envelope_of(fields):
    fields = {key: value for key, value in fields.items() if key != "version" and value not in ({}, None)}
    if fields["constraints"] == []:
        del fields["constraints"]
    if "decisions" in fields:
        fields["decisions"] = [baton.Decision(**decision) for decision in fields["decisions"]]
    if "claims" in fields:
        fields["claims"] = [
            baton.Claim(**claim | {"checked_at": datetime.fromisoformat(claim["checked_at"])})
            for claim in fields["claims"]
        ]
    return baton.Envelope(**fields)


@cases("writes.json")
def test_writes(case):
    want = case["outcome"]

    def handle(turn):
        turn.state = want.get("state", turn.state)
        extras = {name: want[name] for name in ("data", "share", "attachments") if name in want}
        match want:
            case {"kind": "transfer"}:
                envelope = envelope_of(want["envelope"]) if "envelope" in want else None
                return baton.transfer(want["to"], envelope, text=want.get("text", ""), **extras)
            case {"kind": "result", "result": result}:
                answer = {"done": baton.completed, "blocked": baton.blocked}[result["status"]]
                return answer(result["value"], changed=result["changed"], unverified=result["unverified"])
            case {"kind": "error"}:
                return baton.fail(want["message"])
        return {"reply": baton.reply, "done": baton.done}[want["kind"]](want["text"], **extras)

    # As text, since 0 == False in Python.
    got = run(agent_with(handle), "handle", '{"state": "earlier"}')
    assert json.dumps(got, sort_keys=True) == json.dumps(want, sort_keys=True)


@cases("attachments.json")
def test_attachments(case):
    seen, left = [], list(case["calls"])

    async def handle(turn):
        if read := case.get("read"):
            content = await turn.read_attachment(read["id"], read.get("offset", 0), read.get("length"))
            seen.append(base64.b64encode(content).decode())
        else:
            name, type_, body = case["create"].values()
            seen.append(await turn.create_attachment(name, type_, base64.b64decode(body)))
        return "ok"

    def host(name, request):
        assert (name, json.loads(request)) == ("attachment", left[0]["request"])
        return json.dumps(left.pop(0)["reply"])

    try:
        run(agent_with(handle), "handle", host=host)
        assert_shows(seen[0], case["expect"]["ok"])
    except baton.HostError as refusal:
        assert_shows(refusal, case["expect"]["error"])
    assert left == []


@cases("tool-messages.json")
def test_tool_messages(case):
    requests, replies = [], [calls("seat_map", flight=7), case["reply"], says("So.")]

    def host(name, request):
        requests.append(json.loads(request))
        reply = replies.pop(0)
        return dumps(reply if name == "tool" else {"ok": reply}, "the reply")

    run(baton.Agent("test", instructions="Help.", tools=[baton.mcp_tool("air/seat_map")]), "handle", host=host)
    assert requests[0]["tools"] == [{"type": "function", "function": {"name": "seat_map"}, "describes": "air/seat_map"}]
    assert requests[1] == {"name": "air/seat_map", "arguments": {"flight": 7}}
    assert requests[2]["append"][1] == {"role": "tool", "tool_call_id": "call-seat_map"} | case["message"]


@cases("guard-inputs.json")
def test_guard_inputs(case):
    seen, expect = [], dict(case["expect"])
    run(baton.Guard("test", check=lambda subject: seen.append(subject) or baton.allow()), "guard", case["text"])
    if "request" in expect:
        expect[f"{expect['at']}_request"] = expect.pop("request")
    assert_shows(seen[0], expect)
    for name in "text", "envelope", "to", "tool_request", "http_request", "config", "can":
        assert name in expect or not getattr(seen[0], name)


@cases("guard-answer.json", lambda case: case.get("writable"))
def test_guard_answers(case):
    fields = dict(case["document"])
    make = {"allow": baton.allow, "block": baton.block, "rewrite": baton.rewrite, "error": baton.cannot_judge}
    verdict = make[fields.pop("verdict")](*fields.values())
    assert run(baton.Guard("test", check=lambda subject: verdict), "guard") == case["document"]
