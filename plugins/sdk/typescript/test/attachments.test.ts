import { expect, test, vi } from "vitest";
import { z } from "zod";
import {
  Agent,
  type AgentOptions,
  allow,
  block,
  done,
  fail,
  Guard,
  HostError,
  type ModelReply,
  type ModelRequest,
  mcpTool,
  reply,
  type Tool,
  type Turn,
  tool,
  transfer,
  withFiles,
} from "../src/index.js";
import { calls, says, script, TestHost } from "../src/testing/index.js";
import { evaluate, type Json } from "./quickjs.js";

const needs = {
  attachments: ["image/*", "text/plain"],
  share: ["booking", "seat"],
  context: ["booking", "seat"],
};
const hostWith = (handle: AgentOptions["handle"]) =>
  new TestHost(new Agent({ name: "a", needs, handle }));

function hostFor(only: Tool, ...replies: ModelReply[]) {
  const model = vi.fn<(request: ModelRequest) => ModelReply>(script(...replies));
  const host = new TestHost(new Agent({ name: "a", instructions: "Help.", needs, tools: [only] }), {
    model,
  });
  return { host, request: () => model.mock.lastCall?.[0] };
}

test("reads a large file in parts", async () => {
  const content = Uint8Array.from({ length: 1_255_000 }, (_, index) => index % 251);
  const host = hostWith(async (turn) => {
    const whole = await turn.readAttachment(turn.attachments[0] ?? "");
    const part = await turn.readAttachment("file-1", { offset: 3, length: 600_000 });
    return `${Buffer.compare(whole, content)} ${Buffer.compare(part, content.subarray(3, 600_003))}`;
  });
  const { text } = await host.say("", {
    attachments: [host.files.add("a.png", "image/png", content)],
  });
  expect([text, host.calls.length]).toEqual(["0 0", 5]);
}, 60_000);

test("reads and creates a file in QuickJS", async () => {
  const attachment = ({ op, body_base64 }: Json) => ({
    ok:
      op === "read"
        ? { attachment: { size: 4 }, body_base64: "//4AgA==" }
        : { attachment: { id: body_base64 } },
  });
  const body = `return (await turn.createAttachment("a", "a/b", await turn.readAttachment("f"))).id;`;
  expect(await evaluate(body, { attachment })).toBe("//4AgA==");
});

test("only counts a file of another type", async () => {
  const turns: Turn[] = [];
  const host = hostWith(async (turn) => {
    turns.push(turn);
    await expect(turn.readAttachment(pdf)).rejects.toMatchObject({ code: "denied" });
    return "ok";
  });
  const pdf = host.files.add("a.pdf", "application/pdf", "%PDF");
  const png = host.files.add("a.png", "image/png", "");
  await host.say("look", { data: { seat: "2A" }, attachments: [pdf, png] });
  await host.say("again");
  expect(turns).toMatchObject([
    { attached: 2, attachments: [png] },
    {
      attached: 0,
      attachments: [],
      history: [{ attached: 2 }, {}],
      historyAttachments: [{ ...png, message: 0 }],
    },
  ]);
  expect(turns.map((turn) => turn.readData(z.object({ seat: z.string() })))).toEqual([
    { seat: "2A" },
    undefined,
  ]);
});

test.each([reply("Booked."), done("Booked."), transfer("router")])(
  "what a tool notes goes on a $kind",
  async (outcome) => {
    const book = tool({
      name: "book",
      description: "",
      async execute(_, turn) {
        turn.share("booking", "LL0EZ6");
        turn.show({ widget: "seats" });
        turn.attach(await turn.createAttachment("pass.txt", "text/plain", "Gate é"));
      },
    });
    const { host } = hostFor(book, calls("book"), { ...says(""), outcome });
    const share = { booking: "LL0EZ6" };
    expect(await host.say("hi")).toMatchObject({
      kind: outcome.kind,
      share,
      data: { widget: "seats" },
      attachments: ["file-1"],
    });
    expect(new TextDecoder().decode(host.files.get("file-1")?.content)).toBe("Gate é");
    expect(host.turn).toMatchObject({ context: share, shared_by: { booking: "a" } });
  },
);

