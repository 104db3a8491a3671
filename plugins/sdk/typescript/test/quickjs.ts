// Runs a plugin in real QuickJS, with a `__baton` that stands in for a module's glue.
import { readFileSync } from "node:fs";
import { createRequire, SourceMap } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";
import { build } from "esbuild";
import { EvalFlags, QuickJS, type QuickJSOptions, type Snapshot } from "quickjs-wasi";

// The extensions use extended constant expressions, which Node.js 20 has behind a flag.
if (process.versions.node.startsWith("20."))
  setFlagsFromString("--experimental-wasm-extended-const");

const root = dirname(dirname(fileURLToPath(import.meta.url)));
const compile = (file: string) =>
  WebAssembly.compile(
    new Uint8Array(readFileSync(createRequire(import.meta.url).resolve(`quickjs-wasi/${file}`))),
  );
const wasm = await compile("quickjs.wasm");
const extensions = await Promise.all(
  ["url", "encoding", "headers", "crypto", "structured-clone"].map(async (name) => ({
    name,
    wasm: await compile(`${name}.so`),
  })),
);
const guest = await build({
  entryPoints: [join(root, "src/guest/index.ts")],
  bundle: true,
  format: "iife",
  write: false,
});

/** Bundles files, of which src/index.ts is the entry, and makes the line table. */
async function bundle(files: Record<string, string>) {
  const { outputFiles } = await build({
    stdin: {
      contents: 'import * as entry from "src/index.ts"; globalThis.__baton_plugin = entry.default;',
    },
    absWorkingDir: root,
    alias: { baton: "./src/index.ts" },
    bundle: true,
    format: "esm",
    sourcemap: "external",
    outfile: "plugin.js",
    write: false,
    logLevel: "silent",
    plugins: [
      {
        name: "files",
        setup(plugin) {
          plugin.onResolve({ filter: /./ }, ({ path }) =>
            path in files ? { path, namespace: "vendor" } : undefined,
          );
          plugin.onLoad({ filter: /./, namespace: "vendor" }, ({ path }) => ({
            contents: files[path],
            loader: "ts",
            resolveDir: root,
          }));
        },
      },
    ],
  });
  const [map = "", code = ""] = outputFiles.map((file) => file.text);
  const sourceMap = new SourceMap(JSON.parse(map));
  const names: string[] = [];
  const lines = code.split("\n").map((text, index) => {
    const entry = sourceMap.findEntry(index, text.length);
    if (!("originalSource" in entry) || entry.generatedLine !== index) return [index + 1, -1, 0];
    const name = entry.originalSource
      .replace(/^src\//, "sdk/src/")
      .replace(/^vendor:|^(\.\.\/)+/, "");
    if (!names.includes(name)) names.push(name);
    return [index + 1, names.indexOf(name), entry.originalLine + 1];
  });
  // A line that only continues a run is left out, as in a real table.
  const runs = lines.filter(
    ([, file, line = 0], index) =>
      lines[index - 1]?.[1] !== file || lines[index - 1]?.[2] !== line - 1,
  );
  return { code, table: JSON.stringify({ files: names, lines: runs }) };
}

const CAPABILITIES = ["log", "emit", "match", "model", "http", "kv", "tool", "delegate"];
CAPABILITIES[16] = "attachment";

// biome-ignore lint/suspicious/noExplicitAny: each test knows the documents that it sends and gets.
export type Json = any;
export type Imports = Record<string, (request: Json) => object>;

export interface Run {
  answer?: Json;
  stdout: string;
  stderr: string;
  trapped: boolean;
  sleeps: number[];
  ops: number[];
}

async function enter(
  plugin: { code: string; table: string },
  snapshot: Snapshot | undefined,
  name: string,
  input: string,
  imports: Imports,
) {
  const run: Run = { stdout: "", stderr: "", trapped: false, sleeps: [], ops: [] };
  // As under the host, the clock stands still at initialisation. In a call, only sleep moves it.
  let clock = snapshot ? 1_800_000_000_000 : 1_000;
  const options: QuickJSOptions = {
    wasm,
    extensions,
    maxStackSize: 65536,
    timezoneOffset: 0,
    wasi: (memory) => ({
      clock_time_get(_id: number, _precision: bigint, result: number) {
        new DataView(memory.buffer).setBigUint64(result, BigInt(clock) * 1_000_000n, true);
        return 0;
      },
    }),
    onUnhandledRejection(promise, reason, handled) {
      vm.callFunction(
        vm.global.getProp("__baton_rejection"),
        vm.undefined,
        promise,
        reason,
        handled ? vm.true : vm.false,
      );
    },
  };
  const vm = await (snapshot ? QuickJS.restore(snapshot, options) : QuickJS.create(options));
  const baton: Parameters<QuickJS["newFunction"]>[1] = (opHandle, value) => {
    const op = opHandle?.toNumber() ?? -1;
    const text = value?.toString() ?? "";
    run.ops.push(op);
    const serve = imports[CAPABILITIES[op] ?? ""];
    if (serve) return vm.newString(JSON.stringify(serve(JSON.parse(text))));
    if (op === 8) run.answer = JSON.parse(text);
    if (op === 9) run.stderr += text;
    if (op === 10) run.stdout += text;
    if (op === 11) run.sleeps.push(Number(text));
    if (op === 11 && snapshot) clock += Number(text);
    if (op === 12) run.trapped = true;
    if (op === 13) vm.executePendingJobs();
    if (op === 14) return vm.evalCode(plugin.code, "plugin.js", EvalFlags.TYPE_MODULE);
    if (op === 15) return vm.newString(plugin.table);
    return vm.undefined;
  };
  if (snapshot) {
    vm.registerHostCallback("__baton", baton);
  } else {
    vm.setProp(vm.global, "__baton", vm.newFunction("__baton", baton));
    vm.evalCode(guest.outputFiles[0]?.text ?? "", "guest.js");
  }
  vm.callFunction(
    vm.global.getProp("__baton_enter"),
    vm.undefined,
    vm.newString(name),
    vm.newString(input),
  );
  return { run, snapshot: snapshot ?? vm.snapshot() };
}

/** Initialises a plugin. Each call then starts from the snapshot that this left. */
export async function load(source: string, others: Record<string, string> = {}) {
  const plugin = await bundle({ "src/index.ts": source, ...others });
  const { run, snapshot } = await enter(plugin, undefined, "initialize", "", {});
  const call = async (name: string, input: string | object = "", imports: Imports = {}) =>
    (
      await enter(
        plugin,
        snapshot,
        name,
        typeof input === "string" ? input : JSON.stringify(input),
        imports,
      )
    ).run;
  return {
    initialized: run,
    call,
    handle: (imports?: Imports) => call("handle", { message: "hi" }, imports),
  };
}

/** Loads an agent whose handler runs `body`, from line 3, and answers with its value as data. */
export function loadBody(body: string, top = "") {
  return load(`import * as baton from "baton"; ${top}
async function body(turn) {
${body}
}
export default new baton.Agent({ name: "a", handle: async (turn) => baton.reply("", { data: await body(turn) }) });`);
}

/** The value of `body` in a call, which must not fail. */
export async function evaluate(body: string, imports?: Imports) {
  const run = await (await loadBody(body)).handle(imports);
  if (run.trapped) throw new Error(run.stderr);
  return run.answer.data;
}
