// The standard library expects a JavaScript host. asconfig.json puts these in place of the parts
// that would import one: abort, trace, the seed of Math.random, Date.now, console and crypto.

import { Date as StandardDate } from "date";
import { clock_time_get, fd_write, random_get } from "./baton/wasi_snapshot_preview1";

const REALTIME = 0;
const STDERR = 2;
const scratch = memory.data(16, 8);
const CHUNK = 256;
const chunk = memory.data(CHUNK * 3);

// It allocates nothing, so that it works when the allocator is what aborted.
function print(text: string): void {
  for (let at = 0; at < text.length;) {
    let count = min(CHUNK, text.length - at);
    const endsInsidePair = (text.charCodeAt(at + count - 1) & 0xfc00) == 0xd800;
    if (count == CHUNK && endsInsidePair) count--;
    const from = changetype<usize>(text) + <usize>at * 2;
    store<usize>(scratch, chunk);
    store<usize>(scratch, String.UTF8.encodeUnsafe(from, count, chunk), 4);
    fd_write(STDERR, scratch, 1, scratch + 8);
    at += count;
  }
}

function printNumber(value: u32): void {
  if (value >= 10) printNumber(value / 10);
  store<u8>(chunk, 48 + (value % 10));
  store<usize>(scratch, chunk);
  store<usize>(scratch, 1, 4);
  fd_write(STDERR, scratch, 1, scratch + 8);
}

function printLine(text: string): void {
  print(text);
  print("\n");
}

export function batonAbort(
  message: string | null = null,
  file: string | null = null,
  line: u32 = 0,
  column: u32 = 0,
): void {
  print("abort: ");
  print(message === null ? "(no message)" : message);
  if (file !== null) {
    print(" at ");
    print(file);
    print(":");
    printNumber(line);
    print(":");
    printNumber(column);
  }
  print("\n");
  unreachable();
}

export function batonTrace(
  message: string,
  count: i32 = 0,
  a: f64 = 0,
  b: f64 = 0,
  c: f64 = 0,
  d: f64 = 0,
  e: f64 = 0,
): void {
  printLine(`${message} ${[a, b, c, d, e].slice(0, count).join(", ")}`);
}

export function batonSeed(): f64 {
  random_get(scratch, 8);
  return load<f64>(scratch);
}

export class BatonDate extends StandardDate {
  static now(): i64 {
    clock_time_get(REALTIME, 1, scratch);
    return load<i64>(scratch) / 1_000_000;
  }

  static fromString(text: string): BatonDate {
    return new BatonDate(StandardDate.fromString(text).getTime());
  }

  static parse(text: string): BatonDate {
    return BatonDate.fromString(text);
  }
}

export class BatonConsole {
  static log(message: string = ""): void {
    printLine(message);
  }

  static debug(message: string = ""): void {
    printLine(message);
  }

  static info(message: string = ""): void {
    printLine(message);
  }

  static warn(message: string = ""): void {
    printLine(message);
  }

  static error(message: string = ""): void {
    printLine(message);
  }
}

export class BatonCrypto {
  static getRandomValues(bytes: Uint8Array): void {
    assert(random_get(bytes.dataStart, bytes.length) == 0, "the host gave no randomness");
  }
}
