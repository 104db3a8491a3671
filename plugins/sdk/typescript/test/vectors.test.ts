import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { GuardInput } from "../src/guard.js";
import {
  Agent,
  allow,
  block,
  blocked,
  completed,
  done,
  fail,
  Guard,
  HostError,
  mcpTool,
  reply,
  rewrite,
  transfer,
} from "../src/index.js";
import { EXPORTS, type Link } from "../src/link.js";
import { calls, says, TestHost } from "../src/testing/index.js";
import { Turn } from "../src/turn.js";
import type { Json } from "./quickjs.js";

function vectors(file: string): Json[] {
  const cases = JSON.parse(
    readFileSync(new URL(`../../../../abi/vectors/${file}`, import.meta.url), "utf8"),
  );
  expect(cases.length).toBeGreaterThan(0);
  return cases;
}

const linkTo = (text?: string): Link => ({ call: () => text, explain: String });
const turnOf = (text: string, link: Link) =>
  new Turn(JSON.parse(text), link, {}, { share: new Map(), attachments: [] });
const camelCase = (key: string) => key.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

test.each(vectors("turns.json"))("turn: $name", ({ text, expect: wanted }) => {
  const turn: Json = turnOf(text, linkTo());
  const absent = { history: [], history_omitted: 0, delegated: false, inherited: [], can: [] };
  for (const [key, value] of Object.entries({ ...absent, ...wanted })) {
    expect({ value: turn[camelCase(key)] }).toMatchObject({ value });
  }
  for (const key of ["envelope", "rejection", "state", "state_version"]) {
    expect(turn[camelCase(key)] === undefined).toBe(!(key in wanted));
  }
});

const READERS: Record<string, (turn: Turn, ok: Json) => Promise<unknown>> = {
  log: async (turn) => turn.log("info", "") ?? {},
  emit: async (turn) => (await turn.emit("")) ?? {},
  match: (turn) => turn.match(),
  model: (turn) => turn.model(),
  http: (turn) => turn.http({ url: "" }),
  tool: (turn) => turn.callTool("a/b"),
  delegate: async (turn) => ({ results: await turn.delegate() }),
  async kv(turn, ok) {
    if (ok?.keys) return { found: false, keys: await turn.kv.keys() };
    const value = await turn.kv.get("a");
    return { found: value !== undefined, value };
  },
};

test.each(vectors("replies.json"))(
  "reply: $name",
  async ({ import: name, text, expect: { ok, error } }) => {
    const read = READERS[name]?.(turnOf("{}", linkTo(text)), ok);
    if (error) {
      await expect(read).rejects.toBeInstanceOf(HostError);
      await expect(read).rejects.toMatchObject(error);
    } else {
      expect(await read).toMatchObject(ok);
      expect(Object.values((await read) as object)).not.toContain(null);
    }
  },
);

function draftOf({
  task,
  inputs,
  constraints,
  done_criteria,
  decisions,
  claims,
  not_checked,
}: Json) {
  return {
    task,
    inputs: Object.keys(inputs).length > 0 ? inputs : undefined,
    constraints: constraints.length > 0 ? constraints : undefined,
    doneWhen: done_criteria,
    decisions,
    claims,
    notChecked: not_checked,
  };
}

const WRITERS: Record<string, (outcome: Json) => Json> = {
  reply: (outcome) => reply(outcome.text, outcome),
  done: (outcome) => done(outcome.text, outcome),
  error: ({ message }) => fail(new Error(message)),
  transfer: ({ to, envelope, ...extras }) => transfer(to, envelope && draftOf(envelope), extras),
  result: ({ result }) =>
    result.status === "done" ? completed(result.value) : blocked(result.value, result),
};

test.each(vectors("writes.json"))("write: $name", async ({ outcome }) => {
  const handle = (turn: Turn) => {
    if (outcome.state === null) turn.forget();
    else turn.state = outcome.state;
    return WRITERS[outcome.kind]?.(outcome);
  };
  const written = await new Agent({ name: "a", handle })[EXPORTS].handle?.("{}", linkTo());
  expect(JSON.parse(written ?? "")).toEqual(outcome);
});

/** A host that gives these replies in order, and keeps the requests. */
function replying(replies: Json[]) {
  const requests: Json[] = [];
  const call = (_: string, request: string) =>
    JSON.stringify(replies[requests.push(JSON.parse(request)) - 1]);
  return { requests, turn: turnOf("{}", { call, explain: String }) };
}

test.each(vectors("attachments.json"))(
  "attachment: $name",
  async ({ read, create, calls, expect: { ok, error } }) => {
    const { turn, requests } = replying(calls.map((each: Json) => each.reply));
    const got = read
      ? turn.readAttachment(read.id, read).then((bytes) => Buffer.from(bytes).toString("base64"))
      : turn.createAttachment(create.name, create.type, Buffer.from(create.body_base64, "base64"));
    await (error ? expect(got).rejects.toMatchObject(error) : expect(got).resolves.toEqual(ok));
    expect(requests).toEqual(calls.map((each: Json) => each.request));
  },
);

test.each(vectors("tool-messages.json"))("tool message: $name", async ({ reply, message }) => {
  const { turn, requests } = replying([
    { ok: calls("seat_map", { flight: 7 }) },
    reply,
    { ok: says("So.") },
  ]);
  await turn.ask({ tools: [mcpTool("air/seat_map")] });
  expect(requests[0].tools).toEqual([
    { type: "function", function: { name: "seat_map" }, describes: "air/seat_map" },
  ]);
  expect(requests[1]).toEqual({ name: "air/seat_map", arguments: { flight: 7 } });
  expect(requests[2].append[1]).toEqual({
    role: "tool",
    tool_call_id: "call-seat_map",
    ...message,
  });
});

test.each(vectors("guard-inputs.json"))("guard input: $name", ({ text, expect: wanted }) => {
  const { request, ...rest } = wanted;
  expect({ ...new GuardInput(JSON.parse(text), linkTo()) }).toEqual({
    text: "",
    config: {},
    attached: 0,
    attachments: [],
    can: [],
    ...rest,
    tool: wanted.at === "tool" ? { arguments: {}, ...request } : undefined,
    request: wanted.at === "http" ? request : undefined,
  });
});

const VERDICTS: Record<string, (answer: Json) => Json> = {
  allow,
  block: ({ reason, text }) => block(reason, text),
  rewrite: ({ text }) => rewrite(text),
  error: ({ reason }) => fail(reason),
};

test.each(vectors("guard-answer.json").filter((each) => each.writable))(
  "verdict: $name",
  async ({ at, document }) => {
    const guard = new Guard({ name: "a", check: () => VERDICTS[document.verdict]?.(document) });
    expect(await new TestHost(guard).check({ at })).toEqual(document);
  },
);
