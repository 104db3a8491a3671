// The trains agent finds and books trains, and hands the stay there to the role "hotels".
import { Agent, type Turn } from "baton";
import { z } from "zod";
import guidance from "./instructions.md";
import { describe, State } from "./state";
import { CITIES, findStation } from "./stations";
import { Settings, Timetable } from "./timetable";
import { Day, Home, tools } from "./tools";

/** The history has no tool's answer, so this repeats the trains that are on offer. */
function instructions(turn: Turn): string {
  const { offers, booked } = turn.remember(State);
  const onOffer = offers.map((offer) => `On offer as ${offer.id}: ${describe(offer)}.`);
  return [guidance, ...onOffer, booked?.claim ?? ""].join("\n");
}

export default new Agent({
  name: "trains",
  version: "1.0.0",
  description: "Finds and books trains.",
  instructions,
  tools,
  needs: { kv: true, http: ["{{config:api}}"], tools: ["rail/book"] },
  config: Settings,
  accepts: z.object({ to: z.string(), date: Day }),
  warm: [State, Timetable, Home],
  topics: [
    {
      topic: "trains",
      description: "Timetables, rail tickets, and the user's home station",
      examples: [
        "is there a train to Rome?",
        "when does the first train leave?",
        "book me a ticket on that train",
        "how much is a rail ticket to Vienna?",
        "my home station is Berlin",
        "I usually take the train from Munich station",
        "show me the timetable for Friday",
        "I want to go to Paris by rail",
      ],
    },
  ],
  handoffs: [
    {
      to: "hotels",
      when: "Hotels, rooms and places to stay",
      examples: [
        "find me a hotel there",
        "I need a room for the night",
        "where can I stay in Rome?",
        "is there a hotel room with breakfast?",
      ],
    },
  ],
  done: "The user has booked a train or wants none, and asks for nothing more.",

  accept({ inputs }) {
    if (findStation(String(inputs.to))) return undefined;
    return { field: "inputs.to", reason: `Trains run only to ${CITIES}.` };
  },

  handle(turn) {
    const repairFailed = (turn.rejection?.attempt ?? 0) > 1;
    return repairFailed ? "Sorry, I could not pass that on. I can help with trains." : turn.ask();
  },
});
