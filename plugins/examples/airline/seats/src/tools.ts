import { isRefusal, mcpTool, type Outcome, reply, type Tool, type Turn, tool } from "baton";
import { z } from "zod";

export const Booking = z.string().regex(/^[A-Za-z0-9]{6}$/);
export const SeatChoice = z.object({ booking: Booking, seat: z.string().regex(/^\d+[A-Za-z]$/) });
export const Seating = z.object({ booking: Booking, seat: z.string(), free: z.array(z.string()) });

/** The server has vouched for the booking by now, so it is worth sharing. */
function showSeating(turn: Turn, structured: unknown): z.infer<typeof Seating> {
  const seating = Seating.parse(structured);
  turn.share("booking", seating.booking);
  turn.show({ widget: "seat_map", ...seating });
  return seating;
}

export async function changeSeat(choice: z.infer<typeof SeatChoice>, turn: Turn): Promise<Outcome> {
  try {
    // Under the operator's rule, this one call lasts until the user has answered.
    const result = await turn.callTool("air/change_seat", choice);
    if (result.is_error) return reply(`I could not change your seat: ${result.content}`);
    return reply(`Your seat is now ${showSeating(turn, result.structured).seat}.`);
  } catch (error) {
    if (isRefusal(error, "denied")) return reply("I have left your seat as it was.");
    // The change may have gone through.
    if (isRefusal(error, "unavailable")) return reply("I got no answer. Please check your seat.");
    throw error;
  }
}

export const tools: Tool[] = [
  mcpTool("air/seat_map", {
    name: "show_seats",
    onResult: (result, turn) => showSeating(turn, result.structured),
  }),
  tool({
    name: "change_seat",
    description: "Moves the passenger to a free seat. They are asked to confirm, so do not ask.",
    parameters: SeatChoice,
    execute: changeSeat,
  }),
  mcpTool("air/boarding_pass", {
    // The file goes to the user, and the model reads only the words.
    onResult({ content, attachments = [] }, turn) {
      for (const file of attachments) turn.attach(file);
      return attachments.length > 0 ? `${content} It is attached.` : "It could not be attached.";
    },
  }),
];
