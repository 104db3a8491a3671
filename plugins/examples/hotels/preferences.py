"""What a user wants of every room. It is in kv, so it outlasts the conversation."""

from baton import Turn, function_tool
from pydantic import BaseModel, Field

from rooms import Room

KEY = "preferences"


class Preferences(BaseModel):
    most_euros: float | None = Field(default=None, gt=0, description="The highest price for a night, or null for any.")
    breakfast: bool = Field(default=False, description="Whether breakfast must be included.")

    def suit(self, room: Room) -> bool:
        return (self.most_euros is None or room.euros <= self.most_euros) and (room.breakfast or not self.breakfast)


async def load(turn: Turn) -> Preferences:
    return await turn.kv.get(KEY, Preferences) or Preferences()


@function_tool
async def save_preferences(turn: Turn, changes: Preferences) -> Preferences:
    """Remember what the user wants of every room. A preference that is left out stays as it is."""
    preferences = (await load(turn)).model_copy(update=changes.model_dump(exclude_unset=True))
    await turn.kv.set(KEY, preferences)
    return preferences
