"""Reporting damage, and taking a claim to a person."""

from baton import Claim, DeniedError, Envelope, Outcome, ToolError, Turn, function_tool, reply, transfer
from pydantic import BaseModel


class State(BaseModel):
    report: Claim | None = None


def pictures(turn: Turn) -> list[str]:
    """List the ids of the pictures that the passenger has sent."""
    return list(dict.fromkeys(file.id for file in [*turn.history_attachments, *turn.attachments]))


@function_tool
async def report_damage(turn: Turn, booking: str, damage: str) -> Outcome:
    """Report the damage that the passenger's picture shows. They are asked to confirm, so do not ask.

    Args:
        booking: The booking number.
        damage: What you see in the picture, in a sentence.
    """
    if not pictures(turn):
        raise ToolError("there is no picture yet; ask the passenger for one")
    try:
        # Once another vendor's words have reached this agent, `strict` holds the call for the user's yes.
        result = await turn.call_tool("air/report_damage", {"booking": booking, "damage": damage})
    except DeniedError:
        return reply("I have not reported it.")
    if result.is_error:
        raise ToolError(result.content)
    turn.remember(State).report = Claim.observed(f"{damage} {result.content}", "air/report_damage")
    return reply(f"I have reported it. {result.content}", share={"booking": booking.upper()})


@function_tool
def ask_a_person(turn: Turn, wish: str) -> Outcome:
    """Hand the passenger to a person, who can decide on compensation.

    Args:
        wish: What the passenger wants, in a sentence.
    """
    report = turn.remember(State).report
    envelope = Envelope(
        f"Decide on a claim for a bag. {wish}",
        inputs={"booking": turn.context.get("booking"), "pictures": pictures(turn)},
        done_criteria=["The passenger knows whether they are paid, and how much."],
        claims=[report] if report else [],
        not_checked=["What the bag is worth."],
    )
    return transfer("human", envelope)
