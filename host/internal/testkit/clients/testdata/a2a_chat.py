"""Holds a conversation through the A2A client, and prints a line of JSON for each turn.

Usage: a2a_chat.py URL KEY plain|stream MESSAGE...
"""

import asyncio
import json
import sys

import httpx
from a2a.client import Client, ClientConfig, create_client
from a2a.helpers import get_artifact_text, new_text_message
from a2a.types import GetTaskRequest, Role, SendMessageRequest, Task, TaskState
from google.protobuf.json_format import MessageToDict


async def send(client: Client, context: str | None, text: str) -> tuple[str, Task]:
    """Returns the answer as it arrived, and the task as it is stored."""
    message = new_text_message(text, context_id=context, role=Role.ROLE_USER)
    answer, task_id = "", ""
    async for event in client.send_message(SendMessageRequest(message=message)):
        if event.HasField("task"):
            task_id = event.task.id
            answer += "".join(map(get_artifact_text, event.task.artifacts))
        elif event.HasField("artifact_update"):
            answer += get_artifact_text(event.artifact_update.artifact)
    return answer, await client.get_task(GetTaskRequest(id=task_id))


async def main() -> None:
    url, key, mode, *messages = sys.argv[1:]
    headers = {"Authorization": f"Bearer {key}"}
    async with httpx.AsyncClient(headers=headers, timeout=120) as http:
        config = ClientConfig(streaming=mode == "stream", httpx_client=http)
        client = await create_client(url, config)
        context = None
        for message in messages:
            text, task = await send(client, context, message)
            assert task.status.state == TaskState.TASK_STATE_COMPLETED
            context = task.context_id
            result = MessageToDict(task.metadata)["baton"]
            print(json.dumps({"text": text, "result": result}))


if __name__ == "__main__":
    asyncio.run(main())
