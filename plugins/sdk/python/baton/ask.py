"""The tool loop."""

import traceback
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from .attachment import Attachment, ids_of
from .chat import ChatMessage, ToolCall
from .errors import HostError
from .outcome import Outcome, fail
from .replies import ToolResult
from .tool import FunctionTool, ToolError, by_name, is_host_tool
from .wire import dumps, escape_surrogates, resolved

if TYPE_CHECKING:
    from .turn import Turn

Instructions: TypeAlias = str | Callable[["Turn"], str | Awaitable[str]]
Tools: TypeAlias = (
    Sequence[FunctionTool] | Callable[["Turn"], Sequence[FunctionTool] | Awaitable[Sequence[FunctionTool]]]
)

# The innermost frames of a tool's traceback that are logged.
_MAX_FRAMES = 20


@dataclass(slots=True)
class Prompt:
    instructions: Instructions
    tools: Tools
    stream: bool
    max_calls: int

    def __post_init__(self) -> None:
        if not isinstance(self.instructions, str) and not callable(self.instructions):
            raise TypeError(f"instructions must be a str or a function of the turn, not {self.instructions!r:.80}")
        if isinstance(self.tools, FunctionTool):
            raise TypeError(f"tools must be a list: write tools=[{self.tools.name}]")
        if not callable(self.tools):
            self.tools = list(by_name(self.tools).values())
        if self.max_calls < 1:
            raise ValueError(f"max_calls must be at least 1, not {self.max_calls}")


async def ask(turn: "Turn", prompt: Prompt) -> Outcome:
    exchange: list[ChatMessage] = []
    for calls in range(1, prompt.max_calls + 1):
        system = await resolved(prompt.instructions(turn)) if callable(prompt.instructions) else prompt.instructions
        if not isinstance(system, str):
            raise TypeError(f"the function for instructions must return a str, not {type(system).__name__}")
        tools = by_name(await resolved(prompt.tools(turn)) if callable(prompt.tools) else prompt.tools)
        try:
            reply = await turn.model(
                system,
                append=exchange,
                tools=list(tools.values()),
                stream=prompt.stream,
                transfers=True,
                last_round=1 < calls == prompt.max_calls,
            )
        except HostError as error:
            return fail(f"ask the model: {error}")
        if reply.outcome:
            return reply.outcome
        if not reply.message.tool_calls:
            return fail("ask the model: the host gave neither an outcome nor a tool call")
        exchange.append(reply.message)
        for call in reply.message.tool_calls:
            # The host carries out calls of its own tools, on the next request.
            if not is_host_tool(call.function.name):
                answer = await _run(turn, tools, call)
                if isinstance(answer, Outcome):
                    return answer
                exchange.append(answer)
    return fail(
        f"the model was still calling tools after {prompt.max_calls} calls; simplify the tools, or raise max_calls"
    )


async def _run(turn: "Turn", tools: dict[str, FunctionTool], call: ToolCall) -> Outcome | ChatMessage:
    name = call.function.name
    try:
        if name not in tools:
            raise ToolError(f'there is no tool named "{name}" at this step')
        result = await resolved(tools[name].on_invoke_tool(turn, call.function.arguments))
        return result if isinstance(result, Outcome) else _message(call, result)
    except ToolError as error:
        return _message(call, f"error: {error}")
    except Exception as error:
        turn.log(f"the tool {name} failed:\n{traceback.format_exc(-_MAX_FRAMES).rstrip()}", "error")
        return _message(call, f"error: {type(error).__name__}: {error}")


def _message(call: ToolCall, result: Any) -> ChatMessage:
    if isinstance(result, ToolResult):
        files = ids_of(result.attachments)
        text = ("error: " if result.is_error else "") + result.content
        if result.attached > len(files):
            text += f"\n[Attached files that you may not read: {result.attached - len(files)}]"
    else:
        files = [result.id] if isinstance(result, Attachment) else []
        text = result if isinstance(result, str) else dumps(result, "the tool's result")
    return ChatMessage("tool", escape_surrogates(text), tool_call_id=call.id, attachments=files or None)
