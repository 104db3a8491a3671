// Draws flows as a wiring diagram. Nearly every source reaches nearly every sink, so arrows between them would be a thicket.
// Here each source runs down as a rail, each outlet runs across, and the mark where they meet says how the source fares.

import { withQuery } from "./address.js";
import { clausesOf, fateOf, passWords, sourceWords, stopWords, verdictsOf } from "./crossings.js";
import { h, svg } from "./dom.js";
import { count, lowerFirst } from "./format.js";

const fewNames = 4;

/** @type {Record<Fate, {meaning: string, shape: string}>} */
const fates = {
  open: { meaning: "Gets there freely", shape: "M2 8a6 6 0 1 0 12 0a6 6 0 1 0-12 0" },
  masked: { meaning: "Gets there, with some values masked", shape: "M2 8a6 6 0 1 0 12 0a6 6 0 1 0-12 0M8 2v12M10.300 2.600v10.800M12.300 4v8" },
  guarded: { meaning: "A guard judges it first", shape: "M8 1l7 7-7 7-7-7z" },
  held: { meaning: "Held until a person agrees", shape: "M3 2h3v12H3zM10 2h3v12h-3z" },
  stopped: { meaning: "Stopped by forbid", shape: "M3 3l10 10M13 3 3 13" },
  apart: { meaning: "No way leads there", shape: "M5 8h6" },
};

/** @param {Fate} fate */
export const mark = (fate) => svg("svg", { class: `mark ${fate}`, viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: fates[fate].shape }));

/** @param {string} name */
export const holderView = (name) => h("a", { class: name === "router" ? "holder host" : "holder", href: withQuery({ agent: name }) }, name);

export const arrow = () => h("span", { class: "wire", role: "img", "aria-label": "to" });

/**
 * The first few of a list, and the rest behind a click.
 * @template Item
 * @param {Item[]} items
 * @param {string} noun
 * @param {(some: Item[]) => Content} draw
 */
export function firstFew(items, noun, draw) {
  const cut = items.length > fewNames + 1 ? fewNames : items.length;
  return [draw(items.slice(0, cut)), cut < items.length && h("details", { class: "rest" }, h("summary", {}, count(items.length - cut, `more ${noun}`)), draw(items.slice(cut)))];
}

/**
 * @param {Bundle[]} bundles
 * @param {Outlet} outlet
 */
function outletView(bundles, outlet) {
  const marks = outlet.crossings.map((crossing, i) => {
    const partly = crossing.reached > 0 && crossing.stopped !== undefined;
    const told = [crossing.reached > 0 && passWords(crossing), crossing.stopped && `${partly ? "for some, " : ""}${stopWords(crossing)}`].filter(Boolean).join("; ");
    return h("span", { class: "rail", title: `${sourceWords(bundles[i].sources)}: ${told}` }, mark(fateOf(crossing)), partly && mark(fateOf({ ...crossing, reached: 0 })));
  });
  const arriving = outlet.crossings.filter(({ reached }) => reached > 0), rules = [...new Set(arriving.flatMap((crossing) => crossing.rules ?? []))];
  const always = rules.filter((rule) => arriving.every((crossing) => crossing.rules?.includes(rule)));
  const notes = [
    ...clausesOf(always),
    ...clausesOf(rules.filter((rule) => !always.includes(rule))).map(({ fate, words }) => ({ fate, words: `${words}, for some sources` })),
    ...verdictsOf(bundles, outlet).filter(({ fate }) => fate === "stopped").map(({ fate, who }) => ({ fate, words: `stopped: ${lowerFirst(who)}` })),
  ];
  return h("div", { class: "outlet" }, h("div", { class: "rails" }, marks), h("div", { class: "ends" },
    h("div", { class: "branches" }, firstFew(outlet.sinks, "place", (sinks) => sinks.map(({ words, through }) => h("div", { class: "end" },
      h("div", { class: "holders" }, firstFew(through, "agent", (names) => names.map(holderView))), arrow(), h("span", { class: "sink" }, words))))),
    notes.length > 0 && h("div", { class: "notes small" }, notes.map(({ fate, words }) => h("span", {}, fate !== "open" && mark(fate), words)))));
}

/** @param {FlowsOverview} overview */
export const wiringView = ({ bundles, outlets }) => [
  h("div", { class: "key row small quiet" }, Object.entries(fates).map(([fate, { meaning }]) => h("span", {}, mark(/** @type {Fate} */ (fate)), meaning)),
    h("span", {}, h("span", { class: "pair" }, mark("open"), mark("stopped")), "Only some get there")),
  h("div", { class: "wiring", "--rails": bundles.length, role: "group", "aria-label": "Diagram of the flows. The table below says the same." },
    bundles.map(({ sources }, i) => h("div", { class: "source" },
      h("div", { class: "rails" }, bundles.slice(0, i + 1).map(() => h("span", { class: "rail" }))),
      h("span", { class: "name" }, sources.length === 1 && bundles.length > 1 ? h("a", { href: withQuery({ source: sources[0] }) }, sourceWords(sources)) : sourceWords(sources)))),
    outlets.map((outlet) => outletView(bundles, outlet))),
];
