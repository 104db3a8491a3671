import { AddressError, readChoice, readName, withQuery } from "../address.js";
import { ApiError, download, get } from "../api.js";
import { dailyChart } from "../chart.js";
import { tabs } from "../controls.js";
import { h } from "../dom.js";
import { clip, dayLength, exact, sum, upperFirst, words } from "../format.js";
import { allOrgs, orgFilter } from "../orgs.js";
import { action, card, failure, figures, filters, heading, quiet } from "../widgets.js";

const mostSeries = 7;

/** @type {Record<string, (amounts: DailyAmounts) => number>} */
const measures = {
  turns: (used) => used.turns, tokens: (used) => used.tokens_in + used.tokens_out, model_calls: (used) => used.model_calls, tool_calls: (used) => used.tool_calls,
  failures: (used) => used.failures, defects: (used) => used.defects, denials: (used) => used.denials, breaches: (used) => used.breaches,
  stored_bytes: (used) => used.stored_bytes, fuel: (used) => used.fuel,
};

/** @type {Record<string, {by: string, nameOf: (line: DailyLine) => string}>} */
const groupings = {
  agent: { by: "agent", nameOf: (line) => line.agent || "(the host)" },
  vendor: { by: "signer", nameOf: (line) => line.vendor || "(the host)" },
  organisation: { by: "org", nameOf: (line) => line.org_id || "(no organisation)" },
};

/**
 * @param {URLSearchParams} query
 * @param {string} name
 */
function readDay(query, name) {
  const text = query.get(name)?.trim() ?? "";
  if (text && !/^(\d{4}-\d\d-\d\d|\d{1,3}d)$/.test(text)) throw new AddressError(name, text, "a date such as 2026-06-01, or days ago such as 7d");
  return text;
}

/** @param {DailyUsage} usage */
const daysOf = ({ since, until }) =>
  Array.from({ length: (Date.parse(until) - Date.parse(since)) / dayLength + 1 }, (_, i) => new Date(Date.parse(since) + i * dayLength).toISOString().slice(0, 10));

/**
 * The series of each measure. A name has one colour in all of them, and those with the least share of any are summed as one.
 * @param {DailyUsage} usage
 * @param {(line: DailyLine) => string} nameOf
 * @param {string[]} shown
 * @returns {Series[][]}
 */
function seriesOf(usage, nameOf, shown) {
  const days = daysOf(usage), places = new Map(days.map((day, i) => [day, i]));
  /** @type {Map<string, number>} */
  const shares = new Map();
  for (const line of usage.lines) {
    shares.set(nameOf(line), (shares.get(nameOf(line)) ?? 0) + sum(shown.map((name) => measures[name](line) / (measures[name](usage.total) || 1))));
  }
  const ranked = [...shares].filter(([, share]) => share > 0).sort(([, a], [, b]) => b - a).map(([name]) => name);
  const names = ranked.length > mostSeries + 1 ? ranked.slice(0, mostSeries) : ranked;
  return shown.map((measure) => {
    const all = [...names.map((name) => clip(name, 48)), `${ranked.length - names.length} others`].map((name, colour) => ({ name, colour, values: days.map(() => 0) }));
    for (const line of usage.lines) {
      const at = names.indexOf(nameOf(line));
      all[at < 0 ? names.length : at].values[places.get(line.day) ?? 0] += measures[measure](line);
    }
    return all.filter(({ values }) => sum(values) > 0);
  });
}

/**
 * @param {DailyUsage} usage
 * @param {string} grouping
 * @param {string[]} shown
 */
function charts(usage, grouping, shown) {
  const { since, until, total } = usage;
  return seriesOf(usage, groupings[grouping].nameOf, shown).map((series, i) => {
    const measure = words(shown[i]), title = `${upperFirst(measure)} each day, by ${grouping}`;
    if (!series.length) return card(title, quiet(`No ${measure} were counted from ${since} to ${until}.`));
    return card(title,
      shown[i] === "turns" && quiet("A turn counts once for each agent that took part in it."),
      shown[i] === "tokens" && total.tokens_estimated > 0 && quiet(`${exact(total.tokens_estimated)} of these are estimates, for calls whose provider has given no count.`),
      dailyChart(title, daysOf(usage), series));
  });
}

/** @type {Page} */
export async function usagePage({ me, query }) {
  const ownOrg = me.key?.org, orgs = await allOrgs(me);
  const others = ownOrg ? ["vendor"] : ["vendor", "organisation"];
  const grouping = readChoice(query, "by", ["agent", ...others], "agent"), measure = readChoice(query, "measure", Object.keys(measures));
  const asked = {
    since: readDay(query, "since") || "29d", until: readDay(query, "until"), by: "day," + groupings[grouping].by,
    org: ownOrg ? "" : readName(query, "org", orgs.map(({ id }) => id)),
  };
  const controls = (/** @type {Record<string, string>} */ period) => card("",
    tabs("Periods", [7, 30, 90, 365].map((days) => [`Last ${days} days`, withQuery({ since: `${days - 1}d`, until: "" }), asked.since === `${days - 1}d` && !asked.until])),
    filters(new URLSearchParams({ ...Object.fromEntries(query), ...period, by: grouping === "agent" ? "" : grouping }), [
      { name: "since", label: "From", type: "date" }, { name: "until", label: "To", type: "date" }, { name: "by", label: "By", any: "agent", choices: others },
      { name: "measure", label: "Of", any: "turns and tokens", choices: Object.keys(measures) }, ...orgFilter(orgs),
    ]));

  /** @type {DailyUsage} */
  let usage;
  try {
    usage = await get("v1/usage", asked);
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 400) throw error;
    return [heading("Usage", "What the agents used, by UTC day."), controls({}), failure(error)];
  }
  const { since, until, total } = usage, whose = ownOrg ?? asked.org, problem = h("div", { class: "stack" });
  return [
    heading("Usage", `What the agents used${whose ? ` for ${whose}` : ""} from ${since} to ${until}, by UTC day.`,
      action("Download CSV", problem, () => download("v1/usage", { ...asked, since, until, format: "csv" }, `usage-${since}-${until}.csv`))),
    problem,
    controls({ since, until }),
    figures({ "Agent turns": total.turns, Tokens: measures.tokens(total), "Model calls": total.model_calls, "Tool calls": total.tool_calls, Failures: total.failures }),
    charts(usage, grouping, measure ? [measure] : ["turns", "tokens"]),
  ];
}
