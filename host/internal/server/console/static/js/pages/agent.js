import { get, path, post } from "../api.js";
import { h } from "../dom.js";
import { clip, count, number } from "../format.js";
import { days, modeView, signerView, spent } from "../standing.js";
import { action, agentLink, badge, card, code, conversationLink, facts, figures, heading, json, later, list, notice, quiet, statusBadge, table, when } from "../widgets.js";
import { findingsView } from "./marketplace.js";

/** @param {Agent} agent */
function scopeView(agent) {
  const { topics, accepts } = agent.scope;
  if (topics.length === 0) return quiet("It declares no scope, so the router knows it by its description.");
  return [
    topics.map(({ topic, description, examples = [] }) => h("details", {},
      h("summary", {}, h("strong", {}, topic), " ", h("span", {}, description), " ", quiet(`(${count(examples.length, "example")})`)), list(examples))),
    accepts && h("details", {}, h("summary", {}, "The inputs that it accepts"), json(accepts)),
  ];
}

/** @param {AgentDetail} detail */
function transfersView({ agent, targets }) {
  const { transfers, otherwise, done } = agent.transfers;
  const leads = new Map(Object.entries(targets));
  /** @param {string} role */
  const target = (role) => {
    const to = leads.get(role) ?? role;
    if (to === "router" && role !== to) return [code(role), " ", badge("bad", "unresolved")];
    if (to === "router" || to === "human" || !leads.has(role)) return to;
    return [role !== to && [code(role), " → "], agentLink(to)];
  };
  /** @type {Content[][]} */
  const rows = (transfers ?? []).map((row) => [row.when, target(row.to)]);
  if (otherwise) rows.push([quiet("Anything else"), target(otherwise)]);
  return [rows.length ? table(["When", "Goes to"], rows) : quiet("It declares no transfers."), facts({ "Done when": done })];
}

/**
 * @param {Tally} tally
 * @param {string} subject
 * @param {string} none
 */
const tallyView = (tally, subject, none) => tally.total === 0 ? quiet(none) : table([subject, "#Times", "Latest"], tally.rows.map((row) => [
  [row.subject, h("div", { class: "quiet small" }, row.reason)], number(row.count), [conversationLink(row.last.conversation), h("div", { class: "quiet small" }, when(row.last.at))],
]));

/** @type {Record<"alert" | "warning" | "note", Tone>} */
const levelTones = { alert: "bad", warning: "warn", note: "neutral" };

/** @param {string} name */
async function conductView(name) {
  /** @type {AgentReport} */
  const { findings, unseen, declared, observed } = await get(path`v1/agents/${name}/report`, { since: new Date(Date.now() - days * 86_400_000).toISOString() });
  const rights = declared.rights.map((right) => [
    [right.words, right.to && h("div", { class: "quiet small" }, `Only ${right.to.join(", ")}`)],
    [statusBadge(right.status), right.unusable && [" ", badge("warn", "no import uses it")]],
  ]);
  const sent = observed.destinations.rows.map((row) => [row.subject, number(row.count), number(row.bytes_sent ?? 0)]);
  return h("div", { class: "columns" },
    card(`Findings in ${days} days`, findings.length ? list(findings.map(({ level, text }) => [badge(levelTones[level], level), " ", text])) : quiet("None in what could be seen.")),
    card("What the report could not see", list(unseen)),
    card("Where it sent data", sent.length ? table(["Sink", "#Requests", "#Bytes"], sent) : quiet("No request was observed.")),
    card("Needs and grants", rights.length ? table(["It asks to", "Answer"], rights) : quiet("It asks for nothing."),
      declared.unneeded_grants.length > 0 && quiet("Granted, but not asked for and so without effect: ", declared.unneeded_grants.map((need) => need.value ?? need.kind).join(", "))),
    card("Denials", tallyView(observed.denials, "It tried", "It tried nothing that it was not granted.")),
    card("Breaches of scope", tallyView(observed.breaches, "Breach", "It answered no message that belonged to another agent.")),
    card("Failures", tallyView(observed.failures, "Failure", "None of its calls failed.")));
}

/** @param {Version[]} versions */
const versionsView = (versions) => versions.length === 0
  ? quiet("It comes from the plugins folder. An agent added with baton install keeps its versions, and can be rolled back.")
  : table(["Version", "?Digest", "Source", "Installed"], versions.toReversed().map((version) => [
    [version.version, " ", version.current && badge("good", "current")], code(clip(version.digest, 20)), version.source, when(version.at),
  ]));

/** @type {Page} */
export async function agentPage({ me, item: name, refresh }) {
  /** @type {[AgentDetail, Usage]} */
  const [detail, usage] = await Promise.all([get(path`v1/agents/${name}`), get("v1/usage", { since: `${days}d` })]);
  const { agent, versions, trial } = detail;
  const current = versions.find((version) => version.current);
  const outcome = h("div", { class: "stack" });
  /**
   * @param {string} label
   * @param {string} verb
   * @param {string} [question]
   * @param {object} [body]
   */
  const change = (label, verb, question, body) => action(label, outcome, async () => {
    if (question && !confirm(question)) return;
    await post(path`v1/agents/${name}/${verb}`, body);
    await refresh();
  }, question && "danger");
  const used = (/** @type {keyof Amounts} */ amount) => spent(usage.agents, detail.agent, amount);

  return [
    heading(agent.name, agent.description, h("a", { href: path`#/conversations?agent=${name}` }, "Its conversations"), me.role === "admin" && !me.key?.org && [
      agent.demoted && change("Restore", "restore"),
      trial && change("Promote", "promote", `Give every conversation of ${name} the version on trial?`, { to: `#${trial.trial.serial}` }),
      trial && change("Roll back", "rollback", `End the trial of ${name}?`, { from: `#${trial.trial.serial}` }),
      !trial && !!current?.replaces && change("Roll back", "rollback", `Return ${name} to its previous version, with the grants of then, less any denied since?`, { from: `#${current.serial}` }),
      agent.disabled ? change("Enable", "enable") : change("Disable", "disable", `Disable ${name}? Its conversations go on through the router.`),
    ]),
    outcome,
    trial && notice("warn", `The version ${trial.trial.version} is on trial, with ${trial.share}% of the new conversations. It has failed ${trial.trial.failures} of its ${trial.trial.turns} turns, and the current version ${trial.current.failures} of ${trial.current.turns}.`),
    agent.problems.length > 0 && notice("warn", h("strong", {}, `Why it is ${agent.mode}`), list(agent.problems.map((why) => [code(why.field), " ", why.message]))),
    figures({ [`Turns in ${days} days`]: used("turns"), "Model calls": used("model_calls"), "Tool calls": used("tool_calls"), Tokens: used("tokens_in") + used("tokens_out"), Fuel: used("fuel"), Defects: used("defects") }),
    card("", facts({
      Mode: modeView(agent), Version: agent.version, Vendor: agent.vendor, Signer: signerView(agent),
      Endpoint: agent.remote?.endpoint && code(agent.remote.endpoint),
      Digest: code(agent.digest), Imports: agent.imports.filter((imported) => !imported.startsWith("wasi")).join(", "),
    })),
    h("div", { class: "columns" }, card("Scope", scopeView(agent)), card("Transfer table", transfersView(detail))),
    later(conductView(name)),
    card("Overlaps and gaps", later(findingsView(name))),
    !me.key?.org && card("Versions", versionsView(versions)),
  ];
}
