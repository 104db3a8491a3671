import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { z as mini } from "zod/mini";
import {
  Agent,
  type AgentOptions,
  block,
  done,
  Guard,
  inferred,
  needsDecision,
  observed,
  reply,
  SchemaError,
  tool,
  transfer,
} from "../src/index.js";
import { says, TestHost } from "../src/testing/index.js";

const agentWith = (options: Partial<AgentOptions>) =>
  new Agent({ name: "a", version: "2", handle: () => "hi", ...options });
const draft = { task: "Refund order 7.", doneWhen: "It is refunded." };

describe("the declaration", () => {
  test("is written as the ABI has it", () => {
    const topics = [{ topic: "t", description: "d", examples: ["e"] }];
    const handoffs = [{ to: "billing", when: "Refunds" }];
    const config = z.object({ most: z.number().default(5) });
    const accepts = { type: "object", required: ["id"] };
    const host = new TestHost(
      agentWith({
        instructions: "x",
        needs: { kv: true },
        topics,
        handoffs,
        done: "d",
        config,
        accepts,
      }),
    );
    expect(host.identity).toEqual({
      name: "a",
      version: "2",
      needs: { model: true, kv: true },
      config: { type: "object", properties: { most: { type: "number", default: 5 } } },
    });
    expect(host.scope).toEqual({ topics, accepts });
    expect(host.transfers).toEqual({ transfers: handoffs, otherwise: "router", done: "d" });
  });

  test("is absent for a routed agent, which needs no model without instructions", () => {
    const host = new TestHost(agentWith({}));
    expect([host.scope, host.transfers, host.identity.needs]).toEqual([undefined, undefined, {}]);
  });

  const execute = () => "";
  const twice = tool({ name: "t", description: "", execute });
  const toolWith = (options: object) => () =>
    tool({ name: "t", description: "", execute, ...options });
  const badAgent = (options: object) => () => agentWith(options);
  test.each([
    [badAgent({ name: "" }), 'needs the option "name"'],
    [badAgent({ handle: undefined }), "needs instructions for the model, or a handle"],
    [badAgent({ model: "gpt" }), 'has no option "model"'],
    [badAgent({ needs: { http: "https://a/" } }), '"http" must be of type array, and is string'],
    [badAgent({ handoffs: [agentWith({})] }), 'handoffs[0] must be { to: "role"'],
    [badAgent({ tools: [execute] }), "tools[0] is no tool"],
    [badAgent({ tools: [twice, twice] }), "two tools are named t"],
    [badAgent({ maxCalls: 0 }), "maxCalls must be"],
    [badAgent({ warm: [undefined] }), "the schema of warm[0] must be"],
    [toolWith({ name: "finish" }), "names a tool of the host's"],
    [toolWith({ name: "a b" }), "cannot name a tool"],
    [toolWith({ parameters: z.string() }), "must be an object"],
    [toolWith({ parameters: { id: z.string() } }), "wrap it in z.object()"],
    [
      toolWith({ parameters: z.object({ at: z.date() }) }),
      "the schema of the tool t has no JSON Schema",
    ],
    [toolWith({ parameters: mini.object({}) }), "gives no JSON Schema"],
    [() => new Guard({ name: "a" } as never), 'needs the option "check"'],
  ])("names mistake %#", (define, message) => {
    expect(define).toThrow(message);
  });

  test("runs every part of a schema when it is defined, whatever that throws", () => {
    const reached = new Set<string>();
    const probe = (name: string) => z.string().refine(() => reached.add(name));
    const Tree: z.ZodType = z.object({
      leaf: probe("tree"),
      children: z.array(z.lazy(() => Tree)),
    });
    const Either = z.discriminatedUnion("is", [
      z.object({ is: z.literal("a"), value: probe("first") }),
      z.object({ is: z.literal("b"), value: probe("second") }),
    ]);
    const Throws = z.string().transform((text) => JSON.parse(text));
    agentWith({
      warm: [
        z.object({ list: z.array(Either), map: z.record(z.string(), probe("map")) }),
        Tree,
        Throws,
        z.date(),
      ],
    });
    expect([...reached].sort()).toEqual(["first", "map", "second", "tree"]);
  });
});

