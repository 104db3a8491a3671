"""The benchmark's guest in Python. Each name in LOOPS is a message that never ends."""

import asyncio
import json
import re
from collections.abc import Callable

from baton import Agent, Turn
from pydantic import BaseModel


class Order(BaseModel):
    id: str


LOOPS: dict[str, Callable[[], object]] = {
    "calls": lambda: [str(n) for n in range(100)],
    "json": lambda: json.loads(json.dumps({"a": [1, 2.5, "x"]})),
    "pattern": lambda: re.match("(a*)*b", "a" * 50),
    "schema": lambda: Order.model_validate({"id": "7"}),
}

agent = Agent(name="python")


@agent.handle
async def handle(turn: Turn) -> str:
    while turn.message == "nothing":
        pass
    while turn.message == "await":
        await asyncio.sleep(0)
    while step := LOOPS.get(turn.message):
        step()
    turn.state = {"seen": len(turn.history)}
    return turn.message.upper()
