// Puts the faults of a declaration, which name a field by its path, into sentences.

import { h } from "./dom.js";
import { count, upperFirst } from "./format.js";
import { code, list } from "./widgets.js";

const wholes = new Map([
  ["baton_describe", "its description of itself"], ["baton_scope", "its scope"], ["baton_transfers", "its transfer table"],
  ["otherwise", "the target for anything else"], ["done", "the condition for being done"], ["accepts", "the schema of the inputs that it accepts"],
  ["transfers", "its list of transfers"], ["topics", "its list of topics"], ["needs", "its list of needs"], ["config", "the schema of its settings"],
]);
const parts = new Map([["to", "the target"], ["when", "the condition"], ["topic", "the name"], ["examples", "the list of examples"]]);

/** @param {string} field Such as transfers[0].to, which is "the target of transfer 1". */
const fieldWords = (field) => field.split(".").map((step, depth) => {
  const [, name, index] = /^(.*?)(?:\[(\d+)\])?$/s.exec(step) ?? [];
  if (index) return `${name.replace(/s$/, "")} ${Number(index) + 1}`;
  return (depth ? parts : wholes).get(name) ?? `${depth ? "the" : "its"} ${name}`;
}).toReversed().join(" of ");

/**
 * A message of the host's, in which backticks mark a command.
 * @param {string} text
 */
export const prose = (text) => text.split(/`([^`]+)`/).map((piece, i) => (i % 2 ? code(piece) : piece));

/** @param {string} text */
export const sentence = (text) => prose(upperFirst(text) + (/[.?!]$/.test(text) ? "" : "."));

/**
 * The host's own reasons are whole sentences, and those of a declaration go on from the field's name.
 * @param {Reason} reason
 */
export const reasonView = ({ field, message }) =>
  h("span", { title: field || undefined }, sentence(["", "mode", "conformance"].includes(field ?? "") ? message : `${fieldWords(field)} ${message}`));

/**
 * The first reason, and the others behind a click.
 * @param {Content[]} reasons
 */
export const firstReason = (reasons) => reasons.length > 0 && h("div", { class: "reasons quiet small" }, reasons[0],
  reasons.length > 1 && h("details", {}, h("summary", {}, count(reasons.length - 1, "more reason")), list(reasons.slice(1))));

/**
 * Whether a part was declared wrongly, as opposed to rightly or not at all.
 * @param {Agent} agent
 * @param {"scope" | "transfers"} part
 */
export function isFaulty(agent, part) {
  const fields = part === "scope" ? /^(baton_scope|topics|accepts)\b/ : /^(baton_transfers|transfers|otherwise|done)\b/;
  return agent.problems.some(({ field, message }) => fields.test(field) && !message.startsWith("is not exported"));
}
