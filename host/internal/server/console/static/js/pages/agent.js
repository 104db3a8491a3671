import { get, isMissing, path, post } from "../api.js";
import { conductView } from "../conduct.js";
import { confirmed } from "../dialog.js";
import { h } from "../dom.js";
import { findingsView } from "../findings.js";
import { clip, count } from "../format.js";
import { runsTheHost } from "../orgs.js";
import { isFaulty, reasonView } from "../reasons.js";
import { comparisonAddress, releaseButtons, versionName } from "../releases.js";
import { agentChecksView, modeView, periodView, readPeriod, signerView, spent } from "../standing.js";
import { action, agentLink, badge, card, code, facts, figures, heading, json, later, list, notice, quiet, table, when } from "../widgets.js";
import { versionsPage } from "./versions.js";

/** @param {Agent} agent */
function scopeView(agent) {
  const { topics, accepts } = agent.scope, faulty = isFaulty(agent, "scope");
  if (topics.length === 0 && agent.mode === "guard") return quiet("It only guards, and takes no turns.");
  if (topics.length === 0) return quiet(faulty ? "Its scope has faults, and no part of it can be used" : "It declares no scope", ", so the router knows it by its description.");
  return [
    faulty && quiet("Its scope has faults. This is the part of it that can be used."),
    topics.map(({ topic, description, examples = [] }) => h("details", {},
      h("summary", {}, h("strong", {}, topic), " ", h("span", {}, description), " ", quiet(`(${count(examples.length, "example")})`)), list(examples))),
    accepts && h("details", {}, h("summary", {}, "The inputs that it accepts"), json(accepts)),
  ];
}

/**
 * @param {Agent} agent
 * @param {AgentDetail} [detail]
 */
function transfersView(agent, detail) {
  const { transfers, otherwise, done } = agent.transfers, faulty = isFaulty(agent, "transfers");
  const leads = new Map(Object.entries(detail?.targets ?? {})), idle = new Map(Object.entries(detail?.idle_targets ?? {}));
  /** @param {string} role */
  const target = (role) => {
    const to = idle.get(role) ?? leads.get(role) ?? role;
    if (to === "router" && role !== to) return [code(role), " ", badge("bad", "unresolved")];
    if (to === "router" || to === "human" || !leads.has(role)) return to;
    return [role !== to && [code(role), " → "], agentLink(to), idle.has(role) && [" ", badge("warn", "not serving")]];
  };
  /** @type {Content[][]} */
  const rows = (transfers ?? []).map((row) => [row.when, target(row.to)]);
  if (otherwise) rows.push([quiet("Anything else"), target(otherwise)]);
  return [
    faulty && quiet(rows.length ? "Its transfer table has faults. These are the rows that can be used." : "Its transfer table has faults, and no row of it can be used."),
    rows.length ? table(["When", "Goes to"], rows) : !faulty && quiet("It declares no transfers."),
    facts({ "Done when": done }),
  ];
}

/**
 * @param {AgentDetail} detail
 * @param {ReturnType<typeof releaseButtons>} [buttons]
 */
function versionsView({ agent, versions, trial }, buttons) {
  if (versions.length === 0) return quiet("It comes from the plugins folder. An agent added with baton install keeps its versions, and can be rolled back.");
  const current = versions.find((version) => version.current);
  return table(["*Version", "Digest", "Source", "Installed", "Actions"], versions.toReversed().map((version) => {
    const onTrial = version.serial === trial?.trial.serial, [from, to] = [version.serial, current?.serial ?? 0].toSorted((a, b) => a - b);
    return [
      [versionName(version, versions), " ", version.current && badge("good", "current"), onTrial && badge("info", "on trial"),
        version.current && agent.revoked && [" ", badge("bad", "revoked")], version.withdrawn && h("div", { class: "quiet small" }, `Withdrawn, since ${version.withdrawn}.`)],
      code(clip(version.digest, 20)), h("span", { class: "text" }, version.source), when(version.at),
      !version.current && h("span", { class: "row" },
        !agent.revoked && h("a", { href: comparisonAddress(agent.name, { from, to }) }, "Compare"), !onTrial && buttons?.switchTo(`Use ${versionName(version, versions)}`, version)),
    ];
  }));
}

/** @param {Agent} agent */
function standingView({ revoked, disabled, mode, problems }) {
  if (revoked) {
    return notice("bad", h("strong", {}, revoked.subject.startsWith("sha256:") ? "This version is revoked" : "The key that signed this version is revoked"),
      ", and will never run here again. That was done ", when(revoked.at), revoked.by && ` by ${revoked.by}`, revoked.reason ? [": ", h("span", {}, revoked.reason)] : ".");
  }
  if (mode === "gone") return notice("info", "It is no longer installed, nor served from the plugins folder.");
  return [
    disabled && notice("info", "It is disabled, so it gets no calls. Its conversations go on through the router."),
    problems.length > 0 && notice("warn", h("strong", {}, ["routed", "refused"].includes(mode) ? `Why it is ${mode}` : "Faults in its declaration"), list(problems.map(reasonView))),
  ];
}

