// The benchmark's guest in TypeScript. Each name in loops is a message that never ends.
import { Agent } from "baton";
import { z } from "zod";

const Order = z.object({ id: z.string() });

const loops = new Map<string, () => unknown>([
  ["calls", () => Array.from({ length: 100 }, (_, n) => String(n))],
  ["json", () => JSON.parse(JSON.stringify({ a: [1, 2.5, "x"] }))],
  ["pattern", () => /(a*)*b/.test("a".repeat(50))],
  ["schema", () => Order.parse({ id: "7" })],
]);

export default new Agent({
  name: "typescript",
  async handle(turn) {
    while (turn.message === "nothing");
    while (turn.message === "await") await 0;
    const step = loops.get(turn.message);
    while (step) step();
    turn.state = { seen: turn.history.length };
    return turn.message.toUpperCase();
  },
});
