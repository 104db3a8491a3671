// Two versions of an agent, side by side: by default the current one and the one on trial.

import { AddressError, go, readNumber, withQuery } from "../address.js";
import { ApiError, get, path } from "../api.js";
import { fill, h } from "../dom.js";
import { clip, count, number } from "../format.js";
import { keepUp } from "../live.js";
import { sentence } from "../reasons.js";
import { outOfDate, releaseButtons, servingWords, versionName } from "../releases.js";
import { checksView, periodView, readPeriod } from "../standing.js";
import { timing } from "../timing.js";
import { badge, card, code, empty, heading, later, list, notice, quiet, table, when } from "../widgets.js";

/** Below this many turns, the host itself draws no conclusion from a rate. */
const fewTurns = 10;

/**
 * A rate never stands without its counts.
 * @param {number} faults
 * @param {number} turns
 */
const rate = (faults, turns) => turns === 0 ? (faults ? number(faults) : quiet("no turns")) : [`${number(faults)} in ${count(turns, "turn")} `, quiet(`(${(100 * faults / turns).toFixed(1)}%)`)];

/**
 * @param {string} subject
 * @param {string[]} names
 * @param {Content[][]} rows
 */
const sideBySide = (subject, names, rows) => h("div", { class: "sides" }, table([subject, ...names.map((name) => `Version ${name}`)], rows));

/**
 * @param {string[]} names
 * @param {Figures[]} sides
 */
function figuresView(names, sides) {
  /** @type {[string, (side: Figures) => Content][]} */
  const rows = [
    ["Turns", ({ turns }) => number(turns)],
    ["Failures", ({ failures, turns }) => rate(failures, turns)],
    ["Defects", ({ defects, turns }) => rate(defects, turns)],
    ["Out of scope", ({ breaches, turns }) => rate(breaches, turns)],
    ["Tokens a turn", ({ tokens, turns }) => (turns ? number(Math.round(tokens / turns)) : quiet("no turns"))],
  ];
  if (sides[0].micros !== undefined) rows.push(["Time a turn", ({ micros = 0, turns }) => (turns ? `${number(Math.round(micros / turns / 100) / 10)} ms` : quiet("no turns"))]);
  const thin = names.filter((_, i) => sides[i].turns < fewTurns);
  return [
    sideBySide("Figure", names, rows.map(([title, cell]) => [title, ...sides.map(cell)])),
    thin.length > 0 && h("p", { class: "gap-note small" }, `${thin.join(" and ")} ${thin.length > 1 ? "have each" : "has"} had fewer than ${fewTurns} turns, which is too few to judge by.`),
  ];
}

/**
 * @param {string} name
 * @param {Version[]} pair
 * @param {Period} period
 * @returns {Promise<Figures[]>}
 */
async function usageOf(name, pair, period) {
  /** @type {{lines?: (Spent & {digest?: string})[]}} */
  const { lines = [] } = await get("v1/usage", { since: period.day, by: "version" });
  return pair.map(({ digest }) => {
    const sum = (/** @type {keyof Amounts} */ amount) => lines.reduce((total, line) => total + (line.agent === name && line.digest === digest ? line[amount] : 0), 0);
    return { turns: sum("turns"), failures: sum("failures"), defects: sum("defects"), breaches: sum("breaches"), tokens: sum("tokens_in") + sum("tokens_out") };
  });
}

/**
 * @param {string[]} names
 * @param {Difference} difference
 */
function needsView(names, { from, to }) {
  const same = (/** @type {Need} */ a, /** @type {Need} */ b) => a.kind === b.kind && a.value === b.value;
  const needs = [...to.rights, ...from.rights.filter((need) => !to.rights.some((other) => same(need, other)))];
  if (needs.length === 0) return quiet("Neither version asks for anything.");
  return sideBySide("It asks to", names, needs.map((need) => [need.words, ...[from, to].map(({ rights }) => {
    const right = rights.find((other) => same(need, other));
    if (!right) return quiet("not asked for");
    return [badge(right.granted ? "good" : "neutral", right.granted ? "granted" : "withheld"), right.words !== need.words && h("div", { class: "quiet small" }, right.words)];
  })]));
}

/** @param {Difference} difference */
function changesView({ from, to, changes, prompt_diff: prompt }) {
  const told = changes.filter(({ area, subject }) => area !== "identity" || subject !== "version").toSorted((a, b) => Number(b.widens) - Number(a.widens));
  const tones = new Map([["+", "good"], ["-", "bad"]]);
  return [
    told.length > 0 && list(told.map(({ area, widens, words }) => [quiet(`${area}: `), h("span", {}, words), widens && [" ", badge("warn", "widens")]])),
    h("p", { class: "quiet small" }, told.length === 0 && "Their declarations, needs and grants are the same. ",
      from.digest === to.digest ? "Both are the same module." : "The modules differ, and what their code does can differ in ways that no declaration shows."),
    prompt && [h("h3", {}, "Its prompt"), h("pre", { class: "diff", tabindex: 0 }, prompt.map((line) => h("div", { class: tones.get(line[0]) }, line || " ")))],
  ];
}

/**
 * @param {string} name
 * @param {string[]} names
 * @param {Version[]} pair
 */
async function differenceView(name, names, [from, to]) {
  try {
    /** @type {Difference} */
    const difference = await get(path`v1/agents/${name}/diff`, { from: `#${from.serial}`, to: `#${to.serial}` });
    return [card(`What changes from ${names[0]} to ${names[1]}`, changesView(difference)), card("Needs and grants", needsView(names, difference))];
  } catch (error) {
    if (error instanceof ApiError && error.status === 409) return notice("warn", sentence(error.message));
    throw error;
  }
}

