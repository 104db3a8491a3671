// The seats agent shows a seat map, changes a seat, and gives out boarding passes.
import { Agent, type Turn } from "baton";
import guidance from "./instructions.md";
import { Booking, changeSeat, SeatChoice, Seating, tools } from "./tools";

/** A shared fact is another vendor's text, so only one with the form of a booking number gets in. */
function instructions(turn: Turn): string {
  const { data: booking } = Booking.safeParse(turn.context.booking);
  return booking ? `${guidance}\nThe booking number is ${booking}.` : guidance;
}

export default new Agent({
  name: "seats",
  version: "1.0.0",
  vendor: "Example Cabins",
  description: "Shows and changes seats, and gives out boarding passes.",
  instructions,
  tools,
  needs: {
    tools: ["air/change_seat"],
    context: ["booking"],
    share: ["booking"],
    attachments: ["application/pdf"],
  },
  warm: [Booking, Seating],
  topics: [
    {
      topic: "seats",
      description: "The seat map, and changing a seat",
      examples: [
        "I want another seat",
        "show me the seat map",
        "is a window seat free?",
        "move me to seat 14A",
        "which seat do I have?",
        "can I change to an aisle seat?",
      ],
    },
    {
      topic: "boarding passes",
      description: "Getting a boarding pass",
      examples: [
        "send me my boarding pass",
        "I need a new boarding pass",
        "where do I download the boarding pass?",
      ],
    },
  ],
  handoffs: [{ to: "triage", when: "The rest of a message, once you have answered your part" }],
  done: "The passenger has the seat that they want, and asks for nothing more.",

  handle(turn) {
    // A click on the map says all that is needed, so it costs no model call.
    const { data: click } = SeatChoice.safeParse(turn.data);
    return click ? changeSeat(click, turn) : turn.ask();
  },
});
