// How an agent stands, as the marketplace and its own page both say it.

import { h } from "./dom.js";
import { clip, count } from "./format.js";
import { badge, code, quiet, statusBadge } from "./widgets.js";

/** The period of the figures, in days. */
export const days = 7;

/**
 * @param {Spent[]} usage
 * @param {string} name
 * @param {keyof Amounts} amount
 * @returns {number}
 */
export const spent = (usage, name, amount) => usage.reduce((sum, row) => sum + (row.agent === name ? row[amount] : 0), 0);

/** @param {Agent} agent */
export const modeView = (agent) =>
  h("span", { class: "row" }, agent.disabled ? badge("neutral", "disabled") : statusBadge(agent.mode), agent.demoted && badge("bad", "demoted"),
    agent.remote && badge("warn", "not sandboxed"));

/** @param {Agent} agent */
export const signerView = (agent) =>
  h("span", { class: "row" }, agent.signer ? agent.signer_name || code(clip(agent.signer, 20)) : quiet("unsigned"), agent.checks && statusBadge(agent.checks));

/**
 * @param {Spent[]} usage
 * @param {string} name
 */
export function healthView(usage, name) {
  const [failures, breaches, denials] = [spent(usage, name, "failures"), spent(usage, name, "breaches"), spent(usage, name, "denials")];
  if (failures + breaches + denials === 0) return spent(usage, name, "turns") ? badge("good", "healthy") : quiet("idle");
  return h("span", { class: "row" },
    failures > 0 && badge("bad", count(failures, "failure")),
    breaches > 0 && badge("warn", `${breaches} out of scope`),
    denials > 0 && badge("warn", count(denials, "denial")));
}
