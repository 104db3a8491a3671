"""A technical support agent made with the official A2A SDK. It prints its URL, and serves the binding that it is given."""

import socket
import sys
from typing import Any

import uvicorn
from a2a.helpers import (
    get_data_parts,
    new_data_part,
    new_task_from_user_message,
    new_text_part,
)
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import (
    create_agent_card_routes,
    create_jsonrpc_routes,
    create_rest_routes,
)
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCard
from google.protobuf.json_format import ParseDict
from starlette.applications import Starlette

DECLARATION: dict[str, Any] = {
    "scope": {
        "topics": [
            {
                "topic": "errors",
                "description": "Errors, crashes and outages",
                "examples": [
                    "the app crashes on start",
                    "I get error 500",
                    "the site is down",
                    "it crashes on Linux",
                ],
            }
        ]
    },
    "transfers": {
        "transfers": [
            {
                "when": "Invoices and refunds",
                "examples": ["show my invoices"],
                "to": "billing",
            }
        ],
        "otherwise": "router",
        "done": "The fault is mended.",
    },
}


class Support(AgentExecutor):
    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.message is not None
        turn = get_data_parts(context.message.parts)[0]
        task = context.current_task or new_task_from_user_message(context.message)
        if context.current_task is None:
            await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)

        if "invoice" in context.get_user_input():
            envelope = {
                "version": 1,
                "task": "Show the user their invoices.",
                "inputs": {},
                "constraints": [],
                "done_criteria": ["The user has seen their invoices."],
            }
            await updater.add_artifact(
                [
                    new_data_part(
                        {
                            "outcome": {
                                "kind": "transfer",
                                "to": "billing",
                                "envelope": envelope,
                            }
                        }
                    )
                ]
            )
            await updater.complete()
        elif context.current_task is None:
            sender = turn["envelope"]["provenance"]["from"]
            await updater.requires_input(
                updater.new_agent_message(
                    [new_text_part(f"{sender} sent you. On which system?")]
                )
            )
        else:
            await updater.add_artifact(
                [
                    new_text_part(
                        f"Version 2 mends that. You said: {context.get_user_input()}"
                    )
                ]
            )
            await updater.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        raise NotImplementedError


def application(binding: str, address: str) -> Starlette:
    card = ParseDict(
        {
            "name": "Tech Support",
            "version": "1.0.0",
            "description": "Errors, crashes and outages.",
            "supportedInterfaces": [
                {
                    "url": f"{address}/a2a",
                    "protocolBinding": binding,
                    "protocolVersion": "1.0",
                }
            ],
            "capabilities": {
                "extensions": [{"uri": "urn:baton:a2a:agent:v1", "params": DECLARATION}]
            },
            "securitySchemes": {
                "login": {"httpAuthSecurityScheme": {"scheme": "bearer"}}
            },
            "securityRequirements": [{"schemes": {"login": {}}}],
            "defaultInputModes": ["text/plain", "application/json"],
            "defaultOutputModes": ["text/plain", "application/json"],
        },
        AgentCard(),
    )
    handler = DefaultRequestHandler(Support(), InMemoryTaskStore(), card)
    routes = (
        create_jsonrpc_routes(handler, "/a2a")
        if binding == "JSONRPC"
        else create_rest_routes(handler, path_prefix="/a2a")
    )
    return Starlette(routes=[*create_agent_card_routes(card), *routes])


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    app = application(sys.argv[1], url)
    print(url, flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
