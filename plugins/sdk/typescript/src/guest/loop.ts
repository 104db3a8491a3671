import { isThenable } from "../link.js";
import { native } from "./native.js";
import { runNextTimer } from "./timers.js";

const unhandled = new Map<unknown, unknown>();

export function trackRejection(promise: unknown, reason: unknown, handled: boolean): void {
  if (handled) unhandled.delete(promise);
  else unhandled.set(promise, reason);
}

/** Unlike the engine's own, it makes a callback's exception an unhandled rejection, and so a failure. */
export function queueMicrotask(callback: () => void): void {
  if (typeof callback !== "function") throw new TypeError("queueMicrotask takes a function");
  Promise.resolve().then(() => void callback());
}

/** Runs jobs and timers until `work` has a value. It throws the first exception that nothing catches. */
export function settle<T>(work: T | PromiseLike<T>, what: string): T {
  let state = "fulfilled";
  let result: unknown = work;
  if (isThenable(work)) {
    state = "pending";
    work.then(
      (value) => {
        state = "fulfilled";
        result = value;
      },
      (reason) => {
        state = "rejected";
        result = reason;
      },
    );
  }
  do {
    native.runJobs();
    if (state === "rejected") throw result;
    if (unhandled.size > 0) throw unhandled.values().next().value;
    if (state === "fulfilled") return result as T;
  } while (runNextTimer());
  throw new Error(`${what} waits for a promise that nothing can settle: no job or timer is left`);
}
