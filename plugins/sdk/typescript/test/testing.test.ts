import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import {
  Agent,
  allow,
  Guard,
  type HostError,
  isRefusal,
  type Needs,
  reply,
  type Turn,
} from "../src/index.js";
import { json, TestHost, type TestHostOptions } from "../src/testing/index.js";
import { baton } from "../src/vitest.js";

function hostFor(needs: Needs, work: (turn: Turn) => unknown, options?: TestHostOptions) {
  return new TestHost(
    new Agent({ name: "a", needs, handle: async (turn) => reply("", { data: await work(turn) }) }),
    options,
  );
}

const codeOf = (call: Promise<unknown>) =>
  call.then(
    () => "ok",
    (error: HostError) => error.code,
  );

test("can lists what is both needed and scripted", async () => {
  const host = hostFor({ kv: true, model: true, tools: ["a/b"] }, (turn) => turn.can, {
    http: () => json(1),
    tool: () => ({ content: "" }),
  });
  expect((await host.say("")).data).toEqual(["kv", "tool"]);
});

test.each<[Needs, (turn: Turn) => Promise<unknown>, string]>([
  [{}, (turn) => turn.kv.keys(), "denied"],
  [{ model: true }, (turn) => turn.model(), "denied"],
  [{ tools: ["a/b"] }, (turn) => turn.callTool("a/c"), "denied"],
  [{ tools: ["a/b"] }, (turn) => turn.callTool("a/b"), "ok"],
  [
    { http: ["https://a.example/v2"] },
    (turn) => turn.http({ url: "https://a.example/v2/x" }),
    "ok",
  ],
  [
    { http: ["https://a.example/v2"] },
    (turn) => turn.http({ url: "https://a.example/v21" }),
    "denied",
  ],
  [
    { http: ["https://a.example/v2"] },
    (turn) => turn.http({ url: "https://b.example/v2" }),
    "denied",
  ],
  [{ http: ["https://a.example/"] }, (turn) => turn.http({ url: "/x" }), "invalid"],
  [{ http: ["{{config:api}}"] }, (turn) => turn.http({ url: "https://api.example/x" }), "ok"],
  [{ http: ["{{config:unset}}"] }, (turn) => turn.http({ url: "https://api.example/x" }), "denied"],
  [
    { http: ["https://a.example"] },
    (turn) => turn.http({ url: "https://a.example/", headers: { key: "{{secret:k}}" } }),
    "denied",
  ],
])("needs %j, case %#", async (needs, work, code) => {
  const options = {
    http: () => json(1),
    tool: () => ({ content: "" }),
    config: { api: "https://api.example" },
  };
  expect((await hostFor(needs, (turn) => codeOf(work(turn)), options).say("")).data).toBe(code);
});

test("kv stores, swaps, lists and deletes", async () => {
  const host = hostFor({ kv: true }, async ({ kv }) => [
    await codeOf(kv.swap("a/1", undefined, { x: 1, y: 2 })),
    await codeOf(kv.swap("a/1", undefined, 0)),
    await codeOf(kv.swap("a/1", { x: 9 }, 0)),
    await codeOf(kv.swap("a/1", { y: 2, x: 1 }, false)),
    await codeOf(kv.set("b", null)),
    await kv.get("a/1", z.boolean()),
    await kv.keys("a/"),
    await kv.delete("old"),
  ]);
  host.kv.set("old", 1);
  expect((await host.say("")).data).toEqual([
    "ok",
    "conflict",
    "conflict",
    "ok",
    "invalid",
    false,
    ["a/1"],
    null,
  ]);
  expect([...host.kv]).toEqual([["a/1", false]]);
});

test("records the last turn's calls, text and log, and keeps the history", async () => {
  const host = hostFor({}, async (turn) => {
    turn.log("info", turn.id);
    await turn.emit("One moment.");
    return [turn.history.length, await turn.match()];
  });
  await host.say("first");
  expect((await host.say("second")).data).toEqual([2, { verdict: "unsure", confidence: 0 }]);
  expect([host.calls, host.emitted, host.logs]).toEqual([
    ["log", "emit", "match"],
    "One moment.",
    [{ level: "info", message: "turn-2" }],
  ]);
  await expect(host.reject()).rejects.toThrow("there is no transfer to reject");
});

test("a script's own exception fails the test, though the agent catches it", async () => {
  const mistake = new Error("a failed assertion");
  const host = hostFor({ model: true }, (turn) => codeOf(turn.model()), {
    model: () => Promise.reject(mistake),
  });
  await expect(host.say("")).rejects.toBe(mistake);
});

test("each host serves its own fetch, and there is none outside", async () => {
  const work = async () => {
    await new Promise((resolve) => setTimeout(resolve, 5));
    return (await fetch("https://a.example/")).json();
  };
  const hosts = [1, 2].map((n) =>
    hostFor({ http: ["https://a.example/"] }, work, { http: async () => json(n) }),
  );
  expect(await Promise.all(hosts.map(async (host) => (await host.say("")).data))).toEqual([1, 2]);
  await expect(fetch("https://a.example/")).rejects.toSatisfy((error) =>
    isRefusal(error, "denied"),
  );
});

test("a guard gets the host's config, and takes no turns", async () => {
  const seen: unknown[] = [];
  const guard = new Guard({
    name: "g",
    needs: { kv: true },
    check(input) {
      seen.push(input.config, input.can);
      return allow();
    },
  });
  const host = new TestHost(guard, { config: { most: 5 } });
  await host.check({ at: "message" });
  expect(seen).toEqual([{ most: 5 }, ["kv"]]);
  await expect(host.say("")).rejects.toThrow("a guard takes no turns");
});

test("the Vite plugin imports a text file without its byte order mark", async () => {
  const folder = mkdtempSync(join(tmpdir(), "baton-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "a.csv"), '\uFEFF"é"\n');
  expect(await baton().load(join(folder, "a.csv"))).toBe('export default "\\"é\\"\\n";');
  expect(await baton().load(join(folder, "a.ts"))).toBeUndefined();
});
