// The form with which a person writes an envelope, and ends an escalation.

import { ApiError, path, post } from "./api.js";
import { linesOf, readJson } from "./controls.js";
import { fill, h } from "./dom.js";
import { clip, words } from "./format.js";
import { action, notice, problemList, quiet } from "./widgets.js";

/** @typedef {import("./drafts.js").Draft} Draft */

const router = "router";

/**
 * A control for one of the inputs that an agent accepts. Its schema is a vendor's, and the host has the last word.
 * @param {Draft} draft
 * @param {string} name
 * @param {Schema} schema
 * @param {boolean} required
 */
function inputField(draft, name, schema, required) {
  const types = [schema.type].flat();
  const choices = schema.enum ?? (types.includes("boolean") ? [true, false] : undefined);
  const isText = !choices && (types.includes("string") || !schema.type);
  const isNumber = types.includes("number") || types.includes("integer");
  const control = draft.keep(choices
    ? h("select", { name: "inputs." + name }, h("option"), choices.map((choice) => h("option", { value: JSON.stringify(choice) }, typeof choice === "string" ? choice : JSON.stringify(choice))))
    : h("input", { name: "inputs." + name, autocomplete: "off", placeholder: isText ? "" : isNumber ? "A number" : "JSON" }));
  const label = [words(name), !required && " (optional)", typeof schema.description === "string" && `: ${clip(schema.description, 200)}`];
  return {
    view: h("label", {}, label.filter(Boolean).join(""), control),
    /** @returns {[string, unknown][]} */
    read: () => (control.value.trim() ? [[name, isText ? control.value.trim() : readJson(name, control.value)]] : []),
  };
}

/**
 * @param {{conversation: string, agents: Agent[], draft: Draft, done: (result: Result) => void}} options
 */
export function handBackForm({ conversation, agents, draft, done }) {
  const area = (/** @type {string} */ name) => draft.keep(h("textarea", { name, rows: 2 }));
  const to = draft.keep(h("select", { name: "to" }, h("option", { value: router }, "Let the router choose"), agents.map(({ name }) => h("option", {}, name))));
  const [task, criteria, constraints, decisions, claims, unchecked, extra] = ["task", "done_criteria", "constraints", "decisions", "claims", "not_checked", "inputs"].map(area);
  const receiver = () => agents.find(({ name }) => name === to.value);
  const about = h("p", { class: "quiet small" });
  const inputs = h("div", { class: "stack tight" });
  const more = h("details", {}, h("summary", {}, "More for the agent"), h("div", { class: "stack tight" },
    h("label", {}, "Already decided, one a line: WHAT because WHY", decisions),
    h("label", {}, "Facts that you have confirmed, one a line", claims),
    h("label", {}, "Not checked, one a line", unchecked),
    h("label", {}, "Other inputs, as a JSON object", extra)));
  /** @type {ReturnType<typeof inputField>[]} */
  let fields = [];
  const choose = () => {
    const agent = receiver(), { properties = {}, required = [] } = agent?.scope.accepts ?? {};
    fields = Object.entries(properties).map(([name, schema]) => inputField(draft, name, schema, required.includes(name)));
    fill(inputs, fields.map((field) => field.view));
    fill(about, agent ? clip(agent.description ?? "", 300) : "It chooses by the task. With all left empty, it chooses by the user's next message.");
    more.open ||= Boolean(agent?.require?.length);
  };
  to.addEventListener("input", choose);
  choose();

  const envelope = () => {
    const others = extra.value.trim() ? readJson("Other inputs", extra.value) : {};
    if (typeof others !== "object" || others === null || Array.isArray(others)) throw new Error("Other inputs must be a JSON object.");
    const optional = Object.entries({
      decisions: linesOf(decisions).map((line) => {
        const [decision, ...reason] = line.split(/,? because /);
        return { decision, reason: reason.join(" because ") || "The staff decided so." };
      }),
      claims: linesOf(claims).map((claim) => ({ claim, basis: "observed", confidence: 1, source: "the staff", checked_at: new Date().toISOString(), caveats: [] })),
      not_checked: linesOf(unchecked),
    }).filter(([name, items]) => items.length > 0 || receiver()?.require?.includes(name));
    return {
      version: 1, task: task.value.trim(), constraints: linesOf(constraints), done_criteria: linesOf(criteria), ...Object.fromEntries(optional),
      inputs: Object.fromEntries([...Object.entries(others), ...fields.flatMap((field) => field.read())]),
    };
  };

  const outcome = h("div", { class: "stack" });
  const submit = async () => {
    const bare = !receiver() && [task, criteria, constraints, decisions, claims, unchecked, extra].every((control) => !control.value.trim());
    try {
      done(await post(path`v1/conversations/${conversation}/hand-back`, { to: to.value, envelope: bare ? undefined : envelope() }));
      draft.discard();
    } catch (error) {
      if (!(error instanceof ApiError) || error.problems.length === 0) throw error;
      return notice("bad", h("strong", {}, "The hand-back was refused."), problemList(error.problems));
    }
  };
  return [
    quiet("No agent reads what was said while you had the conversation. Tell it here what it must know, with the id of any file."),
    h("label", {}, "To", to), about,
    h("label", {}, "Task", task), inputs,
    h("label", {}, "Done when, one a line", criteria),
    h("label", {}, "Constraints, one a line", constraints),
    more, outcome,
    h("div", {}, action("Hand back", outcome, submit)),
  ];
}
