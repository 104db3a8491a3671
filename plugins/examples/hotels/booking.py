"""Finding a room, booking it, and handing the journey there on."""

import datetime

from baton import Claim, DeniedError, Envelope, Outcome, ToolError, Turn, function_tool, reply, transfer
from pydantic import BaseModel

import preferences
from rooms import Room, search

MOST_OFFERS = 5


class Offer(BaseModel):
    city: str
    date: datetime.date
    room: Room

    def __str__(self) -> str:
        return f"{self.room.hotel} in {self.city} on {self.date}, for {self.room.euros:.2f} euros"


class State(BaseModel):
    offers: dict[str, Offer] = {}
    booked: Claim | None = None


@function_tool
async def find_rooms(turn: Turn, city: str, date: datetime.date) -> list[Room] | str:
    """List the cheapest free rooms that suit the user's preferences. Prices include the city's tax.

    Args:
        city: The city's name in English.
        date: The night of the stay.
    """
    wanted = await preferences.load(turn)
    free = await search(turn, city, date)
    rooms = [room for room in free if wanted.suit(room)][:MOST_OFFERS]
    turn.remember(State).offers = {room.id: Offer(city=city, date=date, room=room) for room in rooms}
    return rooms or f"Of {len(free)} free rooms, none suits these preferences: {wanted}"


@function_tool
async def book_room(turn: Turn, room_id: str) -> Outcome:
    """Book a room that is on offer. The user is asked to confirm, so do not ask them yourself."""
    state = turn.remember(State)
    offer = state.offers.get(room_id)
    if offer is None:
        raise ToolError(f"{room_id} is not on offer; call find_rooms first")
    try:
        # Under the operator's approval rule, this call waits for the user's yes.
        result = await turn.call_tool("hotel/book", {"room": room_id, "city": offer.city, "date": offer.date})
    except DeniedError as denial:
        turn.log(denial)
        return reply("I have not booked it. Would you like another room?")
    if result.is_error:
        raise ToolError(f"the hotel refused: {result.content}")
    state.offers = {}
    state.booked = Claim.observed(f"The user has booked {offer}.", "hotel/book")
    return reply(f"I have booked {offer}. {result.content}".strip(), data={"booked": offer})


@function_tool
def find_train(turn: Turn, to: str, date: datetime.date) -> Outcome:
    """Hand the user to the agent for trains, to travel to a city on a date."""
    booked = turn.remember(State).booked
    envelope = Envelope(
        f"Find the user a train to {to} on {date}.",
        inputs={"to": to, "date": date},
        done_criteria=["The user has a ticket, or knows that no train suits them."],
        claims=[booked] if booked else [],
        not_checked=["Where the user sets out from."],
    )
    return transfer("trains", envelope)
