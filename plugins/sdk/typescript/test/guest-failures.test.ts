import { describe, expect, test } from "vitest";
import { type Imports, load, loadBody } from "./quickjs.js";

async function panicOf(body: string, imports?: Imports) {
  const run = await (await loadBody(body)).handle(imports);
  expect(run).toMatchObject({ trapped: true });
  expect(run.answer).toBeUndefined();
  return run.stderr.trimEnd().split("\n");
}

describe("in a call", () => {
  test("the position is the vendor's, and the SDK's frames are left out", async () => {
    const { handle } = await load(
      `import { Agent } from "baton"; import { lookUp } from "src/rates.ts";
      export default new Agent({ name: "a", handle() {
        return lookUp() + "";
      } });`,
      {
        "src/rates.ts":
          'import { check } from "node_modules/lib/a.ts";\nexport function lookUp() {\n  return check() + 1;\n}',
        "node_modules/lib/a.ts":
          'export function check() {\n  throw new TypeError("no rate\\nfor Mars", { cause: "typo" });\n}',
      },
    );
    expect((await handle()).stderr).toBe(`panic: TypeError: no rate (src/rates.ts:3)
for Mars
    at check (node_modules/lib/a.ts:2)
    at lookUp (src/rates.ts:3)
    at handle (src/index.ts:3)
caused by a value that is no Error was thrown: "typo"
`);
  });

  test.each([
    ["after an await", 'await null;\nthrow new Error("x")', "panic: Error: x (src/index.ts:4)"],
    [
      "a subclass",
      'class Mine extends Error { constructor() { super("x"); } }\nthrow new Mine()',
      "panic: Error: x (src/index.ts:4)",
    ],
    [
      "a timer",
      'setTimeout(() => { throw new Error("x") }); await new Promise(() => {})',
      "panic: Error: x (src/index.ts:3)",
    ],
    [
      "a microtask",
      'queueMicrotask(() => { throw new Error("x") })',
      "panic: Error: x (src/index.ts:3)",
    ],
    [
      "an unhandled rejection",
      'Promise.reject(new Error("x")); return 1',
      "panic: Error: x (src/index.ts:3)",
    ],
    ["no Error", "throw { a: 1 }", "panic: a value that is no Error was thrown: { a: 1 }"],
    ["undefined", "throw undefined", "panic: a value that is no Error was thrown: undefined"],
    [
      "a hostile getter",
      'throw Object.defineProperty(new Error(), "message", { get() { throw 1 } })',
      expect.stringContaining("cannot be read"),
    ],
    [
      "a promise that never settles",
      "await new Promise(() => {})",
      expect.stringContaining("handle waits for a promise that nothing can settle"),
    ],
    [
      "a refusal",
      '\nawait turn.callTool("a/b")',
      expect.stringMatching(/^panic: HostError: tool is not .*\(src\/index.ts:4\)$/),
    ],
    [
      "a long message",
      'throw new Error("x".repeat(1e5))',
      expect.stringMatching(/^panic: Error: x{493}… \(src\/index.ts:3\)$/),
    ],
  ])("%s", async (_, body, first) => {
    expect((await panicOf(body))[0]).toEqual(first);
  });

  test("a refused fetch is placed at its caller, with its cause", async () => {
    const http = () => ({ error: { code: "denied", message: "not granted" } });
    const lines = await panicOf(
      'await fetch("https://a.example/", { method: "POST", body: "x" })',
      { http },
    );
    expect(lines[0]).toBe("panic: TypeError: fetch failed: denied: not granted (src/index.ts:3)");
    expect(lines.at(-1)).toBe("caused by HostError: not granted");
  });

  test("zod's issues are on the first line", async () => {
    const { handle } = await loadBody(
      "z.object({ a: z.string() }).parse({})",
      'import { z } from "zod";',
    );
    expect((await handle()).stderr).toMatch(
      /^panic: ZodError: a: .*expected string.* \(src\/index.ts:3\)\n {4}at /,
    );
  });

  test("a stack is cut at 20 frames, and a cycle of causes ends", async () => {
    expect(await panicOf("const f = () => f() + 1; f()")).toHaveLength(21);
    const lines = await panicOf(
      'const a = new Error("a");\na.cause = new Error("b", { cause: a }); throw a',
    );
    expect(lines.filter((line) => line.startsWith("caused"))).toEqual([
      "caused by Error: b (src/index.ts:4)",
    ]);
  });
});

describe("at initialisation", () => {
  test.each([
    [
      "export const a = 1;",
      /^panic: TypeError: the entry file has no default export; write export default new Agent/,
    ],
    [
      'export default { name: "a" };',
      /^panic: TypeError: the entry file exports a default of type object; /,
    ],
    ['\nthrow new Error("x");', /^panic: Error: x \(src\/index.ts:2\)\n/],
    ['await null;\nthrow new Error("x");', /^panic: Error: x \(src\/index.ts:2\)\n/],
    ["await new Promise(() => {});", /top-level await waits for a promise that nothing can settle/],
    [
      'import { Agent } from "baton";\nexport default new Agent({ name: "a", model: "b" });',
      /no option "model".*\(src\/index.ts:2\)\n/,
    ],
  ])("%s", async (source, stderr) => {
    const { initialized } = await load(source);
    expect(initialized.trapped).toBe(true);
    expect(initialized.stderr).toMatch(stderr);
  });
});
