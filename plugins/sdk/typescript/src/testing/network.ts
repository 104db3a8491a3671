// Importing this replaces the global fetch, so that no unit test reaches the network.
import { fetchOver } from "../fetch.js";
import type { Link } from "../link.js";

interface Storage {
  run<T>(link: Link, work: () => T): T;
  getStore(): Link | undefined;
}

// A plugin's tsconfig leaves out the types of Node.js, whose modules a plugin cannot import.
declare const process: {
  getBuiltinModule(name: "node:async_hooks"): { AsyncLocalStorage: new () => Storage };
};

const { AsyncLocalStorage } = process.getBuiltinModule("node:async_hooks");
const current = new AsyncLocalStorage();

const message = "fetch works only while a TestHost is calling the plugin";
const outside: Link = {
  call: () => JSON.stringify({ error: { code: "denied", message } }),
  explain: String,
};

globalThis.fetch = (input, init) => fetchOver(current.getStore() ?? outside, input, init);

/** Runs `work` with its `fetch` going to `link`. Several may run side by side. */
export function withFetch<T>(link: Link, work: () => T): T {
  return current.run(link, work);
}
