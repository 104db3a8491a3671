import { get } from "../api.js";
import { h } from "../dom.js";
import { clip, number } from "../format.js";
import { graphView } from "../graph.js";
import { days, healthView, modeView, signerView, spent } from "../standing.js";
import { agentLink, card, code, empty, figures, heading, later, notice, quiet, statusBadge, table } from "../widgets.js";

/**
 * @param {Agent} agent
 * @param {Spent[]} usage
 * @returns {Content[]}
 */
const agentRow = (agent, usage) => [
  [agentLink(agent.name), " ", quiet(clip(agent.version, 20)), h("div", { class: "quiet small optional" }, clip(agent.description ?? "", 90))],
  [modeView(agent), agent.problems.slice(0, 1).map((why) => h("div", { class: "quiet small optional" }, clip(`${why.field}: ${why.message}`, 64)))],
  signerView(agent),
  healthView(usage, agent),
  number(spent(usage, agent, "turns")),
  number(spent(usage, agent, "tokens_in") + spent(usage, agent, "tokens_out")),
];

/**
 * What `baton check` finds, of all agents or of one.
 * @param {string} [agent]
 */
export async function findingsView(agent) {
  /** @type {{findings: Finding[]}} */
  const { findings } = await get("v1/marketplace/findings");
  const shown = findings.filter((finding) => finding.code !== "agent_routed" && (!agent || finding.agent === agent || finding.other === agent));
  if (shown.length === 0) return quiet("No scopes overlap, and every role resolves.");
  return table(["Severity", "Finding"], shown.map((finding) => [
    statusBadge(finding.severity),
    [finding.message, h("div", { class: "quiet small" }, finding.hint)],
  ]));
}

/** @type {Page} */
export async function marketplacePage() {
  /** @type {[Marketplace, Usage]} */
  const [market, usage] = await Promise.all([get("v1/marketplace"), get("v1/usage", { since: `${days}d` })]);
  const top = [
    heading("Marketplace", `The agents, and how conversations moved between them in the last ${days} days.`),
    market.refused.map(({ file, reason }) => notice("bad", code(file), " was refused: ", reason)),
  ];
  if (market.agents.length === 0) {
    return [top, card("", empty("No agents yet", "Add one with ", code("baton install FILE"), ", or put a .wasm file in the plugins folder. No restart is needed."))];
  }
  const handoffs = usage.edges.reduce((sum, edge) => sum + (edge.via === "transfer" ? edge.count : 0), 0);
  const { turns, model_calls: modelCalls, defects, denials } = usage.total;
  return [
    top,
    figures({ Agents: market.agents.length, "Agent turns": turns, Handoffs: handoffs, "Model calls": modelCalls, Defects: defects, "Denied calls": denials }),
    card("Transfer graph", graphView(market.graph, usage.edges)),
    card("Agents", table(["Agent", "Mode", "?Signer", "Health", "#?Turns", "#?Tokens"], market.agents.map((agent) => agentRow(agent, usage.agents)))),
    card("Checks between agents", later(findingsView())),
  ];
}
