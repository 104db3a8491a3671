import { readChoice, readName, readNumber, withQuery } from "../address.js";
import { get, pageSignal, post } from "../api.js";
import { select, tabs } from "../controls.js";
import { confirmed } from "../dialog.js";
import { fill, h } from "../dom.js";
import { Draft, writer } from "../drafts.js";
import { count, daysAgo } from "../format.js";
import { allOrgs, orgFilter, runsTheHost } from "../orgs.js";
import { timing } from "../timing.js";
import { action, badge, card, conversationLink, empty, filters, heading, later, notice, pagedTable, quiet, when } from "../widgets.js";

const mostGroups = 500;

/**
 * @param {ReviewGroup} group
 * @param {HTMLSelectElement} [decision]
 */
const groupCard = (group, decision) => card("",
  h("div", { class: "row" }, badge(group.agent ? "info" : "neutral", `Proposal: ${group.agent || "no agent"}`), group.org && badge("neutral", `in ${group.org}`),
    quiet(`${count(group.messages, "message")} from ${count(group.users, "user")}`)),
  h("blockquote", { class: "quoted text" }, h("strong", {}, group.text)),
  group.others.map((text) => h("p", { class: "quoted quiet text" }, `also: ${text}`)),
  h("p", {}, group.why, " Conversation ", conversationLink(group.conversation), "."),
  decision && h("div", { class: "row" }, h("label", {}, "Decision", decision)));

/**
 * An option's value is the action, and for assign the agent too.
 * @param {ReviewGroup} group
 * @param {string[]} agents
 */
const decisionFor = (group, agents) => select(group.id, [
  ["", "Not decided"], ["accept", `Accept: for ${group.agent || "no agent"}`], ...(group.agent ? [["nobody", "For no agent"]] : []),
  ...agents.filter((name) => name !== group.agent).map((name) => [`assign ${name}`, `For ${name}`]), ["dismiss", "Dismiss, and teach nothing"],
]);

/**
 * Decisions are stored together, so that the router is trained once.
 * @param {HTMLSelectElement[]} controls
 * @param {(labels: RouterLabel[]) => void} saved
 */
function saveBar(controls, saved) {
  const problem = h("div", { class: "stack" }), tally = h("span", { role: "status" });
  const decisions = () => controls.filter(({ value }) => value).map(({ name, value }) => ({ id: name, action: value.split(" ")[0], agent: value.split(" ")[1] }));
  const save = action("Save decisions", problem, async () => {
    if (!decisions().length) return notice("warn", "Decide a message first.");
    /** @type {{labels: RouterLabel[]}} */
    const { labels } = await post("v1/router/labels", { decisions: decisions() }, undefined, timing.slow);
    saved(labels);
  }, "primary");
  const recount = () => fill(tally, `${decisions().length} of ${controls.length} decided, unsaved`);
  for (const control of controls) control.addEventListener("input", recount);
  recount();
  return h("div", { class: "card stack tight to-save" }, problem, h("div", { class: "row apart" }, tally, save));
}

/**
 * @param {Me} me
 * @param {Org[]} orgs
 * @param {Query} asked
 * @param {(labels: RouterLabel[]) => void} saved
 */
async function groupsView(me, orgs, asked, saved) {
  /** @type {[RouterReview, {agents: Agent[]}]} */
  const [review, { agents }] = await Promise.all([get("v1/router/review", asked, pageSignal(), timing.slow), get("v1/agents")]);
  const names = agents.filter(({ mode }) => mode !== "guard").map(({ name }) => name), draft = new Draft(writer(me), "router");
  const agentsOf = (/** @type {ReviewGroup} */ group) => names.filter((name) => !group.org || orgs.find(({ id }) => id === group.org)?.agents.includes(name));
  const controls = runsTheHost(me) ? review.groups.map((group) => draft.keep(decisionFor(group, agentsOf(group)))) : [];
  const basis = `${count(review.turns, "turn")} since ${new Date(review.since).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" })}`;
  return [
    review.partial && notice("warn", "There were too many turns to read them all, so some of this period's messages are left out."),
    review.groups.length === 0 ? card("", empty("No message to review", `The review read ${basis}.`))
      : h("p", { class: "quiet" }, `${review.groups.length} of ${count(review.groups.length + review.more, "group")}, from ${basis}. `,
        runsTheHost(me) ? "A decision labels only the wording in bold." : "Only an admin of the whole host can decide them."),
    review.groups.map((group, i) => groupCard(group, controls[i])),
    review.more > 0 && review.groups.length < mostGroups && h("p", {}, h("a", { href: withQuery({ limit: Math.min(review.groups.length + 50, mostGroups) }) }, "Show more")),
    controls.length > 0 && saveBar(controls, (labels) => {
      for (const { name } of controls) draft.fields.delete(name);
      draft.changed();
      saved(labels);
    }),
  ];
}

