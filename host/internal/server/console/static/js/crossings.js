// Puts flows into words: what a source is, and what stands between it and a sink.

import { count, listed, lowerFirst } from "./format.js";

const wholes = new Map([["message", "What the user writes"], ["attachments", "The user's files"], ["human", "What the staff hand back"]]);
const kinds = new Map([["context", "The context's"], ["tool", "Results of"], ["http", "Replies from"], ["agent", "The words of"]]);

/**
 * One phrase for each kind among the sources.
 * @param {string[]} sources
 * @param {number} [total] For sources of one kind, of which not all are named.
 */
export function sourceWords(sources, most = 3, total = undefined) {
  const phrases = sources.flatMap((source) => wholes.get(source) ?? []);
  for (const [kind, lead] of kinds) {
    const names = sources.filter((source) => source.startsWith(kind + ":")).map((source) => source.slice(kind.length + 1));
    if (names.length) phrases.push(`${lead} ${listed(names, most, total)}`);
  }
  return phrases.map((phrase, i) => (i ? lowerFirst(phrase) : phrase)).join("; ");
}

/**
 * The rules of a flow as clauses, the strongest first.
 * @param {string[]} rules
 * @returns {{fate: Fate, words: string}[]}
 */
export function clausesOf(rules = []) {
  const under = (/** @type {string} */ prefix) => rules.filter((rule) => rule.startsWith(prefix)).map((rule) => rule.slice(prefix.length));
  const [approvers, guards, masks] = [under("approval:"), under("guard:"), under("mask:")];
  /** @type {[unknown, Fate, string][]} */
  const clauses = [
    [approvers.length, "held", `held for a yes from ${listed(approvers.map((by) => (by === "user" ? "the user" : "an approver")))}`],
    [guards.length, "guarded", `judged by ${listed(guards, Infinity)}`],
    [masks.length, "masked", `${listed(masks, Infinity)} masked`],
    [rules.includes("links"), "open", "only to granted addresses"],
  ];
  return clauses.filter(([applies]) => applies).map(([, fate, words]) => ({ fate, words }));
}

/**
 * A crossing is only as closed as the most open of its flows.
 * @param {Crossing} crossing
 * @returns {Fate}
 */
export const fateOf = ({ reached, rules, forbid }) => reached === 0 ? (forbid ? "stopped" : "apart") : clausesOf(rules)[0]?.fate ?? "open";

/** @param {Crossing} crossing */
export const stopWords = ({ forbid }) => forbid
  ? `stopped by the ${forbid.length > 1 ? "rules that forbid" : "rule that forbids"} ${listed(forbid.map(({ from, to }) => `${from} to ${to}`))}` : "no way leads there";

/** @param {Crossing} crossing */
export function passWords({ rules, partial }) {
  const [always, sometimes] = [rules, partial].map((names) => clausesOf(names).map(({ words }) => words).join("; "));
  return (always || "nothing stands in the way") + (sometimes && ` (only on some ways: ${sometimes})`);
}

/**
 * Says of every source how it fares at an outlet. Those that fare alike are told together.
 * @param {Bundle[]} bundles
 * @param {Outlet} outlet
 * @returns {{fate: Fate, who: string, words: string}[]}
 */
export function verdictsOf(bundles, { crossings }) {
  /** @type {Map<string, {fate: Fate, words: string, sources: string[], phrases: string[]}>} */
  const alike = new Map();
  const under = (/** @type {Fate} */ fate, /** @type {string} */ words) => {
    const verdict = alike.get(words) ?? { fate, words, sources: [], phrases: [] };
    alike.set(words, verdict);
    return verdict;
  };
  for (const [i, crossing] of crossings.entries()) {
    const { sources } = bundles[i], { reached, stopped = [] } = crossing, missing = sources.length - reached;
    // The server names only the first of many that are stopped.
    const allNamed = reached === 0 || stopped.length === missing;
    if (reached > 0 && allNamed) under(fateOf(crossing), passWords(crossing)).sources.push(...sources.filter((source) => !stopped.includes(source)));
    else if (reached > 0) under(fateOf(crossing), passWords(crossing)).phrases.push(`${count(reached, "source")} among ${lowerFirst(sourceWords(sources))}`);
    if (missing === 0) continue;
    const stop = under(fateOf({ ...crossing, reached: 0 }), stopWords(crossing));
    if (allNamed) stop.sources.push(...(reached ? stopped : sources));
    else stop.phrases.push(sourceWords(stopped, 3, missing));
  }
  return Array.from(alike.values(), ({ fate, words, sources, phrases }) => ({ fate, words, who: [sourceWords(sources), ...phrases].filter(Boolean).join("; ") }));
}
