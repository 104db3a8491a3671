import { AddressError, go, matchName, similarNames, withQuery } from "./address.js";
import { ApiError, path, wasAborted } from "./api.js";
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

/**
 * Shows the cause of an error. What was only aborted shows nothing.
 * @param {unknown} error
 * @param {() => unknown} [retry]
 */
export function failure(error, retry) {
  if (wasAborted(error)) return h("div", { hidden: true });
  const remedy = error instanceof AddressError ? h("a", { href: withQuery({ [error.parameter]: "" }) }, "Leave it out")
    : retry && h("button", { type: "button", onclick: () => retry() }, "Retry");
  return notice(error instanceof ApiError && error.unsure ? "warn" : "bad",
    h("div", { class: "row apart" }, h("span", { class: "grow" }, error instanceof Error ? error.message : String(error)), remedy));
}

export const loading = () => h("span", { class: "quiet loading", role: "status" }, "Loading…");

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
export const when = (time) => h("time", { datetime: time, title: new Date(time).toLocaleString(), class: "nowrap relative" }, relative(time));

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

/** @param {string} column */
const columnTitle = (column) => column.replace(/^[#?*]+/, "");

/** @param {string} column */
const columnClass = (column) => Array.from(column.slice(0, column.length - columnTitle(column).length), (mark) => ({ "#": "number", "?": "optional", "*": "wide" })[mark]).join(" ");

/**
 * @param {string[]} columns
 * @param {Content[]} row
 */
const tableRow = (columns, row) => h("tr", {}, row.map((cell, i) => h("td", { class: columnClass(columns[i]), "data-title": columnTitle(columns[i]) }, cell)));

/**
 * @param {string[]} columns A name that starts with # is of numbers, and one with ? is hidden on a narrow screen.
 *   If one starts with *, a narrow screen folds each row and loses nothing: that column gets a line, and the others share one.
 * @param {Content[][]} rows
 */
export function table(columns, rows) {
  return h("div", { class: "scroll", tabindex: 0 }, h("table", { class: columns.some((name) => columnClass(name).includes("wide")) && "folding" },
    h("thead", {}, h("tr", {}, columns.map((name) => h("th", { scope: "col", class: columnClass(name) }, columnTitle(name))))),
    h("tbody", {}, rows.map((row) => tableRow(columns, row)))));
}

/**
 * A part of a page that comes later, and fails by itself, with Retry.
 * @param {(() => Promise<Content>) | Promise<Content>} content With a bare promise, Retry loads the whole page again.
 */
export function later(content) {
  const place = h("div", { class: "stack" });
  const load = async () => {
    fill(place, loading());
    const own = typeof content === "function";
    fill(place, await (own ? content() : content).catch((error) => failure(error, own ? load : () => go(location.hash))));
  };
  load();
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
    const focused = document.activeElement === button;
    button.disabled = true;
    button.classList.add("loading");
    fill(output, (await work().catch(failure)) ?? null);
    button.classList.remove("loading");
    button.disabled = false;
    if (focused && document.activeElement === document.body) button.focus({ preventScroll: true });
  } }, label);
  return button;
}

/**
 * A table that grows by a page at a time. The rows that it has stay as they are, and the keyboard goes on from the first new one.
 * @param {string[]} columns
 * @param {(cursor: string) => Promise<{rows: Content[][], next?: string}>} load
 * @param {Content} whenEmpty
 */
export async function pagedTable(columns, load, whenEmpty) {
  let { rows, next } = await load("");
  if (!rows.length && !next) return h("div", { class: "stack tight" }, whenEmpty);
  const shown = table(columns, rows);
  const problem = h("div", { class: "stack" });
  const more = h("div", { hidden: !next }, action("Show more", problem, async () => {
    ({ rows, next } = await load(next ?? ""));
    const added = rows.map((row) => tableRow(columns, row));
    shown.querySelector("tbody")?.append(...added);
    more.hidden = !next;
    added[0]?.setAttribute("tabindex", "-1");
    (added[0] ?? shown).focus({ preventScroll: true });
  }));
  return h("div", { class: "stack tight" }, shown, more, problem);
}

/**
 * A time as a datetime-local control takes it.
 * @param {string} time
 */
function localTime(time) {
  const at = new Date(time);
  return Number.isNaN(at.getTime()) ? "" : new Date(at.getTime() - at.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace(/:00$/, "");
}

/**
 * A form that puts its values in the address, so that a search can be linked to and gone back to. It loads the page afresh
 * even if none has changed. A field with names suggests them, and takes them in any letter case. A time is kept in UTC, and a ticked
 * checkbox as true.
 * @param {URLSearchParams} query
 * @param {{name: string, label: string, choices?: string[], any?: string, names?: string[], type?: string, grow?: boolean}[]} fields
 */
export function filters(query, fields) {
  const controls = fields.map(({ name, choices, any = "Any", names, type }) => {
    const control = choices
      ? h("select", { name }, h("option", { value: "" }, any), choices.map((value) => h("option", { value }, words(value))))
      : h("input", { name, type: type ?? "search", max: type === "datetime-local" && "9999-12-30T00:00", list: names && `names-${name}`, autocomplete: names && "off" });
    const value = query.get(name) ?? "";
    if (control instanceof HTMLInputElement && type === "checkbox") control.checked = value.toLowerCase() === "true";
    else control.value = type === "datetime-local" ? localTime(value) : matchName(value, names ?? choices ?? []);
    return control;
  });
  const values = () => fields.map(({ name, names, type }, i) => {
    if (type === "checkbox") return [name, controls[i].matches(":checked") ? "true" : ""];
    const value = matchName(controls[i].value, names ?? []);
    return [name, value && type === "datetime-local" ? new Date(value).toISOString() : value];
  });
  return h("form", { class: "row", role: "search", onsubmit: (event) => {
    event.preventDefault();
    go(withQuery(Object.fromEntries(values())));
  } },
  fields.map(({ name, label, names, grow }, i) => [
    h("label", { class: grow && "grow" }, label, controls[i]),
    names && h("datalist", { id: `names-${name}` }, names.map((value) => h("option", { value }))),
  ]),
  h("button", {}, "Filter"));
}

/**
 * Says that a filter names no agent that is serving, and links to those that it may mean. It shows nothing if it names one.
 * @param {string} name
 * @param {string[]} names
 */
export function unknownAgent(name, names, parameter = "agent") {
  if (!name || names.includes(name)) return null;
  const similar = similarNames(name, names).map((other, i) => [i > 0 && ", ", h("a", { href: withQuery({ [parameter]: other }) }, other)]);
  return notice("warn", h("p", {}, "No agent named ", code(name), " is serving now.", similar.length > 0 && [" Did you mean ", similar, "?"]));
}