/** @param {RouterLabel} label */
const verdictOf = (label) => (label.verdict === "agent" ? `for ${label.agent}` : label.verdict === "nobody" ? "for no agent" : label.verdict);

/** @param {RouterLabel} label */
function removal(label) {
  const outcome = h("div", { class: "stack" });
  const button = action("Remove", outcome, async () => {
    const effect = label.verdict === "dismissed" ? "The message may be offered for review again." : "The router is trained again without it.";
    if (!await confirmed("Remove this label?", [h("blockquote", { class: "quoted text" }, label.text), effect], "Remove")) return;
    await post("v1/router/labels", { decisions: [{ id: label.id, action: "remove" }] }, undefined, timing.slow);
    button.remove();
    return h("span", { class: "badge neutral", role: "status" }, "removed");
  }, "danger");
  return [button, outcome];
}

/**
 * @param {Me} me
 * @param {string} org
 */
const labelsView = async (me, org) => card("", await pagedTable(["*Message", "Label", "Decided", "Conversation", ...(runsTheHost(me) ? ["Change"] : [])], async (cursor) => {
  /** @type {{labels: RouterLabel[], next?: string}} */
  const { labels, next } = await get("v1/router/labels", { org, cursor });
  return { next, rows: labels.map((label) => [
    [h("span", { class: "text" }, label.text), label.idle && h("p", { class: "quiet small" }, `Idle: ${label.idle}`)],
    [badge(label.verdict === "agent" && !label.idle ? "info" : "neutral", verdictOf(label)), label.org && quiet(` in ${label.org}`)],
    [when(label.at), quiet(` by ${label.by}`)], conversationLink(label.conversation), ...(runsTheHost(me) ? [removal(label)] : []),
  ]) };
}, empty("No labels", "A message that is decided under To review is listed here.")));

/** @type {Page} */
export async function routerPage({ me, query }) {
  const showsLabels = readChoice(query, "view", ["labels"]) !== "", orgs = await allOrgs(me);
  const org = readName(query, "org", orgs.map(({ id }) => id)), days = readNumber(query, "days", { least: 1, most: 3650, otherwise: 30 });
  const asked = { org, since: daysAgo(days).toISOString(), limit: readNumber(query, "limit", { least: 1, most: mostGroups, otherwise: 20 }) };
  const fields = [...(showsLabels ? [] : [{ name: "days", label: "Days back", type: "number" }]), ...orgFilter(orgs)];
  const body = h("div", { class: "stack" });
  /** @param {RouterLabel[]} labels */
  const saved = (labels) => {
    const told = notice("good", h("p", {}, `Saved ${count(labels.length, "decision")}. `, h("a", { href: withQuery({ view: "labels" }) }, "See the labels"), "."));
    told.tabIndex = -1;
    fill(body, told, later(() => groupsView(me, orgs, asked, saved)));
    told.focus();
  };
  return [
    heading("Router", "Messages that the router placed wrongly or could not place. It learns only from those that a person labels."),
    tabs("Views", [["To review", withQuery({ view: "" }), !showsLabels], ["Labels", withQuery({ view: "labels" }), showsLabels]]),
    fields.length > 0 && filters(new URLSearchParams({ days: String(days), org }), fields),
    fill(body, later(() => (showsLabels ? labelsView(me, org) : groupsView(me, orgs, asked, saved)))),
  ];
}
