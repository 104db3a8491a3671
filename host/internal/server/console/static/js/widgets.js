import { path } from "./api.js";
import { fill, h } from "./dom.js";
import { number, relative, words } from "./format.js";

/**
 * @param {Content} title
 * @param {Content} about
 * @param {...Content} actions
 */
export const heading = (title, about, ...actions) =>
  h("header", { class: "row apart" }, h("div", { class: "grow" }, h("h1", {}, title), h("p", { class: "quiet" }, about)), h("div", { class: "row" }, actions));

/**
 * @param {Content} title
 * @param {...Content} content
 */
export const card = (title, ...content) => h("section", { class: "card stack tight" }, title && h("h2", {}, title), content);

/**
 * @param {Tone} tone
 * @param {string} text
 */
export const badge = (tone, text) => h("span", { class: `badge ${tone}` }, text);

/** @type {Map<string, Tone>} */
const statusTones = new Map([
  ["ok", "good"], ["approved", "good"], ["granted", "good"], ["declared", "good"], ["verified", "good"],
  ["pending", "info"], ["pending_approval", "info"], ["escalated", "info"], ["blocked", "info"], ["narrowed", "info"],
  ["unrouted", "warn"], ["routed", "warn"], ["unverified", "warn"], ["warning", "warn"],
  ["failed", "bad"], ["denied", "bad"], ["refused", "bad"], ["error", "bad"], ["defect", "bad"],
]);

/** @param {string} status */
export const statusBadge = (status) => badge(statusTones.get(status) ?? "neutral", words(status));

/**
 * @param {Tone} tone
 * @param {...Content} content
 */
export const notice = (tone, ...content) => h("div", { class: `notice ${tone}`, role: tone === "bad" ? "alert" : "status" }, content);

/** @param {unknown} error */
export const failure = (error) => notice("bad", error instanceof Error ? error.message : String(error));

/**
 * @param {string} title
 * @param {...Content} advice
 */
export const empty = (title, ...advice) => h("div", { class: "empty" }, h("strong", {}, title), advice);

/** @param {...Content} content */
export const quiet = (...content) => h("span", { class: "quiet" }, content);

/** @param {string} text */
export const code = (text) => h("code", {}, text);

/** @param {unknown} value */
export const json = (value) => h("pre", { tabindex: 0 }, typeof value === "string" ? value : JSON.stringify(value, null, 2));

/** @param {Content[]} items */
export const list = (items) => h("ul", {}, items.map((item) => h("li", {}, item)));

/** @param {Problem[]} problems */
export const problemList = (problems) => list(problems.map((problem) => [code(problem.code), " ", problem.field && [code(problem.field), " "], problem.reason]));

/** @param {string} time */
export const when = (time) => h("time", { datetime: time, title: new Date(time).toLocaleString(), class: "nowrap" }, relative(time));

/** @param {string} name */
export const agentLink = (name) => h("a", { href: path`#/agents/${name}`, class: "nowrap" }, name);

/** @param {string} id */
export const conversationLink = (id) => h("a", { href: path`#/conversations/${id}` }, id);

/** @param {Record<string, Content>} pairs Those without a value are left out. */
export const facts = (pairs) =>
  h("dl", { class: "facts" }, Object.entries(pairs).map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]));

/** @param {Record<string, number>} pairs */
export const figures = (pairs) =>
  h("dl", { class: "figures" }, Object.entries(pairs).map(([name, value]) => h("div", { class: "card" }, h("dt", {}, name), h("dd", {}, number(value)))));

/**
 * @param {string[]} columns A name that starts with # is of numbers, and one with ? is hidden on a narrow screen.
 * @param {Content[][]} rows
 */
export function table(columns, rows) {
  const classes = columns.map((name) => `${name.includes("#") ? "number" : ""} ${name.includes("?") ? "optional" : ""}`);
  return h("div", { class: "scroll" }, h("table", {},
    h("thead", {}, h("tr", {}, columns.map((name, i) => h("th", { scope: "col", class: classes[i] }, name.replace(/^[#?]+/, ""))))),
    h("tbody", {}, rows.map((row) => h("tr", {}, row.map((cell, i) => h("td", { class: classes[i] }, cell)))))));
}

/**
 * A part of a page that comes later, and fails by itself.
 * @param {Promise<Content>} content
 */
export function later(content) {
  const place = h("div", { class: "stack" }, quiet("Loading…"));
  content.catch(failure).then((shown) => fill(place, shown));
  return place;
}

/**
 * A button that is disabled while its work runs, and shows the outcome in output.
 * @param {string} label
 * @param {Element} output
 * @param {() => Promise<Content | void>} work
 * @param {string} style
 */
export function action(label, output, work, style = "") {
  const button = h("button", { type: "button", class: style, onclick: async () => {
    button.disabled = true;
    fill(output, (await work().catch(failure)) ?? null);
    button.disabled = false;
  } }, label);
  return button;
}

/**
 * A table that grows by a page at a time.
 * @param {string[]} columns
 * @param {(cursor: string) => Promise<{rows: Content[][], next?: string}>} load
 * @param {Content} whenEmpty
 */
export async function pagedTable(columns, load, whenEmpty) {
  const place = h("div", { class: "stack tight" });
  const problem = h("div");
  /** @type {Content[][]} */
  const rows = [];
  /** @param {string} cursor */
  const extend = async (cursor) => {
    const { next, rows: more } = await load(cursor);
    rows.push(...more);
    fill(place, rows.length ? table(columns, rows) : whenEmpty, next && h("div", {}, action("Show more", problem, () => extend(next))), problem);
  };
  await extend("");
  return place;
}

/**
 * A form that puts its values in the address, so that a search can be linked to and gone back to.
 * @param {URLSearchParams} query
 * @param {{name: string, label: string, choices?: string[], type?: string, grow?: boolean}[]} fields
 */
export function filters(query, fields) {
  const controls = fields.map(({ name, choices, type }) => {
    const control = choices
      ? h("select", { name }, h("option", { value: "" }, "Any"), choices.map((value) => h("option", { value }, words(value))))
      : h("input", { name, type: type ?? "search" });
    control.value = query.get(name) ?? "";
    return control;
  });
  return h("form", { class: "row", role: "search", onsubmit: (event) => {
    event.preventDefault();
    const given = new URLSearchParams(controls.filter((control) => control.value).map((control) => [control.name, control.value]));
    location.hash = `${location.hash.split("?")[0]}?${given}`;
  } }, fields.map((field, i) => h("label", { class: field.grow && "grow" }, field.label, controls[i])), h("button", {}, "Filter"));
}
