from baton import Agent, Needs, ToolResult, Turn, function_tool, mcp_tool

MOST = 750 << 10


@function_tool
async def copy(turn: Turn) -> ToolResult:
    """Copy parts of the file."""
    file = turn.attachments[0]
    whole = await turn.read_attachment(file)
    for part in whole[:MOST], whole[-MOST:], await turn.read_attachment(file, 5, 600_000):
        turn.attach(await turn.create_attachment("part", file.type, part))
    turn.share("size", len(whole))
    turn.show(turn.data)
    return ToolResult("copied", attachments=[await turn.create_attachment("note", "text/plain", "A note.")])


agent = Agent(
    name="python",
    instructions="Copy.",
    tools=[copy, mcp_tool("air/seat_map", on_result=lambda turn, result: turn.share("seat", result.structured))],
    needs=Needs(attachments=["application/octet-stream", "text/plain"], share=["size", "seat"]),
)
