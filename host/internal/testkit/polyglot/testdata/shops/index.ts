// Sells what an API prices, and hands the customer on to its twin in Python.
import { Agent, observed, reply, tool, transfer } from "baton";
import { z } from "zod";
import stock from "./stock.json";

const Settings = z.object({ api: z.url() });
const Visit = z.object({ day: z.iso.date() });
const Price = z.object({ euros: z.number() });
const State = z.object({ bought: z.string().default("nothing") });

const buy = tool({
  name: "buy",
  description: "Buys tea for a day.",
  parameters: Visit,
  async execute({ day }, turn) {
    const query = new URLSearchParams({ item: stock.tea, day });
    const response = await fetch(`${turn.readConfig(Settings).api}/price?${query}`);
    const price = Price.parse(await response.json());
    const before = await turn.kv.get("price", Price);
    const receipt = await turn.callTool("shop/buy", { day, ...price });
    await turn.kv.set("price", price);
    turn.remember(State).bought = `tea for ${day}`;
    return reply(`${receipt.content} for ${price.euros}, after ${before?.euros ?? 0}`);
  },
});

const passOn = tool({
  name: "pass_on",
  description: "Hands the customer to the other shop.",
  parameters: Visit,
  execute: (inputs, turn) =>
    transfer("python", {
      task: "Sell tea.",
      inputs,
      doneWhen: "They have tea.",
      claims: [observed(`TypeScript sold ${turn.remember(State).bought}.`, "shop/buy")],
    }),
});

export default new Agent({
  name: "typescript",
  instructions: "Sell tea.",
  tools: [buy, passOn],
  needs: { kv: true, http: ["{{config:api}}"], tools: ["shop/buy"] },
  config: Settings,
  accepts: Visit,
  warm: [State, Price],
  topics: [{ topic: "tea", description: "Tea", examples: ["green tea", "black tea", "white tea"] }],
  handoffs: [{ to: "python", when: "They ask for the other shop" }],
  done: "They have tea.",
  accept: ({ inputs }) =>
    inputs.day === "2027-12-25" ? { field: "inputs.day", reason: "TypeScript is shut." } : undefined,
});
