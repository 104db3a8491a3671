import { go } from "../address.js";
import { ApiError, get, path, post, queryString, write } from "../api.js";
import { formFor } from "../controls.js";
import { confirmed } from "../dialog.js";
import { fill, h, keepingPlace } from "../dom.js";
import { clip, count, exact } from "../format.js";
import { keepUp } from "../live.js";
import { orgFields } from "../orgform.js";
import { keysCard } from "../orgkeys.js";
import { timing } from "../timing.js";
import { action, agentLink, badge, card, empty, facts, failure, heading, json, list, notice, pagedTable, quiet, when } from "../widgets.js";

/**
 * The tokens that each organisation has spent this UTC day, which is what its budget counts.
 * @param {string} [org]
 */
async function spentToday(org) {
  /** @type {DailyUsage} */
  const { lines, until } = await get("v1/usage", { since: "0d", by: "day,org", org });
  const tokens = new Map(lines.map((line) => [line.org_id, line.tokens_in + line.tokens_out]));
  return { day: until, of: (/** @type {Org} */ { id }) => tokens.get(id) ?? 0 };
}

/**
 * @param {Org} org
 * @param {number} spent
 */
function budget({ tokens_per_day: limit }, spent) {
  if (!limit) return [`${exact(spent)} tokens`, quiet(", with no limit")];
  return h("div", { class: `budget ${spent >= limit ? "bad" : spent >= 0.8 * limit ? "warn" : "info"}` },
    h("span", {}, `${exact(spent)} of ${exact(limit)} tokens `, spent >= limit && badge("bad", "used up")),
    h("div", { class: "gauge", "--share": `${Math.min((100 * spent) / limit, 100)}%` }));
}

/** @returns {Promise<Agent[]>} Disabled ones too. */
const hostAgents = () => get("v1/marketplace").then(({ agents }) => agents);

/** @param {Agent[]} agents */
function newOrgCard(agents) {
  const name = h("input", { name: "name", required: true, maxlength: 40, autocomplete: "off" }), problem = h("div", { class: "stack" });
  const { fields, changes } = orgFields({ agents: [] }, agents);
  const make = action("Make the organisation", problem, async () => {
    /** @type {Org} */
    const org = await post("v1/orgs", { name: name.value.trim(), ...changes() });
    if (make.isConnected) go(path`#/orgs/${org.id}`);
  }, "primary");
  return card("", h("details", {}, h("summary", {}, "A new organisation"),
    formFor(make, h("div", { class: "fields" }, h("label", {}, "Name, in lower-case letters, digits and hyphens", name)), fields, problem, h("div", {}, make))));
}

/** @type {Page} */
export async function orgsPage({ me }) {
  const [spent, agents] = await Promise.all([spentToday(), me.role === "admin" ? hostAgents() : undefined]);
  const listed = await pagedTable(["Name", "*Agents", `Spent on ${spent.day} (UTC)`], async (cursor) => {
    /** @type {{orgs: Org[], next?: string}} */
    const { orgs, next } = await get("v1/orgs", { cursor });
    return { next, rows: orgs.map((org) => [h("a", { href: path`#/orgs/${org.id}` }, org.name), clip(org.agents.join(", "), 120), budget(org, spent.of(org))]) };
  }, empty("There are no organisations", "An organisation gives one customer its own agents, settings, budget and keys."));
  return [heading("Organisations", "The customers of this host, and what each has spent of today's budget."), card("", listed), agents && newOrgCard(agents)];
}

/** @param {Org} org */
const settingsOf = (org) => ({
  Agents: h("div", { class: "row" }, org.agents.map(agentLink)), Entry: org.entry, Fallback: org.fallback,
  Roles: org.roles && list(Object.entries(org.roles).map(([role, agent]) => `${role} → ${agent}`)), "Agents' settings": org.config && json(org.config),
});

/** @type {Page} */
export async function orgPage({ me, item, signal, refresh }) {
  /** @type {{org: Org, keys: OrgKey[]}} */
  const read = await get(path`v1/orgs/${item}`);
  let { org } = read;
  let [spent, agents] = await Promise.all([spentToday(org.id), me.role === "admin" ? hostAgents() : undefined]);
  const [summary, gauge, form, outcome, problem, outage] = Array.from({ length: 6 }, () => h("div", { class: "stack" }));
  const drawBudget = () => fill(gauge, facts({ [`Spent on ${spent.day}`]: budget(org, spent.of(org)) }));
  const draw = () => {
    fill(summary, facts({ ...settingsOf(org), "Last changed": [when(org.at), ` by ${org.by}`] }));
    drawBudget();
    if (!agents) return;
    const { fields, changes } = orgFields(org, agents);
    const save = action("Save the settings", outcome, async () => {
      if (!Object.keys(changes()).length) return notice("neutral", "Nothing has been changed.");
      try {
        org = await post(path`v1/orgs/${org.id}`, { ...changes(), at: org.at });
      } catch (error) {
        if (!(error instanceof ApiError) || error.code !== "conflict") throw error;
        return [failure(error), h("div", {}, h("button", { type: "button", onclick: refresh }, "Drop my changes, and load it again"))];
      }
      keepingPlace(form, draw);
      return notice("good", "Saved.");
    }, "primary");
    fill(form, formFor(save, fields, h("div", {}, save)));
  };
  draw();
  keepUp(signal, outage, timing.recount, async () => {
    spent = await spentToday(org.id);
    drawBudget();
  });

  const remove = action("Remove", problem, async () => {
    /** @type {{keys: OrgKey[]}} */
    const { keys } = await get(path`v1/orgs/${org.id}`);
    const consequences = `This revokes its ${count(keys.filter((key) => !key.revoked_at).length, "key")} in use, and cannot be undone. Its conversations and usage stay, for you alone.`;
    if (!await confirmed(`Remove ${org.name}?`, consequences, "Remove")) return;
    await write("DELETE", path`v1/orgs/${org.id}` + queryString({ at: org.at }));
    if (remove.isConnected) go("#/orgs");
  }, "danger");
  return [
    heading(org.name, org.id === org.name ? "An organisation." : `An organisation with the id ${org.id}, since an earlier one had its name.`,
      h("a", { href: "#/usage" + queryString({ org: org.id }) }, "Its usage"), agents && remove),
    problem, outage,
    h("div", { class: "columns" }, card("What it has", summary), card("Budget", gauge, quiet("Its agents and its router share the budget, which starts afresh each UTC day."))),
    keysCard(org, read.keys, me),
    agents && card("Change its settings", form, outcome),
  ];
}
