import { describe, expect, test } from "vitest";
import * as baton from "../src/index.js";
import { TestHost } from "../src/testing/index.js";
import { evaluate, loadBody } from "./quickjs.js";

const AsyncFunction = (async () => {}).constructor as FunctionConstructor;

function echo(request: baton.HttpRequest): baton.HttpReply {
  const path = new URL(request.url).pathname;
  if (path === "/down") throw new baton.HostError("unavailable", "it is down");
  if (path === "/bytes") return { status: 404, headers: { "x-a": "b" }, body_base64: "//4AgA==" };
  if (path === "/bom") return { status: 200, body: '\uFEFF{"a":"é"}' };
  if (path !== "/") return { status: Number(path.slice(1)) };
  return { status: 200, body: JSON.stringify(request) };
}

function inQuickJs(body: string) {
  return evaluate(body, {
    http(request) {
      try {
        return { ok: echo(request) };
      } catch (error) {
        return {
          error: { code: (error as baton.HostError).code, message: (error as Error).message },
        };
      }
    },
  });
}

async function inNode(body: string) {
  const agent = new baton.Agent({
    name: "a",
    needs: { http: ["https://a.example/"], secrets: ["k"] },
    handle: async () => baton.reply("", { data: await new AsyncFunction("baton", body)(baton) }),
  });
  return (await new TestHost(agent, { http: echo }).say("")).data;
}

const url = "https://a.example/";
const sent = (init: string) => `return (await fetch("${url}", ${init})).json()`;
const failure = (code: string) => `try { ${code} } catch (error) { return error.name }`;
const post = (rest: object) => ({ url, method: "POST", headers: {}, ...rest });

// Node.js is the reference: each case must give the same in a unit test and in a module.
describe.each([
  ["QuickJS", inQuickJs],
  ["Node.js", inNode],
])("in %s", (_, run) => {
  test.each<[string, string, unknown]>([
    [
      "a secret",
      sent('{ headers: { Key: "Bearer {{secret:k}}" } }'),
      { url, method: "GET", headers: { key: "Bearer {{secret:k}}" } },
    ],
    [
      "a text body",
      sent('{ method: "post", body: "\\uFEFFé" }'),
      post({ headers: { "content-type": "text/plain;charset=UTF-8" }, body: "\uFEFFé" }),
    ],
    ["no body", sent('{ method: "POST" }'), post({})],
    [
      "bytes",
      sent('{ method: "POST", body: new Uint8Array([9, 0, 255]).subarray(1) }'),
      post({ body_base64: "AP8=" }),
    ],
    [
      "a form",
      sent('{ method: "POST", body: new URLSearchParams({ a: "b c" }) }'),
      post({
        headers: { "content-type": "application/x-www-form-urlencoded;charset=UTF-8" },
        body: "a=b+c",
      }),
    ],
    [
      "a Request",
      `return (await fetch(new Request(new URL("${url}#x"), { method: "POST", headers: [["content-type", "a/b"]], body: "x" }).clone())).json()`,
      post({ headers: { "content-type": "a/b" }, body: "x" }),
    ],
    [
      "a reply of bytes",
      `const r = await fetch("${url}bytes"); return [r.ok, r.status, r.url, [...r.headers], [...new Uint8Array(await r.arrayBuffer())]]`,
      [false, 404, `${url}bytes`, [["x-a", "b"]], [255, 254, 0, 128]],
    ],
    [
      "a byte order mark",
      `const r = await fetch("${url}bom"); return [[...r.headers], await r.clone().json(), (await r.bytes()).length, r.bodyUsed]`,
      [[], { a: "é" }, 13, true],
    ],
    [
      "odd statuses",
      `return [await (await fetch("${url}204")).text(), (await fetch("${url}999")).status]`,
      ["", 999],
    ],
    [
      "a refusal",
      `return fetch("${url}down").catch((e) => [e.name, e.cause.code, baton.isRefusal(e, "unavailable"), baton.isRefusal(e, "denied")])`,
      ["TypeError", "unavailable", true, false],
    ],
    [
      "a second reading",
      failure("const r = Response.json(1); await r.text(); await r.text()"),
      "TypeError",
    ],
    ["a relative URL", failure('await fetch("/x")'), "TypeError"],
    ["a GET with a body", failure(sent('{ body: "x" }')), "TypeError"],
    ["manual redirects", failure(sent('{ redirect: "manual" }')), "TypeError"],
    ["an aborted signal", failure(sent("{ signal: AbortSignal.abort() }")), "AbortError"],
    [
      "signals",
      `const controller = new AbortController(), seen = [], never = () => seen.push("never");
      const any = AbortSignal.any([controller.signal, AbortSignal.timeout(5000)]);
      any.addEventListener("abort", (event) => seen.push(event.target.reason));
      any.addEventListener("abort", never);
      any.removeEventListener("abort", never);
      controller.abort("first"); controller.abort("second");
      const timeout = AbortSignal.timeout(1);
      await new Promise((resolve) => setTimeout(resolve, 20));
      return [seen, timeout.reason.name]`,
      [["first"], "TimeoutError"],
    ],
    [
      "URLSearchParams",
      'return [{ a: 1 }, [["a", "é"]], new URLSearchParams("?a=b"), new Map([["a", "&"]]), undefined].map((init) => String(new URLSearchParams(init)))',
      ["a=1", "a=%C3%A9", "a=b", "a=%26", ""],
    ],
    [
      "searchParams",
      `const u = new URL("${url}?b=1"), p = u.searchParams;
      p.append("a", "x y"); p.sort();
      const first = u.href;
      u.search = "?c=1&c=2"; p.delete("c", "1");
      return [first, u.href, p === u.searchParams, p.size, URL.parse("x"), URL.parse("x", u).href]`,
      [`${url}?a=x+y&b=1`, `${url}?c=2`, true, 1, null, `${url}x`],
    ],
  ])("%s", async (_, body, wanted) => {
    expect(await run(body)).toEqual(wanted);
  });
});

