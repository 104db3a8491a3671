import { h } from "./dom.js";
import { markdown } from "./markdown.js";

/**
 * Divides a stored turn's text by who said it. The host's words, and a person's, have no agent.
 * An agent's part is stored with its masks, so it may not be found. The text then stays whole, and is marked as mixed.
 * @param {Turn} turn
 * @returns {Speech[]}
 */
export function speeches(turn) {
  const parts = (turn.parts ?? []).filter((part) => part.text);
  const found = [];
  let rest = turn.text;
  for (const { agent, text = "" } of parts) {
    const at = `\n\n${rest}\n\n`.indexOf(`\n\n${text}\n\n`);
    if (at < 0) return turn.text.trim() ? [{ agent: parts.map((part) => part.agent).join(", "), text: turn.text, mixed: true }] : [];
    found.push({ agent: "", text: rest.slice(0, at).trim() }, { agent, text });
    rest = rest.slice(at + text.length);
  }
  return [...found, { agent: "", text: rest.trim() }].filter(({ text }) => text.trim());
}

/**
 * The host's words are never read as Markdown, so that a question about a call shows exactly what will be sent.
 * @param {string} text
 */
export const verbatim = (text) => h("div", { class: "text" }, text.trimStart());

/**
 * A speech as its user sees it.
 * @param {Turn} turn
 * @param {Speech} speech
 */
export const speechText = (turn, { agent, text, mixed }) =>
  (turn.cause === "reply" || (agent && !(mixed && turn.approval?.by === "user")) ? markdown(text) : verbatim(text));
