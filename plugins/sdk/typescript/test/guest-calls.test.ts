import { describe, expect, test } from "vitest";
import { evaluate, load, loadBody } from "./quickjs.js";

describe("exports", () => {
  test.each([
    ['new Agent({ name: "a", instructions: "x" })', ["describe", "handle"]],
    [
      'new Agent({ name: "a", instructions: "x", topics: [], done: "d" })',
      ["describe", "handle", "scope", "transfers"],
    ],
    [
      'new Agent({ name: "a", instructions: "x", accept() {}, guard() {} })',
      ["describe", "handle", "accept", "guard"],
    ],
    ['new Guard({ name: "a", check() {} })', ["describe", "guard"]],
  ])("%s", async (plugin, names) => {
    const { call } = await load(`import { Agent, Guard } from "baton"; export default ${plugin};`);
    expect((await call("describe", "exports")).answer).toEqual(names);
    expect((await call("describe")).answer.name).toBe("a");
  });

  test("a clean call runs the jobs once, and answers", async () => {
    const run = await (await loadBody("return turn.message")).handle();
    expect(run.answer.data).toBe("hi");
    expect(run.ops).toEqual([13, 8]);
  });

  test("a tool loop with zod, whose exception is logged at the vendor's line", async () => {
    const { handle } = await load(`import { Agent, tool } from "baton"; import { z } from "zod";
      const track = tool({ name: "track", parameters: z.object({ id: z.string() }), execute({ id }) {
        throw new RangeError("no order " + id);
      } });
      export default new Agent({ name: "a", instructions: "x", tools: [track] });`);
    const logs: unknown[] = [];
    const call = {
      id: "1",
      type: "function",
      function: { name: "track", arguments: '{"id":"7"}' },
    };
    const run = await handle({
      log: (line) => ({ ok: { count: logs.push(line.message) } }),
      model: ({ append }) => ({
        ok: append
          ? { message: {}, outcome: { kind: "reply", text: append[1].content } }
          : { message: { role: "assistant", tool_calls: [call] } },
      }),
    });
    expect(run.answer).toEqual({ kind: "reply", text: "error: no order 7" });
    expect(logs).toEqual([
      "the tool track threw RangeError: no order 7 (src/index.ts:3)\n    at execute (src/index.ts:3)",
    ]);
  });

  test("a capability that the module does not import names the need", async () => {
    const body =
      'return turn.kv.get("a").catch((e) => [e instanceof baton.HostError, e.code, e.message])';
    expect(await evaluate(body)).toEqual([
      true,
      "denied",
      expect.stringContaining("add needs: { kv: true }"),
    ]);
  });
});

describe("the event loop", () => {
  test("runs jobs before timers, and timers by their time", async () => {
    const { handle } = await loadBody(`const seen = [];
      setTimeout((word) => seen.push(word), 30, "late");
      setTimeout(() => { seen.push("first"); queueMicrotask(() => seen.push("job")); }, 10);
      setTimeout(() => seen.push("second"), 10);
      clearTimeout(setTimeout(() => seen.push("cleared"), 5));
      const interval = setInterval(() => seen.push("tick") > 5 && clearInterval(interval), 20);
      setTimeout(() => seen.push("after the answer"), 9000);
      await new Promise((resolve) => setTimeout(resolve, 100));
      return seen;`);
    const run = await handle();
    expect(run.answer.data).toEqual(["first", "job", "second", "tick", "late", "tick"]);
    expect(run.sleeps).toEqual([10, 10, 10, 10, 60]);
  });

  test("top-level await sees timers in order, though the clock stands still", async () => {
    const { handle } = await loadBody(
      "return seen",
      `const seen = []; const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
      await Promise.all([wait(10).then(() => wait(10)).then(() => seen.push(20)), wait(15).then(() => seen.push(15))]);`,
    );
    expect((await handle()).answer.data).toEqual([15, 20]);
  });

  test("a rejection that is handled before the jobs run out is no failure", async () => {
    expect(
      await evaluate('const p = Promise.reject(1); await null; return p.catch(() => "caught")'),
    ).toBe("caught");
  });

  test("deep recursion can be caught", async () => {
    expect(await evaluate("const f = () => f() + 1; try { f() } catch (e) { return e.name }")).toBe(
      "RangeError",
    );
  });
});

describe("the snapshot", () => {
  test("keeps no timer", async () => {
    const { handle } = await loadBody(
      "await new Promise((resolve) => setTimeout(resolve, 50)); return ticks",
      "let ticks = 0; setInterval(() => ticks++, 1); setTimeout(() => ticks++, 2);",
    );
    expect((await handle()).answer.data).toBe(0);
  });

  test("keeps no generator's state", async () => {
    const { handle } = await loadBody(
      "return draw()",
      `const { random } = Math;
      async function draw() {
        const key = await crypto.subtle.generateKey({ name: "AES-GCM", length: 128 }, true, ["encrypt"]);
        const raw = new Uint8Array(await crypto.subtle.exportKey("raw", key));
        return [random(), crypto.randomUUID(), crypto.getRandomValues(new Uint8Array(8)).toHex(), raw.toHex()];
      }
      await draw();`,
    );
    const draws = [...(await handle()).answer.data, ...(await handle()).answer.data];
    expect(new Set(draws).size).toBe(8);
  });

  test("Math.random is spread evenly from 0 to 1", async () => {
    const counts = await evaluate(`const counts = Array(4).fill(0);
      for (let i = 0; i < 8000; i++) counts[Math.floor(Math.random() * 4)]++;
      return counts;`);
    expect(counts).toHaveLength(4);
    for (const count of counts) expect(Math.abs(count - 2000)).toBeLessThan(300);
  });

  test("performance counts from the call", async () => {
    const { handle } = await loadBody(
      `const start = performance.now();
      await new Promise((resolve) => setTimeout(resolve, 25));
      return [start, performance.now(), performance.timeOrigin];`,
      "performance.timeOrigin; await new Promise((resolve) => setTimeout(resolve, 500));",
    );
    expect((await handle()).answer.data).toEqual([0, 25, 1_800_000_000_000]);
  });
});
