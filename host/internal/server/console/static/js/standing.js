// How an agent stands, as the marketplace and its own page both say it.

import { h } from "./dom.js";
import { clip, count } from "./format.js";
import { badge, code, quiet, statusBadge } from "./widgets.js";

/** The period of the figures, in days. */
export const days = 7;

/**
 * A name can pass to another signer, who does not answer for what came before.
 * @param {Spent} row
 * @param {Agent} agent
 */
const isOwn = (row, agent) => row.agent === agent.name && (row.signer === agent.signer || row.vendor.startsWith("unrecorded:"));

/**
 * @param {Spent[]} usage
 * @param {Agent} agent
 * @param {keyof Amounts} amount
 * @returns {number}
 */
export const spent = (usage, agent, amount) => usage.reduce((sum, row) => sum + (isOwn(row, agent) ? row[amount] : 0), 0);

/** @param {Agent} agent */
export const modeView = (agent) =>
  h("span", { class: "row" }, agent.disabled ? badge("neutral", "disabled") : statusBadge(agent.mode), agent.demoted && badge("bad", "demoted"),
    agent.remote && badge("warn", "not sandboxed"));

/** @param {Agent} agent */
export const signerView = (agent) =>
  h("span", { class: "row" }, agent.signer ? agent.signer_name || code(clip(agent.signer, 20)) : quiet("unsigned"), agent.checks && statusBadge(agent.checks));

/**
 * @param {Spent[]} usage
 * @param {Agent} agent
 */
export function healthView(usage, agent) {
  const [failures, breaches, denials] = [spent(usage, agent, "failures"), spent(usage, agent, "breaches"), spent(usage, agent, "denials")];
  if (failures + breaches + denials === 0) return spent(usage, agent, "turns") ? badge("good", "healthy") : quiet("idle");
  return h("span", { class: "row" },
    failures > 0 && badge("bad", count(failures, "failure")),
    breaches > 0 && badge("warn", `${breaches} out of scope`),
    denials > 0 && badge("warn", count(denials, "denial")));
}