test("an object as a body is refused, and not sent as [object Object]", async () => {
  await expect(inQuickJs(sent('{ method: "POST", body: {} }'))).rejects.toThrow(
    "use JSON.stringify",
  );
});

describe("console", () => {
  test.each([
    [
      '"a", 1, -0, 2n, null, undefined, Symbol("s"), function f() {}',
      "a 1 -0 2n null undefined Symbol(s) [Function: f]",
    ],
    [
      '{ a: ["x", {}], "b c": new Date(0), get d() { throw 1 } }',
      '{ a: [ "x", {} ], "b c": 1970-01-01T00:00:00.000Z, d: [Getter] }',
    ],
    [
      "new Map([[1, new Set([/a/])]]), new Uint8Array(1), Object.create(null)",
      "Map { 1 => Set [ /a/ ] } Uint8Array [ 0 ] {}",
    ],
    ["((a) => (a.self = a))({}), [[[[[1]]]]]", "{ self: [Circular] } [ [ [ [ [Array] ] ] ] ]"],
    [
      'new Response(), new URLSearchParams("a=b")',
      expect.stringMatching(/^Response { .*status: 200.* URLSearchParams { "a" => "b" }$/),
    ],
    ["Array(1e6).fill(0)", `[ ${"0, ".repeat(100)}… ]`],
    ['"%s has %d%% %s", "Jo", 5', "Jo has 5% %s"],
    [
      'new RangeError("x")',
      expect.stringMatching(/^RangeError: x \(src\/index.ts:3\)\n {4}at body \(src\/index.ts:3\)/),
    ],
    ["new Error().stack", expect.stringMatching(/^ {4}at body \(src\/index.ts:3\)/)],
  ])("%s", async (values, text) => {
    const { stdout } = await (await loadBody(`console.log(${values})`)).handle();
    expect(stdout.slice(0, -1)).toEqual(text);
  });

  test("levels go to their streams, and the log's positions are mapped too", async () => {
    const logs: string[] = [];
    const { handle } = await loadBody(
      'for (const level of ["info", "debug", "warn", "error"]) console[level](level); turn.log("info", new Error().stack)',
    );
    const run = await handle({ log: ({ message }) => ({ ok: { count: logs.push(message) } }) });
    expect(run).toMatchObject({ stdout: "info\ndebug\n", stderr: "warn\nerror\n" });
    expect(logs[0]).toContain("at body (src/index.ts:3)");
  });
});
