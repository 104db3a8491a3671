// Runs each message as the body of an async function, and replies with what that returns.
import { Agent, allow, completed, rewrite } from "baton";
import { z } from "zod";
import { rate } from "./shop/rates";

const calls: string[] = [];
const AsyncFunction = (async () => {}).constructor;

function nest(wrap: (value: unknown) => unknown): unknown {
  let value: unknown = null;
  for (let depth = 0; depth < 20_000; depth++) value = wrap(value);
  return value;
}

export default new Agent({
  name: "typescript",
  needs: { kv: true, delegate: ["python"] },
  async handle(turn) {
    if (turn.delegated) return completed(turn.message.toUpperCase());
    try {
      const run = AsyncFunction("turn", "calls", "nest", "rate", "z", turn.message);
      return String(await run(turn, calls, nest, rate, z));
    } catch (error) {
      if (error instanceof RangeError) return "too deep";
      throw error;
    }
  },
  guard: ({ text }) => (text === "typescript?" ? rewrite("TypeScript") : allow()),
});
