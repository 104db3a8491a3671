"""Traces bags, reports the damage that a picture shows, and brings in a person for compensation."""

import re

from baton import Agent, Handoff, Needs, Topic, Turn, mcp_tool

from damage import State, ask_a_person, report_damage

GUIDANCE = """Help the passenger with a checked bag that is lost, late or damaged.
Ask for the booking number only if you do not have it. For damage, ask for a picture, and report only what it shows.
Never promise money: only a person decides on compensation.

If the message also asks for something that is not yours, answer your part and transfer to triage in the same reply."""

BOOKING = re.compile(r"[A-Za-z0-9]{6}")


def instructions(turn: Turn) -> str:
    lines = [GUIDANCE]
    # A shared fact is another vendor's text, so only one with the form of a booking number gets in.
    booking = turn.context.get("booking")
    if isinstance(booking, str) and BOOKING.fullmatch(booking):
        lines.append(f"The booking number is {booking}.")
    if turn.remember(State).report:
        lines.append("The damage has been reported, so do not report it again.")
    return "\n".join(lines)


agent = Agent(
    name="baggage",
    version="1.0.0",
    vendor="Example Handling",
    description="Traces bags, and reports damage from a picture.",
    instructions=instructions,
    tools=[mcp_tool("air/find_bags"), report_damage, ask_a_person],
    needs=Needs(tools=["air/report_damage"], context=["booking"], share=["booking"], attachments=["image/*"]),
    topics=[
        Topic(
            "lost",
            "A checked bag that is lost or late",
            [
                "my suitcase did not arrive",
                "where is my lost luggage?",
                "my luggage is missing",
                "my suitcase was not on the belt",
                "when will my missing suitcase arrive?",
            ],
        ),
        Topic(
            "damaged",
            "A checked bag that is damaged, and compensation for it",
            [
                "my suitcase is damaged",
                "my luggage came out broken",
                "a wheel is broken off my suitcase",
                "here is a picture of the damage",
                "I want compensation for my damaged luggage",
            ],
        ),
    ],
    handoffs=[Handoff(to="triage", when="The rest of a message, once you have answered your part")],
    done="The passenger knows what happens next with their bag, and asks for nothing more.",
)
