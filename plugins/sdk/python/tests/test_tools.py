import sys
from datetime import date
from typing import Annotated, Literal

import deferred
import pytest
from pydantic import BaseModel, Field

from baton import Agent, FunctionTool, ToolError, Turn, UnavailableError, docstring, done, function_tool, transfer
from baton.testing import Host, calls, ends, says


class Guest(BaseModel):
    name: str


@function_tool
async def book(
    turn: Turn,
    guest: Guest,
    day: date,
    nights: Annotated[int, Field(ge=1, description="From the hint.")] = 1,
    board: Literal["none", "half"] = "none",
    tip: float = Field(default=0),
) -> dict:
    """Book a room.

    Args:
        guest: Who stays.
        nights: From the docstring.

    Returns:
        The booking.
    """
    return {"by": turn.user, "guest": guest, "day": day, "nights": nights, "board": board, "tip": tip}


def answer(tool, text):
    """Give what the model reads after it has called a tool, and the host."""
    host = Host(Agent("test", instructions="Help.", tools=[tool]))
    host.model = [calls(tool.name, text), says("Done.")]
    assert host.say("go").text == "Done."
    return host.requests("model")[1]["append"][1]["content"], host


def test_the_schema_comes_from_hints_and_the_docstring():
    schema = book.params_json_schema
    assert (book.name, book.description, schema["required"]) == ("book", "Book a room.", ["guest", "day"])
    assert schema["properties"] == {
        "guest": {"$ref": "#/$defs/Guest", "description": "Who stays."},
        "day": {"type": "string", "format": "date"},
        "nights": {"type": "integer", "minimum": 1, "default": 1, "description": "From the hint."},
        "board": {"type": "string", "enum": ["none", "half"], "default": "none"},
        "tip": {"type": "number", "default": 0},
    }


def test_arguments_are_read_and_the_result_is_written():
    text, _ = answer(book, '{"guest": {"name": "Jo"}, "day": "2027-05-03"}')
    assert text == '{"by":"user","guest":{"name":"Jo"},"day":"2027-05-03","nights":1,"board":"none","tip":0}'


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", "guest: Missing"),
        ("{", "Invalid JSON"),
        ("[1]", "Unexpected positional"),
        ('{"guest": {}}', "guest.name: Field required"),
        ('{"nights": 0}', "nights: Input should be greater"),
        ('{"tip": NaN}', "tip: Input should be a finite"),
        ('{"turn": 1}', "turn: Unexpected"),
    ],
)
def test_bad_arguments_go_back_to_the_model(text, fault):
    got, host = answer(book, text)
    assert got.startswith("error: read the arguments: ")
    assert fault in got
    assert not host.logs


def test_an_exception_goes_to_the_model_and_its_traceback_to_the_log():
    @function_tool
    def stock(item: str) -> int:
        if not item:
            raise ToolError("name an item")
        return {}[item]

    got, host = answer(stock, '{"item": "pen"}')
    assert got == "error: KeyError: 'pen'"
    assert host.logs[0][0] == "error"
    assert "return {}[item]" in host.logs[0][1]
    got, host = answer(stock, '{"item": ""}')
    assert (got, host.logs) == ("error: name an item", [])


def test_a_result_that_json_cannot_hold_is_an_error_for_the_model():
    assert "price is nan" in answer(function_tool(lambda: {"price": float("nan")}, name_override="a"), "")[0]
    assert answer(function_tool(lambda: "\udc80", name_override="a"), "null")[0] == r"\udc80"


def test_a_tool_is_still_a_function_and_its_parameters_may_have_any_name():
    @function_tool(name_override="join", description_override="Joins.")
    def tool(json: str, schema: str, model_config: str, _private: str) -> str:
        return json + schema + model_config + _private

    assert (tool.name, tool.description, tool("a", "b", "c", "d")) == ("join", "Joins.", "abcd")
    assert answer(tool, '{"json": "a", "schema": "b", "model_config": "c", "_private": "d"}')[0] == "abcd"


def test_methods_and_raw_schemas_make_tools():
    class Shop:
        def price(self, item: str) -> str:
            return item + " is free"

    assert answer(function_tool(Shop().price), '{"item": "tea"}')[0] == "tea is free"
    assert answer(FunctionTool("echo", "", {"type": "object"}, lambda turn, text: text), "{")[0] == "{"