test("the outcome has the last word, and a failure carries nothing", async () => {
  const host = hostWith((turn) => {
    turn.share("booking", "old");
    turn.share("seat", "2A");
    turn.attach(file);
    turn.show(1);
    return turn.message
      ? fail("no")
      : reply("ok", { data: 0, share: { booking: null }, attachments: [file] });
  });
  const file = host.files.add("a.txt", "text/plain", "a");
  Object.assign(host.turn, {
    context: { booking: "B", seat: "mine" },
    shared_by: { booking: "other" },
  });
  expect(await host.say("fail")).toEqual({ kind: "error", message: "no" });
  expect(await host.say("")).toEqual({
    kind: "reply",
    text: "ok",
    data: 0,
    share: { booking: null, seat: "2A" },
    attachments: [file.id],
  });
  expect([host.turn.context, host.turn.shared_by]).toEqual([{ seat: "mine" }, {}]);
});

test.each<[string, (turn: Json) => Json]>([
  ["needs.share", () => reply("ok", { share: { other: 1 } })],
  ["is unknown", () => reply("ok", { attachments: ["other"] })],
  ["await createAttachment", (turn) => turn.attach(Promise.resolve())],
  ["null to withdraw", (turn) => turn.share("booking")],
  ["whole numbers", (turn) => turn.readAttachment("file-1", { length: -1 })],
  ["needs.attachments", (turn) => turn.createAttachment("a.pdf", "application/pdf", "")],
  ["a Uint8Array or a string", (turn) => turn.createAttachment("a.txt", "text/plain", {})],
  [
    "768000 at most",
    (turn) => turn.createAttachment("a.txt", "text/plain", new Uint8Array(768_001)),
  ],
  ["server/tool", () => mcpTool("book")],
])("a mistake is named: %s", (words, handle) =>
  expect(hostWith(handle).say("hi")).rejects.toThrow(words),
);

test("a tool shows a file to the model, and not to the user", async () => {
  const draw = tool({
    name: "draw",
    description: "",
    execute: async (_, turn) =>
      withFiles({ rows: 2 }, await turn.createAttachment("a.png", "image/png", "")),
  });
  const { host, request } = hostFor(draw, calls("draw"), says("There."));
  expect((await host.say("hi")).attachments).toBeUndefined();
  expect(request()?.append?.[1]).toMatchObject({ content: '{"rows":2}', attachments: ["file-1"] });
});

test("an MCP tool is described by its server", async () => {
  const map = mcpTool("air/seat.map", {
    onResult: ({ structured }, turn) => turn.share("seat", structured),
  });
  const { host, request } = hostFor(map, calls("seat_map", { flight: 7 }), says("There."));
  const attachments = [
    host.files.add("a.png", "image/png", ""),
    host.files.add("a.pdf", "application/pdf", ""),
  ];
  host.tool = (asked) => ({ content: "Row 2", structured: asked, attachments });
  expect((await host.say("hi")).share).toEqual({
    seat: { name: "air/seat.map", arguments: { flight: 7 } },
  });
  expect(request()?.tools).toEqual([
    { type: "function", function: { name: "seat_map" }, describes: "air/seat.map" },
  ]);
  expect(request()?.append?.[1]).toMatchObject({
    content: "Row 2\n[Attached files that you may not read: 1]",
    attachments: ["file-1"],
  });
});

test.each([
  ["", { content: "Full.", is_error: true }, "error: Full."],
  ["{}", new HostError("denied", "not approved"), "error: denied: not approved"],
  ["[]", { content: "" }, "error: read the arguments: they must be a JSON object"],
  ["null", { content: "Row 2" }, "instead"],
])("the model reads how an MCP tool went: %j", async (args, result, content) => {
  const { host, request } = hostFor(
    mcpTool("air/book", { onResult: () => "instead" }),
    calls("book", args),
    says("So."),
  );
  host.tool = script(result);
  await host.say("hi");
  expect([request()?.append?.[1]?.content, host.logs]).toEqual([content, []]);
});

test("a guard reads files", async () => {
  const host = new TestHost(
    new Guard({
      name: "a",
      needs: { attachments: ["*/*"] },
      async check(input) {
        const [file] = input.attachments;
        return file
          ? block(`${input.attached} ${input.data} ${await input.readAttachment(file)}`)
          : allow();
      },
    }),
  );
  const attachments = [host.files.add("a", "text/plain", "A")];
  expect(await host.check({ at: "message", data: 7, attachments })).toEqual(block("1 7 65"));
});
