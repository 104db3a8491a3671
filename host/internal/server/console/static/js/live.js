// Keeps a page live. keepUp repeats a read or a long poll through outages and restarts, and liveList draws what it finds
// without touching what has not changed, so that focus, open details and typing stay.

import { ApiError, wasAborted } from "./api.js";
import { fill, keepingPlace } from "./dom.js";
import { relative } from "./format.js";
import { timing } from "./timing.js";
import { failure, notice } from "./widgets.js";

/**
 * Repeats a step, with a pause before each, until it returns false or signal aborts. A failure is shown in problem for as
 * long as it lasts. With a pause, it rests while the tab is hidden. A long poll needs none.
 * @param {AbortSignal} signal
 * @param {Element | null} problem
 * @param {number} pause Usually timing.poll.
 * @param {(recovering: boolean) => Promise<boolean | void>} step After a failure a long poll should not wait, so that the failure goes at once.
 * @returns {() => void} Has the next step taken now.
 */
export function keepUp(signal, problem, pause, step) {
  let hurried = false, wake = () => {};
  const hurry = () => {
    hurried = true;
    wake();
  };
  const over = new AbortController();
  const listening = { signal: AbortSignal.any([signal, over.signal]) };
  document.addEventListener("visibilitychange", () => document.hidden || hurry(), listening);
  addEventListener("online", hurry, listening);

  const run = async () => {
    for (let failed = ""; ;) {
      if (!hurried) {
        await new Promise((resolve) => {
          wake = () => resolve(undefined);
          setTimeout(wake, failed ? timing.retry : pause);
        });
      }
      if (signal.aborted) return;
      if (pause > 0 && document.hidden && !hurried) continue;
      hurried = false;
      try {
        const more = await step(failed !== "");
        if (problem) fill(problem);
        if (more === false) return;
        failed = "";
      } catch (error) {
        // Drawing the same failure again would have a screen reader repeat it.
        if (problem && !wasAborted(error) && String(error) !== failed) fill(problem, outage(error, hurry));
        failed = String(error);
      }
    }
  };
  run().finally(() => over.abort());
  return hurry;
}

/**
 * @param {unknown} error
 * @param {() => void} retry
 */
const outage = (error, retry) => error instanceof ApiError && error.status === 0
  ? notice("warn", `${error.message} What you see may be out of date. Reconnecting…`) : failure(error, retry);

/**
 * Returns a function that makes parent's children those of a list. An item is drawn again only when its version changes.
 * @template Item
 * @param {Element} parent It holds nothing else.
 * @param {(item: Item) => string} key
 * @param {(item: Item) => Element} draw
 * @param {(item: Item) => unknown} version
 * @returns {(items: Item[]) => boolean} It reports whether anything changed.
 */
export function liveList(parent, key, draw, version = (item) => item) {
  /** @type {Map<string, {drawn: string, node: Element}>} */
  let shown = new Map();
  return (items) => {
    shown = new Map(items.map((item) => {
      const drawn = JSON.stringify(version(item)), old = shown.get(key(item));
      return [key(item), old && old.drawn === drawn ? old : { drawn, node: draw(item) }];
    }));
    const nodes = Array.from(shown.values(), ({ node }) => node);
    if (nodes.length === parent.children.length && nodes.every((node, i) => parent.children[i] === node)) return false;
    keepingPlace(parent, () => {
      const kept = new Set(nodes);
      for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
      nodes.forEach((node, i) => parent.children[i] === node || parent.insertBefore(node, parent.children[i] ?? null));
    });
    return true;
  };
}

/** Keeps every "5 minutes ago" true. */
export function keepTimesUp() {
  setInterval(() => {
    for (const time of document.querySelectorAll("time.relative")) {
      const text = relative(time.getAttribute("datetime") ?? "");
      if (time.textContent !== text) fill(time, text);
    }
  }, 20_000);
}
