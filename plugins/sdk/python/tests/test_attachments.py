import pytest
from support import agent_with

from baton import (
    Agent,
    DeniedError,
    Guard,
    LimitError,
    Needs,
    ToolResult,
    Turn,
    allow,
    block,
    done,
    fail,
    function_tool,
    mcp_tool,
    reply,
    transfer,
)
from baton.testing import Host, calls, ends, says

NEEDS = Needs(attachments=["image/*", "text/plain"], share=["booking", "seat"], context=["booking", "seat"])


def host_with(handler, needs=NEEDS):
    return Host(agent_with(handler, needs))


def host_for(*tools):
    return Host(Agent("test", instructions="Help.", tools=tools, needs=NEEDS))


def tool_message(host):
    return host.requests("model")[-1]["append"][-1]


def test_reads_a_large_file_in_parts():
    seen = []

    async def handle(turn):
        seen.append(await turn.read_attachment(turn.attachments[0]))
        seen.append(await turn.read_attachment(turn.attachments[0].id, 3, 600_000))
        return "ok"

    host, content = host_with(handle), bytes(range(251)) * 5000
    host.say(attachments=[host.files.add("a.png", "image/png", content)])
    assert seen == [content, content[3:600_003]]
    assert len(host.requests("attachment")) == 5


def test_only_counts_a_file_of_another_type():
    turns = []

    async def handle(turn):
        turns.append(turn)
        with pytest.raises(DeniedError):
            await turn.read_attachment(pdf)
        return "ok"

    host = host_with(handle)
    pdf, png = host.files.add("a.pdf", "application/pdf", b"%PDF"), host.files.add("a.png", "image/png", b"")
    host.say("look", data={"seat": "2A"}, attachments=[pdf, png])
    host.say("again")
    first, second = turns
    assert (first.attached, first.attachments, first.read_data(dict[str, str])) == (2, [png], {"seat": "2A"})
    assert (second.attached, second.attachments, second.data, second.history[0].attached) == (0, [], None, 2)
    assert [(file.id, file.message) for file in second.history_attachments] == [(png.id, 0)]


@pytest.mark.parametrize("ending", [reply("Booked."), done("Booked."), transfer("router")])
def test_what_a_tool_notes_goes_on_the_outcome(ending):
    @function_tool
    async def book(turn: Turn) -> str:
        turn.share("booking", "LL0EZ6")
        turn.show({"widget": "seats"})
        turn.attach(await turn.create_attachment("pass.txt", "text/plain", "Gate é"))
        return "booked"

    host = host_for(book)
    host.model = [calls("book"), ends(ending)]
    outcome = host.say("book it")
    assert (outcome.kind, outcome.share, outcome.data) == (ending.kind, {"booking": "LL0EZ6"}, {"widget": "seats"})
    assert [host.files.content(file) for file in outcome.attachments] == ["Gate é".encode()]
    assert (host.context, host.shared_by) == ({"booking": "LL0EZ6"}, {"booking": "test"})


def test_the_outcome_has_the_last_word_and_a_failure_carries_nothing():
    def handle(turn):
        turn.share("booking", "old")
        turn.share("seat", "2A")
        turn.attach(file)
        turn.show(1)
        if turn.message == "fail":
            return fail("no")
        return reply("ok", data=0, share={"booking": None}, attachments=[file])

    host = host_with(handle)
    file = host.files.add("a.txt", "text/plain", "a")
    host.context, host.shared_by = {"booking": "B", "seat": "the application's"}, {"booking": "other"}
    assert host.say("fail") == fail("no")
    assert host.say("hi") == reply("ok", data=0, share={"booking": None, "seat": "2A"}, attachments=[file])
    assert (host.context, host.shared_by) == ({"seat": "the application's"}, {})


@pytest.mark.parametrize(
    ("handle", "error", "words"),
    [
        (lambda turn: reply("ok", share={"other": 1}), DeniedError, "Needs.share"),
        (lambda turn: reply("ok", share=["booking"]), TypeError, "must be a dict"),
        (lambda turn: reply("ok", attachments=["unknown"]), DeniedError, "unknown"),
        (lambda turn: reply("ok", attachments="file-1"), TypeError, "must be a list"),
        (lambda turn: turn.attach(b"bytes"), TypeError, "create_attachment"),
        (lambda turn: turn.share("booking", float("nan")), ValueError, "the fact booking"),
        (lambda turn: turn.read_attachment("file-1", 0, -1), ValueError, "negative"),
        (lambda turn: turn.create_attachment("a.pdf", "application/pdf", b""), DeniedError, "Needs.attachments"),
        (lambda turn: turn.create_attachment("a.txt", "text/plain", bytes(768_001)), LimitError, "768000"),
    ],
)
def test_mistakes_are_named(handle, error, words):
    with pytest.raises(error, match=words):
        host_with(handle).say("hi")


def test_reading_needs_the_need():
    with pytest.raises(DeniedError, match="add attachments="):
        host_with(lambda turn: turn.read_attachment("file-1"), Needs()).say("hi")


def test_a_tool_shows_a_file_to_the_model_and_not_to_the_user():
    @function_tool
    async def draw(turn: Turn) -> object:
        return await turn.create_attachment("map.png", "image/png", b"png")

    host = host_for(draw)
    host.model = [calls("draw"), says("There.")]
    assert host.say("hi").attachments is None
    assert tool_message(host)["attachments"] == ["file-1"]
    assert "map.png" in tool_message(host)["content"]


def test_an_mcp_tool_is_described_by_its_server():
    host = host_for(mcp_tool("air/seat.map", on_result=lambda turn, result: turn.share("seat", result.structured)))
    files = [host.files.add("a.png", "image/png", b""), host.files.add("a.pdf", "application/pdf", b"")]
    host.tool = ToolResult("Row 2", "2A", attachments=files)
    host.model = [calls("seat_map", flight=7), says("There.")]
    assert host.say("hi").share == {"seat": "2A"}
    offered = {"type": "function", "function": {"name": "seat_map"}, "describes": "air/seat.map"}
    assert host.requests("model")[0]["tools"] == [offered]
    assert host.requests("tool") == [{"name": "air/seat.map", "arguments": {"flight": 7}}]
    assert tool_message(host)["content"] == "Row 2\n[Attached files that you may not read: 1]"
    assert tool_message(host)["attachments"] == [files[0].id]


@pytest.mark.parametrize(
    ("arguments", "result", "said"),
    [
        ("", ToolResult("Full.", is_error=True), "error: Full."),
        ("{}", DeniedError("not approved"), "error: denied: not approved"),
        ("[]", None, "error: read the arguments: they must be a JSON object"),
        ("{", None, "error: read the arguments: Expecting"),
        ("null", ToolResult("Row 2"), "instead"),
    ],
)
def test_the_model_reads_how_an_mcp_tool_went(arguments, result, said):
    host = host_for(mcp_tool("air/book", on_result=lambda turn, result: "instead"))
    host.tool, host.model = [result], [calls("book", arguments), says("So.")]
    host.say("hi")
    assert tool_message(host)["content"].startswith(said)
    assert host.logs == []


def test_a_guard_reads_files():
    async def check(subject):
        contents = [await subject.read_attachment(file) for file in subject.attachments]
        return block(f"{subject.attached} {subject.data}") if b"secret" in contents else allow()

    host = Host(Guard("test", check=check, needs=Needs(attachments=["*/*"])))
    assert host.check("", data=7, attachments=[host.files.add("a", "text/plain", "secret")]) == block("1 7")
    assert host.check("hi") == allow()
