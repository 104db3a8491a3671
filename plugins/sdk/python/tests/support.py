import asyncio
import json

from baton import Agent, Needs
from baton.testing import Host

EVERYTHING = Needs(
    model=True,
    kv=True,
    http=["https://api.example.com/v1"],
    secrets=["key"],
    context=["seats"],
    tools=["shop/refund"],
    delegate=["billing"],
)


def agent_with(handler, needs=EVERYTHING, **fields):
    agent = Agent("test", version="1.0.0", needs=needs, **fields)
    agent.handle(handler)
    return agent


def host_with(handler, **fields):
    return Host(agent_with(handler, **fields))


def run(plugin, export, text="{}", host=None):
    """Call an export as the runtime does."""
    return json.loads(asyncio.run(plugin.exports(host)[export](text)))
