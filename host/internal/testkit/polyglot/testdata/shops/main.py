"""Sells what an API prices, and hands the customer on to its twin in TypeScript."""

import datetime

from baton import Agent, Claim, Envelope, Handoff, Needs, Outcome, Reject, Topic, Turn, function_tool, reply, transfer
from pydantic import BaseModel


class Settings(BaseModel):
    api: str


class Visit(BaseModel):
    day: datetime.date


class Price(BaseModel):
    euros: int


class State(BaseModel):
    day: datetime.date | None = None


@function_tool
async def buy(turn: Turn, day: datetime.date) -> Outcome:
    """Buy tea for a day."""
    response = await turn.http(f"{turn.read_config(Settings).api}/price", params={"item": "grüner Tee", "day": day})
    price = response.read(Price)
    before = await turn.kv.get("price", Price) or Price(euros=0)
    receipt = await turn.call_tool("shop/buy", {"day": day, "euros": price.euros})
    await turn.kv.set("price", price)
    turn.remember(State).day = day
    return reply(f"{receipt.content} for {price.euros}, after {before.euros}")


@function_tool
def pass_on(turn: Turn, day: datetime.date) -> Outcome:
    """Hand the customer to the other shop."""
    claim = Claim.observed(f"Python sold tea for {turn.remember(State).day}.", "shop/buy")
    envelope = Envelope("Sell tea.", inputs={"day": day}, done_criteria=["They have tea."], claims=[claim])
    return transfer("typescript", envelope)


agent = Agent(
    name="python",
    instructions="Sell tea.",
    tools=[buy, pass_on],
    needs=Needs(kv=True, http=["{{config:api}}"], tools=["shop/buy"]),
    config=Settings,
    accepts=Visit,
    topics=[Topic("tea", "Tea", ["green tea", "black tea", "white tea"])],
    handoffs=[Handoff(to="typescript", when="They ask for the other shop")],
    done="They have tea.",
)


@agent.accept
def accept(envelope: Envelope) -> Reject | None:
    is_shut = envelope.read_inputs(Visit).day == datetime.date(2027, 12, 25)
    return Reject("inputs.day", "Python is shut.") if is_shut else None