describe("a turn", () => {
  test("keeps state that changed, until done", async () => {
    const State = z.object({ count: z.number().default(0) });
    const host = new TestHost(
      agentWith({
        handle(turn) {
          const state = turn.remember(State);
          expect(turn.remember(State)).toBe(state);
          if (turn.message === "add") state.count++;
          return turn.message === "bye" ? done("") : `${state.count} from ${turn.stateVersion}`;
        },
      }),
    );
    expect(await host.say("add")).toEqual({
      kind: "reply",
      text: "1 from undefined",
      state: { count: 1 },
    });
    expect(await host.say("look")).toEqual({ kind: "reply", text: "1 from 2" });
    await host.say("bye");
    expect((await host.say("look")).text).toBe("0 from undefined");
    host.turn.state = { count: "many" };
    await expect(host.say("look")).rejects.toThrow(SchemaError);
  });

  test("reads config, context and inputs through schemas", async () => {
    const agent = agentWith({
      needs: { context: ["tier"] },
      handle(turn) {
        const { most }: { most: number } = turn.readConfig(
          z.object({ most: z.number().default(5) }),
        );
        const context = ["tier", "email", "toString"].map((key) =>
          turn.readContext(key, z.string()),
        );
        return reply("", {
          data: [most, ...context, turn.readInputs(z.object({ id: z.coerce.number() }))],
        });
      },
    });
    const host = new TestHost(agent, {
      turn: { context: { tier: "gold", email: "jo@example.com" } },
    });
    expect((await host.say("")).data).toEqual([5, "gold", null, null, null]);
    await host.receive({ ...draft, inputs: { id: "7" } });
    expect((await host.say("")).data).toContainEqual({ id: 7 });
    host.config = { most: "x" };
    await expect(host.say("")).rejects.toThrow(/^read the config: most: /);
  });

  test("says so when a schema cannot be read at once", async () => {
    const host = new TestHost(
      agentWith({
        handle: (turn) => String(turn.readConfig(z.object({}).refine(async () => false))),
      }),
    );
    await expect(host.say("")).rejects.toThrow("is asynchronous");
  });

  test("mends a refused envelope", async () => {
    const agent = agentWith({
      handle(turn) {
        if (!turn.rejection) return transfer("billing", draft);
        const inputs = Object.fromEntries(
          turn.requiredInputs("billing").map((name) => [name, "7"]),
        );
        return transfer(turn.rejection.to, { ...turn.rejection.envelope, inputs });
      },
    });
    const host = new TestHost(agent, {
      turn: { targets: { billing: { accepts: { required: ["id"] } } } },
    });
    const first = await host.say("refund it");
    const second = await host.reject({
      code: "envelope_invalid",
      field: "inputs.id",
      reason: "is missing",
    });
    expect(second.envelope).toEqual({ ...first.envelope, inputs: { id: "7" } });
    expect(host.turn.history).toHaveLength(2);
  });

  test("doubts claims that are weak, old, from the future or undated", async () => {
    const dated = (name: string, offset: number) => ({
      ...observed(name, "s"),
      checked_at: new Date(Date.now() + offset).toISOString(),
    });
    const claims = [
      observed("fresh", "s"),
      inferred("weak", "s", 0.2),
      dated("old", -1e6),
      dated("future", 1e6),
      { ...observed("undated", "s"), checked_at: "" },
    ];
    const host = new TestHost(
      agentWith({
        handle: (turn) =>
          turn
            .doubtful({ minConfidence: 0.5, maxAgeMs: 60_000 })
            .map((each) => each.claim)
            .join(),
      }),
    );
    await host.receive({ ...draft, claims });
    expect((await host.say("")).text).toBe("weak,old,future,undated");
  });

  test("extracts a value with the model", async () => {
    const model = vi.fn(() => says('{"city":" Oslo "}'));
    const Place = z.object({ city: z.string().trim() });
    const handle: AgentOptions["handle"] = async (turn) =>
      (await turn.extract(Place, { instructions: "Find it.", input: "to Oslo" })).city;
    expect(
      (await new TestHost(agentWith({ needs: { model: true }, handle }), { model }).say("")).text,
    ).toBe("Oslo");
    expect(model).toHaveBeenCalledWith({
      system: "Find it.",
      messages: [{ role: "user", content: "to Oslo" }],
      response_schema: {
        type: "object",
        properties: { city: { type: "string" } },
        required: ["city"],
      },
    });
  });

  test("delegates, and reads each value through its schema", async () => {
    const agent = agentWith({
      needs: { delegate: ["billing"] },
      async handle(turn) {
        const task = {
          ...draft,
          to: "billing",
          returns: z.number().transform((euros) => euros * 100),
          limits: { seconds: 5 },
        };
        const [cents, odd, other] = await turn.delegate(
          task,
          { ...task, returns: z.string() },
          { ...task, to: "shop" },
        );
        const value: number | undefined = cents.status === "done" ? cents.value : undefined;
        return reply("", { data: [value, odd.error?.code, other.error?.code] });
      },
    });
    const host = new TestHost(agent);
    host.delegate = vi.fn(() => ({
      status: "done" as const,
      value: 7,
      changed: [],
      unverified: [],
    }));
    expect((await host.say("")).data).toEqual([700, "result_invalid", "target_not_declared"]);
    expect(host.delegate).toHaveBeenNthCalledWith(1, {
      to: "billing",
      envelope: {
        version: 1,
        task: draft.task,
        inputs: {},
        constraints: [],
        done_criteria: [draft.doneWhen],
        return_format: { type: "number" },
        limits: { seconds: 5 },
      },
    });
  });

  test("sends no half of a surrogate pair", async () => {
    const text = `${"😀".slice(0, 1)} \\ud83d \\${"😀".slice(1)} 😀`;
    const host = new TestHost(agentWith({ handle: (turn) => turn.emit(text).then(() => text) }));
    const wanted = "\uFFFD \\ud83d \\\uFFFD 😀";
    expect([(await host.say("")).text, host.emitted]).toEqual([wanted, wanted]);
  });

  test("answers a task with a question", async () => {
    const { result } = await new TestHost(agentWith({ handle: () => needsDecision("Which?") })).say(
      "",
    );
    expect(result).toEqual({
      status: "needs_decision",
      value: "Which?",
      changed: [],
      unverified: [],
    });
  });

  test("lets an exception through, and refuses an answer of the wrong kind", async () => {
    const error = new RangeError("mine");
    await expect(
      new TestHost(agentWith({ handle: () => Promise.reject(error) })).say(""),
    ).rejects.toBe(error);
    const host = new TestHost(
      agentWith({
        handle: () => undefined as never,
        accept: () => false as never,
        guard: () => true as never,
      }),
    );
    await expect(host.say("")).rejects.toThrow("handle returned undefined");
    await expect(host.receive(draft)).rejects.toThrow("accept returned boolean");
    await expect(host.check({ at: "message" })).rejects.toThrow("the guard returned boolean");
  });
});

test("an agent can refuse an envelope, and guard too", async () => {
  const reject = { field: "inputs.id", reason: "Give the order's id." };
  const host = new TestHost(
    agentWith({
      accept: async ({ inputs }) => (inputs.id ? undefined : reject),
      guard: async (input) => block(input.text),
    }),
  );
  expect(await host.receive(draft)).toEqual(reject);
  expect(host.turn.envelope).toBeUndefined();
  expect(await host.receive({ ...draft, inputs: { id: 7 } })).toBeUndefined();
  expect(await host.check({ at: "reply", text: "no" })).toEqual({ verdict: "block", reason: "no" });
});
