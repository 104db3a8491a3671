// How an agent stands, as the marketplace and its own page both say it.

import { readNumber, withQuery } from "./address.js";
import { h } from "./dom.js";
import { clip, count, daysAgo } from "./format.js";
import { firstReason, sentence } from "./reasons.js";
import { badge, code, quiet, statusBadge } from "./widgets.js";

/**
 * The period of a page's figures. Usage is counted by UTC days, so a report that stands beside it must begin at midnight too.
 * @param {URLSearchParams} query
 * @returns {Period}
 */
export function readPeriod(query) {
  const days = readNumber(query, "days", { least: 1, most: 3650, otherwise: 7 });
  const start = daysAgo(days), day = start.toISOString().slice(0, 10);
  return { days, day, words: `since ${start.toLocaleDateString("en-GB", { dateStyle: "long", timeZone: "UTC" })}` };
}

/** @param {Period} period */
export const periodView = (period) => h("p", { class: "period quiet small" }, `Figures ${period.words}, 00:00 UTC. Go back `,
  [7, 30, 90].map((days, i) => [["", ", ", " or "][i], days === period.days ? h("strong", {}, days) : h("a", { href: withQuery({ days }), "aria-label": `${days} days` }, days)]), " days.");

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
export const modeView = (agent) => h("span", { class: "row" },
  agent.revoked ? badge("bad", "revoked") : agent.disabled ? badge("neutral", "disabled") : statusBadge(agent.mode),
  agent.demoted && badge("bad", "demoted"), agent.remote && badge("warn", "not sandboxed"), !!agent.trial_share && badge("info", `${agent.trial_share}% on trial`));

/** @param {{signer?: string, signer_name?: string}} signed */
export function signerView({ signer, signer_name: name }) {
  if (!signer) return quiet("unsigned");
  return name || [code(clip(signer, 20)), h("div", { class: "quiet small" }, "This key is not among the trusted ones.")];
}

/**
 * What the conformance check made of a version when it was installed. It says nothing of the signature.
 * @param {{failed?: Reason[], skipped?: Reason[]}} review
 */
export const checksView = ({ failed = [], skipped = [] }, verdict = failed.length ? "failed" : skipped.length ? "unverified" : "verified") => [
  statusBadge(verdict),
  firstReason([
    ...failed.map(({ field, message }) => sentence(`it failed the check "${field}": ${message}`)),
    ...skipped.map(({ field, message }) => sentence(`${field === "all" ? "no check of its behaviour was run" : `the check "${field}" was not run`}: ${message}`)),
  ]),
];

/** @param {Agent} agent */
export const agentChecksView = (agent) => agent.checks ? checksView(agent, agent.checks) : agent.source === "folder" && quiet("not run");

/**
 * @param {Spent[]} usage
 * @param {Agent} agent
 */
export function healthView(usage, agent) {
  const [turns, failures, breaches, denials, defects] = /** @type {const} */ (["turns", "failures", "breaches", "denials", "defects"]).map((amount) => spent(usage, agent, amount));
  if (failures + breaches + denials + defects === 0) return turns ? badge("good", `no fault in ${count(turns, "turn")}`) : quiet("no turns");
  return h("span", { class: "row" },
    failures > 0 && badge("bad", count(failures, "failure")),
    breaches > 0 && badge("warn", `${breaches} out of scope`),
    denials > 0 && badge("warn", count(denials, "denial")),
    defects > 0 && badge("warn", count(defects, "defect")));
}
