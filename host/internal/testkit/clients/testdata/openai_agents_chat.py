"""Holds a conversation through OpenAI's Agents SDK, and prints a line for each turn.

Usage: openai_agents_chat.py URL KEY plain|stream resend|chain MESSAGE...
"""

import asyncio
import json
import os
import sys

from agents import (
    Agent,
    Runner,
    RunResult,
    RunResultStreaming,
    TResponseInputItem,
    set_tracing_disabled,
)
from openai import AsyncOpenAI


async def run(
    mode: str, items: list[TResponseInputItem], previous: str | None
) -> RunResult | RunResultStreaming:
    agent: Agent[None] = Agent(name="Desk", instructions="Be brief.", model="baton")
    if mode == "plain":
        return await Runner.run(agent, items, previous_response_id=previous)
    result = Runner.run_streamed(agent, items, previous_response_id=previous)
    deltas = [
        event.data.delta
        async for event in result.stream_events()
        if event.type == "raw_response_event"
        and event.data.type == "response.output_text.delta"
    ]
    assert "".join(deltas) == result.final_output
    return result


async def main() -> None:
    url, key, mode, memory, *messages = sys.argv[1:]
    os.environ["OPENAI_BASE_URL"], os.environ["OPENAI_API_KEY"] = f"{url}/v1", key
    set_tracing_disabled(True)  # Traces would go to OpenAI.
    items: list[TResponseInputItem] = []
    previous = None
    for message in messages:
        said: TResponseInputItem = {"role": "user", "content": message}
        result = await run(mode, [*items, said], previous)
        assert result.last_response_id
        if memory == "chain":
            previous = result.last_response_id
        else:
            items = result.to_input_list()
        stored = await AsyncOpenAI().responses.retrieve(result.last_response_id)
        turn = (stored.model_extra or {})["baton"]
        print(json.dumps({"text": result.final_output, "result": turn}))


if __name__ == "__main__":
    asyncio.run(main())
