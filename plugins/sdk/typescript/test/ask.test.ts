import { expect, test, vi } from "vitest";
import { z } from "zod";
import {
  Agent,
  type AgentOptions,
  done,
  type ModelReply,
  type ModelRequest,
  type Tool,
  tool,
} from "../src/index.js";
import { calls, says, script, TestHost } from "../src/testing/index.js";

const double = tool({
  name: "double",
  description: "Doubles.",
  parameters: z.object({ n: z.number().refine(async (n) => n !== 13, "is unlucky") }),
  execute: async ({ n }) => ({ twice: n * 2 }),
});

const toolThat = (execute: Tool["execute"]) => tool({ name: "t", description: "", execute });

async function ask(options: Partial<AgentOptions>, ...replies: ModelReply[]) {
  const model = vi.fn<(request: ModelRequest) => ModelReply>(script(...replies));
  const host = new TestHost(
    new Agent({ name: "a", instructions: "Help.", tools: [double], ...options }),
    { model },
  );
  const outcome = await host.say("hi");
  const requests = model.mock.calls.map(([request]) => request);
  return { host, outcome, requests, toolSaid: requests.at(-1)?.append?.at(-1)?.content };
}

test("runs a tool, and sends the exchange back unchanged", async () => {
  const call = calls("double", { n: 2 });
  Object.assign(call.message.tool_calls?.[0] ?? {}, { extra_content: { signature: "s" } });
  const { outcome, requests } = await ask({}, call, says("Four."));
  expect(outcome).toEqual({ kind: "reply", text: "Four." });
  const parameters = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };
  const first = {
    system: "Help.",
    transfers: true,
    tools: [
      { type: "function", function: { name: "double", description: "Doubles.", parameters } },
    ],
  };
  const append = [
    call.message,
    { role: "tool", tool_call_id: "call-double", content: '{"twice":4}' },
  ];
  expect(requests).toEqual([first, { ...first, append }]);
});

test.each([
  [calls("double", "{"), /^error: read the arguments: .*JSON/],
  [calls("double", "[1]"), /^error: read the arguments: they must be a JSON object$/],
  [calls("double", ""), /^error: read the arguments: n: /],
  [calls("double", { n: 13 }), /^error: read the arguments: n: is unlucky$/],
  [calls("halve"), /^error: there is no tool named "halve" at this step$/],
])("the model reads its mistake %#, which is not logged", async (call, text) => {
  const { toolSaid, host } = await ask({}, call, says(""));
  expect(toolSaid).toMatch(text);
  expect(host.logs).toEqual([]);
});

test.each<[string, Tool["execute"], RegExp]>([
  ["a string", () => "plain", /^plain$/],
  ["nothing", () => {}, /^null$/],
  ["data like an outcome", () => ({ kind: "done" }), /^{"kind":"done"}$/],
  ["what JSON cannot hold", () => 1n, /^error: .*BigInt/],
  ["a refusal", (_, turn) => turn.kv.get("a"), /^error: denied: kv is not among/],
])("the model reads %s from a tool", async (_, execute, text) => {
  expect((await ask({ tools: [toolThat(execute)] }, calls("t"), says(""))).toolSaid).toMatch(text);
});

test("a tool's exception goes to the model, and its stack to the log", async () => {
  const { toolSaid, host } = await ask(
    { tools: [toolThat(() => Promise.reject(new Error("down")))] },
    calls("t"),
    says(""),
  );
  expect(toolSaid).toBe("error: down");
  expect(host.logs).toEqual([
    {
      level: "warn",
      message: expect.stringMatching(/^the tool t threw Error: down\n.*ask.test.ts/),
    },
  ]);
});

test("a tool's outcome ends the turn, also after a spread", async () => {
  const { outcome } = await ask(
    { tools: [toolThat(() => ({ ...done("Bye."), data: 1 }))] },
    calls("t"),
  );
  expect(outcome).toEqual({ kind: "done", text: "Bye.", data: 1 });
});

test("the host's tools are left to the host", async () => {
  const call = calls("transfer_to_billing");
  expect((await ask({}, call, says(""))).requests[1]?.append).toEqual([call.message]);
});

test("instructions and tools follow the state within a turn", async () => {
  const open = tool({
    name: "open",
    description: "",
    isEnabled: (turn) => !turn.state,
    execute(_, turn) {
      turn.state = "open";
    },
  });
  const { requests, toolSaid, outcome } = await ask(
    { tools: [open], instructions: async (turn) => `It is ${turn.state ?? "shut"}.` },
    calls("open"),
    calls("open"),
    says(""),
  );
  expect(requests.slice(0, 2).map(({ system, tools }) => [system, tools?.length])).toEqual([
    ["It is shut.", 1],
    ["It is open.", undefined],
  ]);
  expect(toolSaid).toContain("no tool named");
  expect(outcome.state).toBe("open");
});

test("steps gives each call its prompt, over the agent's own", async () => {
  let step = 0;
  const { requests } = await ask(
    { handle: (turn) => turn.steps(() => ({ instructions: `Step ${++step}.` })) },
    calls("double", { n: 1 }),
    says(""),
  );
  expect(requests.map(({ system, tools }) => [system, tools?.length])).toEqual([
    ["Step 1.", 1],
    ["Step 2.", 1],
  ]);
});

test("the loop is bounded, and its last call asks for words", async () => {
  const { outcome, requests } = await ask({}, ...Array(9).fill(calls("double", { n: 1 })));
  expect(requests.map((request) => Boolean(request.last_round))).toEqual([
    false,
    false,
    false,
    false,
    false,
    true,
  ]);
  expect(outcome).toEqual({ kind: "error", message: expect.stringContaining("after 6 calls") });
  expect((await ask({ maxCalls: 1 }, says(""))).requests[0]?.last_round).toBeUndefined();
});

test("a model that is down or silent fails the turn", async () => {
  expect((await ask({})).outcome.message).toMatch(/^ask the model: unavailable: /);
  expect(
    (await ask({}, { message: { role: "assistant", content: "" } })).outcome.message,
  ).toContain("neither an outcome nor a tool call");
});

test("streamed text is left out of the outcome", async () => {
  const { host, outcome } = await ask({ stream: true }, says("Hello."));
  expect([host.emitted, outcome]).toEqual(["Hello.", { kind: "reply" }]);
});
