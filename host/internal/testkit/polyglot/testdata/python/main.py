"""Runs each message as code, and replies with what that leaves in `said`."""

import ast
import inspect
import random
from collections.abc import Callable
from typing import Any

from baton import Agent, GuardInput, Needs, Outcome, Turn, Verdict, allow, completed, rewrite

agent = Agent(name="python", needs=Needs(kv=True, delegate=["typescript"]))
calls: list[str] = []
dice, loaded_dice = random.Random(), random.Random(1)


def nest(wrap: Callable[[Any], Any]) -> Any:
    value = None
    for _ in range(20_000):
        value = wrap(value)
    return value


@agent.handle
async def handle(turn: Turn) -> Outcome | str:
    if turn.delegated:
        return completed(turn.message.upper())
    scope = {"turn": turn, "calls": calls, "nest": nest, "dice": dice, "loaded_dice": loaded_dice}
    try:
        running = eval(compile(turn.message, "<message>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), scope)
        if inspect.isawaitable(running):
            await running
    except RecursionError:
        return "too deep"
    return str(scope.get("said"))


@agent.guard
def check(subject: GuardInput) -> Verdict:
    return rewrite("Python") if subject.text == "python?" else allow()
