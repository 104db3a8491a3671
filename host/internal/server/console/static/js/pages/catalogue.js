import { readChoice, withQuery } from "../address.js";
import { get, pageSignal, path, queryString } from "../api.js";
import { tabs } from "../controls.js";
import { fill, h } from "../dom.js";
import { clip, count, daysAgo } from "../format.js";
import { runsTheHost } from "../orgs.js";
import { timing } from "../timing.js";
import { action, badge, card, code, empty, facts, filters, heading, later, list, notice, when } from "../widgets.js";

const mostShown = 50, daysOfMessages = 30;

/** @param {Offer} offer */
function needsOf({ needs, undeclared }) {
  if (undeclared) return "Unknown, since it was pushed without its declaration";
  return needs?.length ? list(needs.map((need) => need.words)) : "Nothing";
}

/**
 * @param {Offer} offer
 * @param {boolean} mayInstall
 */
function offerCard(offer, mayInstall) {
  const { installed, reference } = offer;
  const plan = path`#/catalogue/${reference}` + queryString({ upgrade: installed?.agent });
  // A file in the plugins folder is known by its file's name, and cannot be upgraded.
  const next = !installed ? "Read the terms to install" : !installed.same ? "See what would change" : !installed.agent.endsWith(".wasm") && "See its terms, or change them";
  return h("section", { class: "card stack tight offer" },
    h("div", { class: "row" }, h("h2", {}, `${clip(offer.name, 64)} ${clip(offer.version, 40)}`), offer.guards && badge("neutral", "a guard"),
      installed && badge(installed.same ? "good" : "info", installed.same ? "installed" : "another version is installed")),
    offer.description && h("p", {}, offer.description),
    facts({
      Reference: code(reference), "Says it is by": offer.stated_vendor, [offer.needs?.length ? "Asks to" : "Needs"]: needsOf(offer),
      "Here as": installed && `${installed.agent} ${clip(installed.version ?? "", 40)}`,
      "Would take": !!offer.messages && [`${count(offer.messages, "message")} from ${count(offer.users ?? 0, "user")}`,
        offer.examples?.map((text) => h("blockquote", { class: "quoted text" }, text))],
    }),
    mayInstall && next && h("p", {}, h("a", { href: plan, "aria-label": `${next}: ${clip(offer.name, 64)}` }, next)));
}

/**
 * @param {Catalogue} found
 * @param {string} search
 * @param {boolean} mayInstall
 */
function results({ plugins, catalog, warnings, unrouted, partial }, search, mayInstall) {
  if (!catalog.length) return card("", empty("There is no catalogue", "List repositories or layout folders under ", code("catalog"), " in baton.yaml."));
  const read = catalog.filter((shelf) => shelf.read_at), oldest = read.map((shelf) => shelf.read_at ?? "").sort()[0];
  const problems = warnings.length > 0 && notice("warn", list(warnings.slice(0, 10)), warnings.length > 10 && `And ${warnings.length - 10} more.`);
  if (!read.length) return [problems, notice("bad", "No part of the catalogue could be read.")];
  const offered = count(read.reduce((total, shelf) => total + shelf.plugins, 0), "plugin");
  const none = unrouted === undefined ? (search ? "No plugin that was read handles that" : "No plugin was found") : "No plugin to suggest";
  return [
    problems,
    h("p", { class: "quiet" }, `${offered} on offer, as read `, when(oldest), ". ",
      unrouted !== undefined && `No agent takes ${count(unrouted, "message")} of the last ${daysOfMessages} days${partial ? ", of which the oldest were left unread" : ""}. `,
      plugins.length === mostShown && `The first ${mostShown} are shown. `, !mayInstall && "Only an admin can install one."),
    plugins.length ? h("div", { class: "columns" }, plugins.map((offer) => offerCard(offer, mayInstall))) : card("", empty(none)),
  ];
}

/** @type {Page} */
export async function cataloguePage({ me, query }) {
  const unrouted = readChoice(query, "view", ["unrouted"]) !== "", search = unrouted ? "" : query.get("search")?.trim() ?? "";
  const asked = unrouted ? { unrouted: "true", since: daysAgo(daysOfMessages).toISOString() } : { search };
  const find = async (refresh = "") => results(await get("v1/catalog", { ...asked, refresh, limit: mostShown }, pageSignal(), timing.slow), search, runsTheHost(me));
  const body = h("div", { class: "stack" }, later(find)), problem = h("div", { class: "stack" });
  return [
    heading("Catalogue", "Plugins that the configured registries offer. What is shown here is the publisher's word, until an install checks it.",
      action("Ask the registries again", problem, async () => void fill(body, await find("true")))),
    problem,
    tabs("Views", [["Search", withQuery({ view: "" }), !unrouted], ["For messages that no agent takes", withQuery({ view: "unrouted" }), unrouted]]),
    !unrouted && filters(query, [{ name: "search", label: "A name, a subject, or a message as a user would write it", grow: true }]),
    body,
  ];
}
