import { get } from "../api.js";
import { h } from "../dom.js";
import { findingsView } from "../findings.js";
import { clip, number } from "../format.js";
import { graphView } from "../graph.js";
import { firstReason, prose, reasonView } from "../reasons.js";
import { agentChecksView, healthView, modeView, periodView, readPeriod, signerView, spent } from "../standing.js";
import { agentLink, card, code, empty, figures, heading, later, notice, quiet, table } from "../widgets.js";

/**
 * @param {Agent} agent
 * @param {Spent[]} usage
 * @param {boolean} checked The table has a column for the checks.
 * @returns {Content[]}
 */
const agentRow = (agent, usage, checked) => [
  [agentLink(agent.name), " ", quiet(clip(agent.version, 20)), h("div", { class: "quiet small" }, clip(agent.description ?? "", 90))],
  [modeView(agent), firstReason(agent.revoked ? [agent.revoked.reason || "No reason was given."] : agent.problems.map(reasonView))],
  agent.digest && signerView(agent),
  ...(checked ? [agentChecksView(agent)] : []),
  healthView(usage, agent),
  number(spent(usage, agent, "turns")),
  number(spent(usage, agent, "tokens_in") + spent(usage, agent, "tokens_out")),
];

/** @type {Page} */
export async function marketplacePage({ query }) {
  const period = readPeriod(query);
  /** @type {[Marketplace, Usage]} */
  const [market, usage] = await Promise.all([get("v1/marketplace"), get("v1/usage", { since: period.day })]);
  const top = [
    heading("Marketplace", "The agents, and how conversations moved between them."),
    market.refused.map(({ file, reason }) => notice("bad", code(file), " was refused: ", prose(reason))),
  ];
  if (market.agents.length === 0) {
    return [top, card("", empty("No agents yet", "Add one with ", code("baton install FILE"), ", or put a .wasm file in the plugins folder. No restart is needed."))];
  }
  const moves = (/** @type {string} */ via) => usage.edges.reduce((sum, edge) => sum + (edge.via === via ? edge.count : 0), 0);
  const { turns, model_calls: modelCalls, defects, denials } = usage.total;
  const checked = market.agents.some((agent) => agent.checks);
  return [
    top,
    periodView(period),
    figures({
      Agents: market.agents.length, "Agent turns": turns, Handoffs: moves("transfer"), Delegations: moves("delegate"), "Model calls": modelCalls, Defects: defects, "Denied calls": denials,
    }),
    card("Transfer graph", graphView(market.graph, usage.edges, query.get("node"))),
    card("Agents", h("div", { class: "agents" }, table(["*Agent", "Mode", "Signer", ...(checked ? ["Checks at install"] : []), "Health", "#Turns", "#Tokens"],
      market.agents.map((agent) => agentRow(agent, usage.agents, checked))))),
    card("Checks between agents", later(() => findingsView(market.agents, true))),
  ];
}