def test_hints_may_be_deferred():
    assert answer(deferred.greet, '{"guest": {"name": "Jo"}}')[0] == "Jo, says user"
    with pytest.raises(TypeError, match="amount in the tool unreadable: name 'Decimal' is not defined"):
        function_tool(deferred.unreadable)


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are lazy from 3.14")
def test_a_lazy_return_type_need_not_exist():
    @function_tool
    def greet(guest: Guest) -> Later:  # noqa: F821
        return guest.name

    assert answer(greet, '{"guest": {"name": "Jo"}}')[0] == "Jo"


def test_a_function_that_cannot_be_a_tool_is_refused():
    def untyped(a): ...
    def spread(*a: int): ...
    def late(a: int, turn: Turn): ...
    def finish(): ...

    for function, message in [
        (untyped, "needs a type hint"),
        (spread, "by its name"),
        (late, "must be the first"),
        (finish, "the host keeps"),
        (lambda: 1, "cannot name a tool"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            function_tool(function)


@pytest.mark.parametrize(
    "rest",
    [
        "Args:\n    city (str): Where, as in\n        the list: Oslo.\n    day: When.\n\nReturns:\n    day: No.",
        "Args:\n  city: Where, as in the list: Oslo.\n  day: When.\n\nNote:\n  day: No.",
        ":param str city: Where, as in\n    the list: Oslo.\n:type city: str\n:param day: When.\n:returns: No.",
        "Parameters\n----------\ncity : str\n    Where, as in\n    the list: Oslo.\nday\n    When.\n\nReturns\n-------\nstr\n    No.",  # noqa: E501
    ],
)
def test_docstring_styles(rest):
    assert docstring.parse("Find rooms.\n\nUse it first.\n\n" + rest) == (
        "Find rooms.\n\nUse it first.",
        {"city": "Where, as in the list: Oslo.", "day": "When."},
    )


@function_tool
def advance(turn: Turn) -> str:
    turn.state = "paying"
    return "ok"


@function_tool
def pay():
    return done("Paid.")


def test_instructions_and_tools_follow_the_state_and_an_outcome_ends_the_turn():
    async def instructions(turn):
        return f"Step: {turn.state}"

    host = Host(Agent("test", instructions=instructions, tools=lambda turn: [pay] if turn.state else [advance]))
    host.model = [calls("pay"), calls("advance"), calls("pay")]
    assert host.say("go") == done("Paid.")
    requests = host.requests("model")
    assert [(request["system"], request["tools"][0]["function"]["name"]) for request in requests] == [
        ("Step: None", "advance"),
        ("Step: None", "advance"),
        ("Step: paying", "pay"),
    ]
    assert requests[1]["append"][1]["content"] == 'error: there is no tool named "pay" at this step'


def test_the_hosts_tools_are_left_to_it_and_the_message_goes_back_unchanged():
    both = calls("advance")
    both.message.tool_calls[0].extra_content = {"signature": "abc"}
    both.message.tool_calls += calls("transfer_to_billing").message.tool_calls
    malformed = transfer("billing")
    malformed.envelope = {"task": 7}
    host = Host(Agent("test", instructions="Help.", tools=[advance]))
    host.model = [both, ends(malformed)]
    assert host.say("go").envelope == {"task": 7}
    sent, answered = host.requests("model")[1]["append"]
    assert sent["tool_calls"][0]["extra_content"] == {"signature": "abc"}
    assert answered == {"role": "tool", "content": "ok", "tool_call_id": "call-advance"}
    assert host.state == "paying"


@pytest.mark.parametrize(("most", "last_rounds"), [(1, [None]), (3, [None, None, True])])
def test_the_loop_is_bounded(most, last_rounds):
    host = Host(Agent("test", instructions="Help.", tools=[advance], max_calls=most))
    host.model = calls("advance")
    assert f"after {most} calls" in host.say("go").message
    assert [request.get("last_round") for request in host.requests("model")] == last_rounds


def test_a_model_that_is_out_of_reach_fails_the_turn():
    host = Host(Agent("test", instructions="Help."))
    host.model = UnavailableError("it is down")
    outcome = host.say("go")
    assert (outcome.kind, outcome.message) == ("error", "ask the model: unavailable: it is down")


def test_the_arguments_of_ask_take_the_place_of_the_agents():
    agent = Agent("test", instructions="Help.", tools=[advance])
    agent.handle(lambda turn: turn.ask("Be brief.", tools=[], stream=True))
    host = Host(agent)
    host.model = says("Hi.")
    assert (host.say("go").text, host.emitted) == ("", "Hi.")
    assert host.requests("model") == [{"system": "Be brief.", "stream": True, "transfers": True}]
