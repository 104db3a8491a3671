// What `baton check` finds between the agents.

import { get } from "./api.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { prose } from "./reasons.js";
import { quiet, statusBadge, table } from "./widgets.js";

/**
 * Findings with one cause have one next step, and share a row.
 * @param {Finding[]} findings
 */
function findingsTable(findings) {
  /** @type {Map<string, Finding[]>} */
  const rows = new Map();
  for (const finding of findings) rows.set(finding.severity + finding.hint, [...(rows.get(finding.severity + finding.hint) ?? []), finding]);
  return table(["Severity", "*Finding"], Array.from(rows.values(), (alike) => [
    statusBadge(alike[0].severity),
    [alike.map(({ message }) => h("div", {}, message)), h("div", { class: "quiet small" }, prose(alike[0].hint))],
  ]));
}

/**
 * @param {Agent[]} agents Those to tell of.
 * @param {boolean} all They are the whole marketplace.
 */
export async function findingsView(agents, all) {
  /** @type {{findings: Finding[], if_enabled: Finding[]}} */
  const { findings, if_enabled: dormant } = await get("v1/marketplace/findings");
  // Why an agent is routed stands beside its mode.
  const told = (/** @type {Finding} */ finding) => finding.code !== "agent_routed" && (all || agents.some(({ name }) => name === finding.agent || name === finding.other));
  const [now, ifEnabled] = [findings.filter(told), dormant.filter(told)];
  const serving = agents.filter((agent) => !agent.disabled && !["refused", "gone"].includes(agent.mode));
  const none = serving.length === 0 ? "What is not serving is left out of these checks."
    : `The checks find nothing wrong between ${all ? `the ${count(serving.length, "agent")}` : `${serving[0].name} and the other agents`} serving now.`;
  return [
    now.length ? findingsTable(now) : quiet(none),
    ifEnabled.length > 0 && h("div", { class: "stack tight" },
      h("h3", {}, agents.length === 1 && agents[0].disabled ? "If it were enabled" : "If the disabled agents were enabled"), findingsTable(ifEnabled)),
  ];
}
