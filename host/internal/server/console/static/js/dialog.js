// Asks before something that is hard to undo: if (!await confirmed("Roll back billing?", "From 2.0 to 1.0.", "Roll back")) return;

import { pageSignal } from "./api.js";
import { h } from "./dom.js";

/**
 * Escape, Cancel and leaving the page all answer no. The focus starts on Cancel, and goes back to where it was.
 * @param {string} question
 * @param {Content} consequences It may hold controls, whose values the caller reads afterwards.
 * @param {string} verb The label of the button that agrees.
 * @param {"danger" | "primary"} style
 * @returns {Promise<boolean>}
 */
export function confirmed(question, consequences, verb, style = "danger") {
  const signal = pageSignal();
  return new Promise((resolve) => {
    const answer = (/** @type {boolean} */ agreed) => {
      dialog.close();
      dialog.remove();
      resolve(agreed);
    };
    const dialog = h("dialog", { "aria-label": question, onclose: () => answer(false) }, h("div", { class: "stack" },
      h("h2", {}, question),
      h("div", { class: "stack tight" }, consequences),
      h("div", { class: "row end" },
        h("button", { autofocus: true, onclick: () => answer(false) }, "Cancel"), h("button", { class: style, onclick: () => answer(true) }, verb))));
    signal.addEventListener("abort", () => answer(false));
    document.body.appendChild(dialog).showModal();
  });
}
