// An organisation's settings as a form: the flags of baton orgs add and baton orgs set.

import { checkbox, choice, linesOf, options, readJson } from "./controls.js";
import { fill, h } from "./dom.js";

/** @param {HTMLTextAreaElement} area */
const readRoles = (area) => Object.fromEntries(linesOf(area).map((line) => {
  const [, role, agent] = /^([^=\s]+)\s*=\s*(\S+)$/.exec(line) ?? [];
  if (!role) throw new Error(`Write each role as ROLE=AGENT, not "${line}".`);
  return [role, agent];
}));

/**
 * @param {OrgSettings} org
 * @param {Agent[]} agents The host's. One that the organisation lists and the host has lost is offered too.
 * @returns {{fields: Content, changes: () => Partial<OrgSettings>}} changes has only what differs from org, and throws if that cannot be read.
 */
export function orgFields(org, agents) {
  const names = [...new Set([...agents.map(({ name }) => name), ...org.agents])].sort();
  const boxes = names.map((name) => checkbox(`agent-${name}`, org.agents.includes(name)));
  const chosen = () => names.filter((_, i) => boxes[i].checked);
  const entry = h("select", { name: "entry" }), fallback = h("select", { name: "fallback" });
  const offerTargets = (first = entry.value, last = fallback.value) => {
    const targets = [["", "As in baton.yaml"], ...chosen().map((name) => [name])];
    fill(entry, options(targets, first));
    fill(fallback, options([...targets, ["human", "A person (human)"]], last));
  };
  offerTargets(org.entry ?? "", org.fallback ?? "");
  const tokens = h("input", { name: "tokens_per_day", type: "number", min: 0, value: org.tokens_per_day, placeholder: "No limit" });
  const roles = h("textarea", { name: "roles", rows: 3, class: "mono", spellcheck: "false", placeholder: "refunds=billing" },
    Object.entries(org.roles ?? {}).map((pair) => pair.join("=")).join("\n"));
  const config = h("textarea", { name: "config", rows: 3, class: "mono", spellcheck: "false", placeholder: '{"billing": {"currency": "EUR"}}' },
    org.config && JSON.stringify(org.config, null, 2));
  config.rows = Math.min(Math.max(config.value.split("\n").length, 3), 14);
  return {
    fields: [
      h("fieldset", { class: "group", oninput: () => offerTargets() }, h("legend", {}, "Agents that it can reach"),
        h("div", { class: "choices" }, names.map((name, i) => choice(boxes[i], name)))),
      h("div", { class: "fields" }, h("label", {}, "Entry, for a first message", entry), h("label", {}, "Fallback, for what no agent takes", fallback), h("label", {}, "Tokens a day", tokens)),
      h("div", { class: "fields" }, h("label", {}, "Roles, one on each line", roles), h("label", {}, "Agents' settings, as JSON by agent", config)),
    ],
    changes: () => ({
      ...(String(chosen()) !== String(org.agents) && { agents: chosen() }),
      ...(entry.value !== (org.entry ?? "") && { entry: entry.value }),
      ...(fallback.value !== (org.fallback ?? "") && { fallback: fallback.value }),
      ...(Number(tokens.value) !== (org.tokens_per_day ?? 0) && { tokens_per_day: Number(tokens.value) }),
      ...(roles.value !== roles.defaultValue && { roles: readRoles(roles) }),
      ...(config.value !== config.defaultValue && { config: readJson("The agents' settings", config.value.trim() || "{}") }),
    }),
  };
}
