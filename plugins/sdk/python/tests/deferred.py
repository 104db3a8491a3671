"""Tools whose hints are strings."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import BaseModel

from baton import Turn, function_tool

if TYPE_CHECKING:
    from decimal import Decimal


class Guest(BaseModel):
    name: str


@function_tool
def greet(turn: Turn, guest: Guest | None) -> Decimal | str:
    return f"{guest.name}, says {turn.user}"


def unreadable(amount: Decimal): ...
