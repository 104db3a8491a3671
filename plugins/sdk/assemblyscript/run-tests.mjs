// @ts-check
// Runs each function that a compiled test module exports as one test, in a fresh instance.
//
//   node run-tests.mjs build/test.wasm

import { randomFillSync } from "node:crypto";
import { readFileSync } from "node:fs";
import process from "node:process";
import { test } from "node:test";

const compiled = new WebAssembly.Module(readFileSync(process.argv[2]));
const names = WebAssembly.Module.exports(compiled)
  .filter(({ name, kind }) => kind === "function" && name !== "_initialize")
  .map(({ name }) => name);
if (names.length === 0) throw new Error(`${process.argv[2]} exports no tests`);
for (const name of names) test(name, (context) => run(name, context));

/**
 * @param {string} name
 * @param {import("node:test").TestContext} context
 */
function run(name, context) {
  let printed = "";
  let pending = Buffer.alloc(0);
  const memory = () => Buffer.from(/** @type {WebAssembly.Memory} */ (exports.memory).buffer);
  /** @type {(ptr: number, size: number) => Buffer} */
  const span = (ptr, size) => memory().subarray(ptr, ptr + size);
  const unscripted = () => {
    throw new Error("a test reaches the host only through a Host of assembly/testing");
  };

  /** @type {Record<string, Record<string, (...args: number[]) => unknown>>} */
  const imports = {
    baton_v1: new Proxy(
      { read: (ptr) => pending.copy(memory(), ptr) },
      { get: (offered, key) => Reflect.get(offered, key) ?? unscripted },
    ),
    baton_test: {
      open: (ptr, size) => (pending = readFileSync(span(ptr, size).toString())).length,
    },
    wasi_snapshot_preview1: {
      clock_time_get: (_clock, _precision, ptr) =>
        void memory().writeBigInt64LE(BigInt(Date.now()) * 1_000_000n, ptr),
      random_get: (ptr, size) => void randomFillSync(span(ptr, size)),
      poll_oneoff: () => 0,
      fd_write: (_fd, ptr) =>
        void (printed += span(memory().readUInt32LE(ptr), memory().readUInt32LE(ptr + 4))),
    },
  };
  const { exports } = new WebAssembly.Instance(compiled, imports);
  try {
    for (const step of ["_initialize", name]) /** @type {() => void} */ (exports[step])();
  } catch (cause) {
    throw printed === "" ? cause : new Error(printed.trimEnd(), { cause });
  }
  if (printed !== "") context.diagnostic(printed.trimEnd());
}
