import { isRefusal, observed, reply, type Tool, tool, transfer } from "baton";
import { z } from "zod";
import { describe, State } from "./state";
import { requireStation } from "./stations";
import { fetchTrains } from "./timetable";

const MAX_OFFERS = 10;

export const Day = z.iso.date().describe("As YYYY-MM-DD.");
export const Home = z.string();

const setHome = tool({
  name: "set_home",
  description: "Remembers the station from which the user usually travels.",
  parameters: z.object({ place: z.string().describe("A city or a station.") }),
  async execute({ place }, turn) {
    const { name } = requireStation(place);
    await turn.kv.set("home", name);
    return `The home station is now ${name}.`;
  },
});

const findTrains = tool({
  name: "find_trains",
  description: "Lists the trains between two cities or stations.",
  parameters: z.object({ from: z.string().optional(), to: z.string(), date: Day }),
  async execute({ from: origin, to: destination, date }, turn) {
    const start = origin || (await turn.kv.get("home", Home));
    if (!start) return "The user has no home station. Ask where they start from.";
    const [from, to] = [requireStation(start).name, requireStation(destination).name];
    const trains = (await fetchTrains(turn, from, to)).slice(0, MAX_OFFERS);
    turn.remember(State).offers = trains.map((train) => ({ ...train, from, to, date }));
    return { from, to, trains };
  },
});

const bookTrain = tool({
  name: "book_train",
  description: "Books a train that is on offer. The user is asked to confirm it.",
  parameters: z.object({ id: z.string() }),
  isEnabled: (turn) => turn.remember(State).offers.length > 0,
  async execute({ id }, turn) {
    const state = turn.remember(State);
    const offer = state.offers.find((each) => each.id === id);
    if (!offer) throw new Error(`no train ${id} is on offer`);
    const { from, to, date } = offer;
    try {
      // Under an approval rule, this one call lasts until the user has answered.
      const ticket = await turn.callTool("rail/book", { train: id, from, to, date });
      if (ticket.is_error) return `The railway refused: ${ticket.content}`;
      state.offers = [];
      state.booked = observed(`The user has booked ${describe(offer)}.`, "rail/book");
      return reply(`I have booked ${describe(offer)}. ${ticket.content}`, {
        data: { booked: offer },
      });
    } catch (error) {
      if (isRefusal(error, "denied")) return reply("I have not booked the train.");
      // The booking may have gone through, so the model must not try again.
      if (isRefusal(error, "unavailable")) {
        return reply(
          "The railway did not answer. Please check your tickets before you book again.",
        );
      }
      throw error;
    }
  },
});

const findHotel = tool({
  name: "find_hotel",
  description: "Hands the user to the agent that books hotels.",
  parameters: z.object({ city: z.string(), date: Day }),
  execute({ city, date }, turn) {
    const { booked } = turn.remember(State);
    return transfer("hotels", {
      task: `Find the user a hotel room in ${city} for the night of ${date}.`,
      inputs: { city, date },
      doneWhen: "The user has booked a room, or wants none.",
      claims: booked ? [booked] : [],
    });
  },
});

export const tools: Tool[] = [setHome, findTrains, bookTrain, findHotel];
