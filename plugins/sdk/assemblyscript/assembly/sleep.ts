import { poll_oneoff } from "../lib/baton/wasi_snapshot_preview1";

const MONOTONIC = 1;

/** Waits, within the call's deadline. */
export function sleep(milliseconds: u32): void {
  // A subscription: user data, tag, clock, time-out, precision and flags.
  const subscription = memory.data(48, 8);
  store<u64>(subscription, MONOTONIC, 16);
  store<u64>(subscription, <u64>milliseconds * 1_000_000, 24);
  poll_oneoff(subscription, memory.data(32, 8), 1, memory.data(4, 4));
}
