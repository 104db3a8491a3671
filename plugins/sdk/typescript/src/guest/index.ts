// The guest runtime: the script that QuickJS runs before a plugin's own code. It supplies the globals
// that the engine lacks, and turns each export of the module into a call of the plugin.
import { fetchOver } from "../fetch.js";
import { EXPORTS, type ExportName, type Exports, type Link } from "../link.js";
import { kindOf } from "../options.js";
import { AbortController, AbortSignal } from "./abort.js";
import { performance, resetClock } from "./clock.js";
import { console } from "./console.js";
import { explain } from "./failure.js";
import { mapPositions } from "./lines.js";
import { queueMicrotask, settle, trackRejection } from "./loop.js";
import { FormData, Request, Response } from "./messages.js";
import { native } from "./native.js";
import { random, resetRandom } from "./random.js";
import { clearTimer, resetTimers, setInterval, setTimeout } from "./timers.js";
import { completeUrl, URLSearchParams } from "./url.js";

/** The most that QuickJS keeps. The SDK's frames and a library's count towards it. */
const STACK_FRAMES = 64;

const link: Link = {
  call: (capability, request) =>
    native.call(capability, capability === "log" ? mapLog(request) : request),
  explain,
};

function mapLog(request: string): string {
  if (!request.includes("plugin.js:")) return request;
  const { level, message } = JSON.parse(request);
  return JSON.stringify({ level, message: mapPositions(message) });
}

let pluginExports: Exports = {};

function initialize(): void {
  settle(native.evaluatePlugin(), "the plugin's top-level await");
  const plugin = (globalThis as { __baton_plugin?: { [EXPORTS]?: Exports } }).__baton_plugin;
  if (!plugin?.[EXPORTS]) {
    const found =
      plugin === undefined
        ? "has no default export"
        : `exports a default of type ${kindOf(plugin)}`;
    throw new TypeError(
      `the entry file ${found}; write export default new Agent({…}) or new Guard({…})`,
    );
  }
  pluginExports = plugin[EXPORTS];
  // Every call starts from the memory that is left now.
  resetTimers();
  resetClock();
  resetRandom();
}

function answer(name: ExportName, input: string): string {
  if (name === "describe" && input === "exports") return JSON.stringify(Object.keys(pluginExports));
  const run = pluginExports[name];
  if (!run) throw new TypeError(`the plugin has no ${name}`);
  return settle(run(input, link), name);
}

function enter(name: ExportName | "initialize", input: string): void {
  try {
    if (name === "initialize") initialize();
    else native.answer(answer(name, input));
  } catch (error) {
    native.stderr(`panic: ${explain(error)}\n`);
    native.trap();
  }
}

const classes = { AbortController, AbortSignal, FormData, Request, Response, URLSearchParams };

(Error as { stackTraceLimit?: number }).stackTraceLimit = STACK_FRAMES;
Math.random = random;
completeUrl();
// The bundler renames a class that shadows a global, and console would show that name.
for (const [name, type] of Object.entries(classes))
  Object.defineProperty(type, "name", { value: name });
Object.assign(globalThis, classes, {
  __baton_enter: enter,
  __baton_rejection: trackRejection,
  clearInterval: clearTimer,
  clearTimeout: clearTimer,
  console,
  fetch: (input: RequestInfo | URL, init?: RequestInit) => fetchOver(link, input, init),
  performance,
  queueMicrotask,
  self: globalThis,
  setInterval,
  setTimeout,
});
