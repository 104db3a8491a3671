"""Holds a conversation through the official MCP client, and prints a line for each turn.

Usage: mcp_chat.py URL KEY auto|legacy MESSAGE...
"""

import asyncio
import json
import sys

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent


async def converse(client: Client, messages: list[str]) -> None:
    offered = {tool.name for tool in (await client.list_tools()).tools}
    assert offered == {"send_message", "read_conversation"}
    where: dict[str, str] = {}
    for message in messages:
        answer = await client.call_tool("send_message", {"message": message, **where})
        said, result = answer.content[0], answer.structured_content
        assert isinstance(said, TextContent) and not answer.is_error, said
        where = {"conversation": result["conversation"]}
        print(json.dumps({"text": said.text, "result": result}))
    read = await client.call_tool("read_conversation", where)
    assert [turn["message"] for turn in read.structured_content["turns"]] == messages


async def main() -> None:
    url, key, mode, *messages = sys.argv[1:]
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}) as http:
        transport = streamable_http_client(f"{url}/mcp", http_client=http)
        async with Client(transport, mode=mode) as client:
            await converse(client, messages)


if __name__ == "__main__":
    asyncio.run(main())
