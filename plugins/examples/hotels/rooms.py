"""The rooms that the operator's API offers."""

import csv
import datetime
from pathlib import Path

from baton import ToolError, Turn
from pydantic import BaseModel, Field

# Sample figures. They are read once, at initialisation, so no call pays for it.
with (Path(__file__).parent / "data/city_tax.csv").open(encoding="utf-8") as table:
    CITY_TAX = {row["city"].casefold(): float(row["euros"]) for row in csv.DictReader(table)}


class Settings(BaseModel):
    api: str = Field(description="The URL of the rooms API, such as https://hotels.example/v1")


class Room(BaseModel):
    id: str
    hotel: str
    euros: float
    breakfast: bool = False


class Listing(BaseModel):
    rooms: list[Room]


async def search(turn: Turn, city: str, date: datetime.date) -> list[Room]:
    """List the free rooms, cheapest first, with the city's tax in their prices."""
    api = turn.read_config(Settings).api.rstrip("/")
    response = await turn.http(f"{api}/rooms", params={"city": city, "date": date})
    if not response.ok:
        raise ToolError(f"the rooms API answered {response.status}; ask the user to try again later")
    rooms = response.read(Listing).rooms
    for room in rooms:
        room.euros = round(room.euros + CITY_TAX.get(city.casefold(), 0), 2)
    return sorted(rooms, key=lambda room: room.euros)