/**
 * The host knows the declaration only of an agent that it has loaded. For any other, the trail has the last that served.
 * @param {string} name
 * @param {() => Promise<AgentReport>} readReport
 * @returns {Promise<{agent: Agent, declared?: Agent, detail?: AgentDetail, report?: AgentReport}>}
 */
async function readAgent(name, readReport) {
  /** @type {AgentDetail} */
  let detail;
  try {
    detail = await get(path`v1/agents/${name}`);
  } catch (error) {
    if (!isMissing(error)) throw error;
    const report = await readReport().catch((other) => Promise.reject(isMissing(other) ? error : other)), { declared } = report;
    return { agent: { ...declared, mode: "gone", signer: declared.signature.signer }, declared, report };
  }
  if (detail.agent.mode !== "refused") return { agent: detail.agent, declared: detail.agent, detail };
  // The card of its conduct asks again, and shows why there is no report.
  const report = await readReport().catch(() => undefined);
  return { agent: detail.agent, declared: report?.declared, detail, report };
}

/** @type {Page} */
export async function agentPage(context) {
  const { me, item: name, query, refresh } = context;
  if (name.endsWith("/versions")) return versionsPage({ ...context, item: name.slice(0, -"/versions".length) });
  const period = readPeriod(query);
  /** @returns {Promise<AgentReport>} */
  const readReport = () => get(path`v1/agents/${name}/report`, { since: `${period.day}T00:00:00Z` });
  const [{ agent, declared, detail, report }, usage] = await Promise.all([readAgent(name, readReport), /** @type {Promise<Usage>} */ (get("v1/usage", { since: period.day }))]);
  const outcome = h("div", { class: "stack outcome" });
  const buttons = detail && runsTheHost(me) ? releaseButtons(detail, outcome, refresh) : undefined;
  /**
   * @param {string} label
   * @param {string} [consequence]
   */
  const change = (label, consequence) => action(label, outcome, async () => {
    if (consequence && !await confirmed(`${label} ${name}?`, consequence, label)) return;
    await post(path`v1/agents/${name}/${label.toLowerCase()}`);
    await refresh();
  }, consequence && "danger");
  const used = (/** @type {keyof Amounts} */ amount) => spent(usage.agents, agent, amount);
  const trial = detail?.trial, loaded = declared === agent;

  return [
    heading(agent.name, declared?.description,
      h("a", { href: path`#/conversations?agent=${name}` }, "Its conversations"), loaded && !agent.disabled && h("a", { href: path`#/flows?agent=${name}` }, "Its flows"),
      buttons && [
        agent.demoted && change("Restore"), buttons.promote, buttons.rollBack,
        agent.disabled ? change("Enable") : change("Disable", agent.mode === "guard"
          ? "Wherever it is placed as a guard, that counts as a failure, which blocks unless the place allows on failure." : "It gets no more calls, and its conversations go on through the router."),
      ]),
    outcome,
    standingView(agent),
    detail && trial && notice("info", `The version ${versionName(trial.trial, detail.versions)} is on trial, with ${trial.share}% of the new conversations. `,
      h("a", { href: comparisonAddress(name) }, "See the two side by side"), "."),
    periodView(period),
    figures({ Turns: used("turns"), "Model calls": used("model_calls"), "Tool calls": used("tool_calls"), Tokens: used("tokens_in") + used("tokens_out"), Fuel: used("fuel"), Defects: used("defects"), Denials: used("denials") }),
    card("", facts({
      Mode: modeView(agent), Version: agent.version, Vendor: declared?.vendor,
      Signer: (agent.signer || (agent.digest && agent.mode !== "gone")) && (agent.mode === "gone" ? code(agent.signer ?? "") : signerView(agent)),
      "Checks at install": agentChecksView(agent), Endpoint: declared?.remote?.endpoint && code(declared.remote.endpoint),
      Digest: agent.digest && code(agent.digest), Imports: declared?.imports.filter((imported) => !imported.startsWith("wasi")).join(", "),
    })),
    !loaded && h("p", { class: "quiet" }, declared
      ? ["What follows is the declaration of the last version that served: ", declared.version, " (", code(clip(declared.digest, 20)), ")."]
      : "The host has not loaded it, so its declaration is not known here."),
    declared && h("div", { class: "columns" }, card("Scope", scopeView(declared)), card("Transfer table", transfersView(declared, loaded ? detail : undefined))),
    later(async () => conductView(report ?? await readReport(), period, used)),
    card("Overlaps and gaps", later(() => findingsView([agent], false))),
    detail && !me.key?.org && card("Versions", versionsView(detail, buttons)),
  ];
}