/**
 * @param {URLSearchParams} query
 * @param {AgentDetail} detail
 */
function readPair(query, { versions, trial }) {
  /**
   * @param {string} parameter
   * @param {Version | undefined} otherwise
   */
  const read = (parameter, otherwise) => {
    const serial = readNumber(query, parameter, { least: 1, most: 1e9, otherwise: otherwise?.serial ?? 0 }), found = versions.find((version) => version.serial === serial);
    if (!found) throw new AddressError(parameter, String(serial), `the number of a kept version: ${versions.map((version) => version.serial).join(", ")}`);
    return found;
  };
  const to = read("to", versions.find((version) => (trial ? version.serial === trial.trial.serial : version.current)));
  return [read("from", versions.find((version) => version.serial === to.replaces) ?? versions.findLast((version) => version !== to)), to];
}

/** @type {Page} */
export async function versionsPage({ me, item: name, query, refresh, signal }) {
  const top = (/** @type {Content} */ about) => heading(`${name}: two versions`, about, h("a", { href: path`#/agents/${name}` }, "Its page"));
  if (me.key?.org) return [top(""), card("", empty("This page is not for this key", "Versions and their figures are of all organisations, so only the operator's keys see them."))];
  /** @returns {Promise<AgentDetail>} */
  const read = () => get(path`v1/agents/${name}`);
  const detail = await read(), { versions, trial } = detail;
  if (versions.length < 2) {
    return [top(""), card("", empty("There is only one version", versions.length ? ["Try another with ", code(`baton upgrade ${name} FILE --share 10`), "."] : "An agent from the plugins folder keeps no versions."))];
  }
  const pair = readPair(query, detail), names = pair.map((version) => versionName(version, versions)), period = readPeriod(query);
  /** @param {Trial} [running] */
  const trialSides = (running) => {
    const sides = pair.flatMap(({ serial }) => [running?.current, running?.trial].find((side) => side?.serial === serial) ?? []);
    return sides.length === 2 ? sides : undefined;
  };
  const outcome = h("div", { class: "stack outcome" }), staleness = h("div", { class: "stack" }), problem = h("div", { class: "stack" });
  const buttons = me.role === "admin" ? releaseButtons(detail, outcome, refresh) : undefined;
  const sides = trialSides(trial), counted = h("div", { class: "stack tight" }, sides && figuresView(names, sides));

  let shown = JSON.stringify(sides), serving = servingWords(detail);
  keepUp(signal, problem, timing.poll, async () => {
    const latest = await read(), fresh = trialSides(latest.trial);
    if (sides && fresh && JSON.stringify(fresh) !== shown) fill(counted, figuresView(names, fresh));
    if (servingWords(latest) !== serving) fill(staleness, outOfDate("This has changed since the page was loaded.", latest, refresh));
    [shown, serving] = [JSON.stringify(fresh), servingWords(latest)];
  });

  const picker = (/** @type {string} */ label, /** @type {number} */ side) => {
    const control = h("select", { name: label.toLowerCase() },
      versions.map((version) => h("option", { value: version.serial, selected: version === pair[side] }, versionName(version, versions))));
    control.addEventListener("change", () => go(withQuery({ from: pair[0].serial, to: pair[1].serial, [control.name]: control.value })));
    return h("label", {}, label, control);
  };
  /** @param {Version} version */
  const standing = ({ serial, current, withdrawn }) => {
    if (serial === trial?.trial.serial) return [badge("info", "on trial"), ` ${trial.share}% of the new conversations`];
    if (current) return [badge("good", "current"), trial && ` ${100 - trial.share}% of the new conversations`];
    return withdrawn ? [badge("bad", "withdrawn"), ` since ${withdrawn}`] : quiet("not serving");
  };
  const last = versions.at(-1);

  return [
    top(sentence(`now ${servingWords(detail)}`)),
    problem, staleness,
    !trial && last?.withdrawn && notice("warn", `The host withdrew ${versionName(last, versions)} from its trial, since ${last.withdrawn}.`),
    (buttons?.rollBack || versions.length > 2) && h("div", { class: "row apart controls" },
      h("div", { class: "row" }, versions.length > 2 && [picker("From", 0), picker("To", 1)]),
      h("div", { class: "row" }, buttons?.reshare, buttons?.promote, buttons?.rollBack)),
    outcome,
    card("", sideBySide("Fact", names, [
      ["Standing", ...pair.map(standing)],
      ["Installed", ...pair.map(({ at, by }) => [when(at), by && ` by ${by}`])],
      ["Signer", ...pair.map(({ signer }) => !signer ? quiet("unsigned") : (signer === detail.agent.signer && detail.agent.signer_name) || code(clip(signer, 20)))],
      ["Checks at install", ...pair.map(({ review }) => checksView(review))],
      ["Digest", ...pair.map(({ digest }) => code(clip(digest, 20)))],
    ])),
    card("How they have done", sides && trial
      ? [h("p", { class: "quiet small" }, `Counted since the trial began on ${new Date(trial.since).toLocaleString("en-GB", { dateStyle: "long", timeStyle: "short" })}, over all replicas and organisations.`), counted]
      : [periodView(period), later(async () => figuresView(names, await usageOf(name, pair, period))), h("p", { class: "quiet small" }, "The two may have served at different times, and so had different messages.")]),
    later(() => differenceView(name, names, pair)),
  ];
}
