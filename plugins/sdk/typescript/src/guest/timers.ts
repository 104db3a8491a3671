import { advanceTo, now } from "./clock.js";
import { native } from "./native.js";

type Callback = (...args: unknown[]) => void;

interface Timer {
  id: number;
  due: number;
  interval: number | undefined;
  callback: Callback;
  args: unknown[];
}

const MAX_DELAY_MS = 2 ** 31 - 1;

const timers = new Map<number, Timer>();
/** In the order in which they run. One that was cleared stays here until its time. */
let queue: Timer[] = [];
let lastId = 0;

function enqueue(timer: Timer): void {
  let low = 0;
  for (let high = queue.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if ((queue[middle] as Timer).due <= timer.due) low = middle + 1;
    else high = middle;
  }
  queue.splice(low, 0, timer);
}

function start(callback: Callback, delay: unknown, args: unknown[], repeats: boolean): number {
  if (typeof callback !== "function") throw new TypeError("a timer takes a function");
  const wanted = Number(delay);
  const wait = wanted > 0 && wanted <= MAX_DELAY_MS ? wanted : 0;
  const timer = {
    id: ++lastId,
    due: now() + wait,
    interval: repeats ? Math.max(wait, 1) : undefined,
    callback,
    args,
  };
  timers.set(timer.id, timer);
  enqueue(timer);
  return timer.id;
}

export function setTimeout(callback: Callback, delay?: number, ...args: unknown[]): number {
  return start(callback, delay, args, false);
}

export function setInterval(callback: Callback, delay?: number, ...args: unknown[]): number {
  return start(callback, delay, args, true);
}

export function clearTimer(id?: number): void {
  timers.delete(Number(id));
}

export function resetTimers(): void {
  timers.clear();
  queue = [];
}

/** Sleeps until the next timer is due, and runs it. It returns false if there is none. */
export function runNextTimer(): boolean {
  let timer = queue.shift();
  while (timer && !timers.has(timer.id)) timer = queue.shift();
  if (!timer) return false;
  const wait = timer.due - now();
  if (wait > 0) native.sleep(Math.ceil(wait));
  advanceTo(timer.due);
  if (timer.interval === undefined) {
    timers.delete(timer.id);
  } else {
    timer.due = now() + timer.interval;
    enqueue(timer);
  }
  timer.callback.apply(undefined, timer.args);
  return true;
}
