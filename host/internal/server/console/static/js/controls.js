// Labelled controls for forms.

import { h } from "./dom.js";

/**
 * @param {HTMLInputElement} box
 * @param {...Content} label
 */
export const choice = (box, ...label) => h("label", { class: "choice" }, box, h("span", {}, label));

/** @param {string} name */
export const checkbox = (name, checked = false) => h("input", { type: "checkbox", name, checked });

/** @param {string[][]} offered Each has a value, and a label unless that is the same. */
export const options = (offered, chosen = "") => offered.map(([value, label = value]) => h("option", { value, selected: value === chosen }, label));

/**
 * @param {string} name
 * @param {string[][]} offered
 */
export const select = (name, offered, chosen = "") => h("select", { name }, options(offered, chosen));

/** @param {HTMLTextAreaElement} area */
export const linesOf = (area) => area.value.split("\n").map((line) => line.trim()).filter(Boolean);

/**
 * Reads what was typed as JSON. A number that JavaScript would round is refused.
 * @param {string} what
 * @param {string} text
 */
export function readJson(what, text) {
  try {
    return JSON.parse(text, (key, value) => {
      if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) throw new Error(`${key || "it"} is too large to be kept exactly as a number; put it in double quotes, as text`);
      return value;
    });
  } catch (error) {
    throw new Error(`${what} cannot be read as JSON: ${error instanceof Error ? error.message : error}`, { cause: error });
  }
}

/**
 * A form whose Enter presses its button, unless the browser finds a field wrong.
 * @param {HTMLButtonElement} button An action, which this makes the form's own.
 * @param {...Content} content It holds the button.
 */
export function formFor(button, ...content) {
  const form = h("form", { class: "stack", onsubmit: (event) => event.preventDefault() }, content);
  button.type = "submit";
  form.addEventListener("click", (event) => event.target === button && !form.reportValidity() && event.stopPropagation(), { capture: true });
  return form;
}

/**
 * Links to the views of one page.
 * @param {string} label
 * @param {[string, string, boolean][]} views Each has its title, its address and whether it is the one shown.
 */
export const tabs = (label, views) =>
  h("div", { class: "row tabs", role: "group", "aria-label": label }, views.map(([title, href, shown]) => h("a", { href, "aria-current": shown && "true" }, title)));
