import { fill } from "./dom.js";
import { failure } from "./widgets.js";

const retryAfter = 3000;

/**
 * Repeats a step, with a pause before each, until it returns false or the page is left. A failure is shown in problem
 * for as long as it lasts.
 * @param {AbortSignal} signal
 * @param {Element} problem
 * @param {number} pause
 * @param {() => Promise<boolean | void>} step
 */
export async function keepUp(signal, problem, pause, step) {
  for (let wait = pause; ;) {
    await new Promise((resolve) => setTimeout(resolve, wait));
    if (signal.aborted) return;
    try {
      const more = await step();
      fill(problem);
      if (more === false) return;
      wait = pause;
    } catch (error) {
      fill(problem, failure(error));
      wait = retryAfter;
    }
  }
}
