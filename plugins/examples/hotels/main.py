"""Finds and books hotel rooms, and hands the journey there to the role "trains"."""

import datetime

from baton import Agent, Envelope, Handoff, Needs, Outcome, Reject, Topic, Turn
from pydantic import BaseModel, Field

from booking import State, book_room, find_rooms, find_train
from preferences import save_preferences
from rooms import Settings


class Stay(BaseModel):
    city: str
    date: str = Field(description="The night of the stay, as YYYY-MM-DD.")


def instructions(turn: Turn) -> str:
    """The history has no tool's answer, so this repeats the rooms that are on offer."""
    state = turn.remember(State)
    lines = ["Help the user to find and book a hotel room for one night. Offer only rooms that find_rooms lists."]
    lines += [f"On offer as {room_id}: {offer}." for room_id, offer in state.offers.items()]
    if state.booked:
        lines.append(state.booked.claim)
    return "\n".join(lines)


agent = Agent(
    name="hotels",
    version="1.0.0",
    description="Finds and books hotel rooms.",
    instructions=instructions,
    tools=[find_rooms, save_preferences, book_room, find_train],
    needs=Needs(kv=True, http=["{{config:api}}"], tools=["hotel/book"]),
    config=Settings,
    accepts=Stay,
    topics=[
        Topic(
            "rooms",
            "Finding and booking a hotel room, and what the user wants of one",
            [
                "find me a hotel in Rome",
                "I need a room for Friday night",
                "book the cheapest hotel room",
                "where can I stay the night in Paris?",
                "is there a hotel with breakfast?",
                "I always want a room with breakfast",
                "how much is a night at that hotel?",
                "book me a place to stay in Berlin",
            ],
        )
    ],
    handoffs=[
        Handoff(
            to="trains",
            when="Trains, timetables and rail tickets",
            examples=[
                "is there a train to Rome?",
                "get me a train ticket",
                "when does the first train leave?",
                "how much is a rail ticket to Vienna?",
            ],
        )
    ],
    done="The user has booked a room or wants none, and asks for nothing more.",
)


@agent.accept
def accept(envelope: Envelope) -> Reject | None:
    try:
        datetime.date.fromisoformat(envelope.read_inputs(Stay).date)
    except ValueError:
        return Reject("inputs.date", "Write a date of the calendar, as YYYY-MM-DD.")
    return None


@agent.handle
async def handle(turn: Turn) -> Outcome | str:
    if turn.rejection and turn.rejection.attempt > 1:
        return "Sorry, I could not pass that on. I can help with hotel rooms."
    return await turn.ask()
