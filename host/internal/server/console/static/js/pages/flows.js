import { agentNames, readName, withQuery } from "../address.js";
import { ApiError, get, isMissing, path } from "../api.js";
import { sourceWords, verdictsOf } from "../crossings.js";
import { h } from "../dom.js";
import { count, listed, upperFirst } from "../format.js";
import { card, code, empty, filters, heading, list, notice, pagedTable, table, unknownAgent } from "../widgets.js";
import { arrow, firstFew, holderView, mark, wiringView } from "../wiring.js";

const waysAtOnce = 15;

// The same as docs/flows.md has under "What it cannot know".
const unknowable = [
  "What a tool, a provider or a remote agent does with what it gets.",
  "What the user or the staff repeat: that becomes their own words.",
  "What is inside a file, and what your application does with a reply's data.",
  "What was stored under earlier grants.",
  "How well a rule works. A mask misses some values, and a guard or a person can say yes wrongly.",
];

/** @param {FlowsOverview} overview */
const flowsTable = ({ bundles, outlets }) => table(["*Where to, and through whom", "*What gets there, and what stands in its way"], outlets.map((outlet) => [
  firstFew(outlet.sinks, "place", (sinks) => sinks.map(({ sink, through }) =>
    h("div", {}, code(sink), " through ", through.length > 5 ? h("details", { class: "rest" }, h("summary", {}, count(through.length, "agent")), through.join(", ")) : listed(through, Infinity)))),
  verdictsOf(bundles, outlet).map(({ fate, who, words }) => h("div", { class: "verdict" }, mark(fate), h("div", {}, h("strong", {}, upperFirst(words)), h("div", { class: "quiet small" }, who)))),
]));

/** @param {FlowsOverview} overview */
const waysTable = ({ ways }) => pagedTable(["*Way", "*What it brings"], async (cursor) => {
  const end = Number(cursor) + waysAtOnce;
  return {
    next: end < ways.length ? String(end) : undefined,
    rows: ways.slice(Number(cursor), end).map(({ via, sources, bound_to: boundTo, clear }) => [
      h("div", { class: "way" }, via.map((name, i) => [i > 0 && arrow(), holderView(name)])),
      [sourceWords(sources, 8), boundTo ? [", which the host adds to calls of ", code(boundTo)] : clear && [", ", h("strong", {}, `with ${listed(clear, Infinity)} in the clear`)], "."],
    ]),
  };
}, "Nothing reaches it.");

/** @type {Page} */
export async function flowsPage({ query }) {
  const names = [...await agentNames(), "router"], agent = readName(query, "agent", names), source = query.get("source")?.trim() ?? "";
  /** @type {FlowsOverview | ApiError} */
  const overview = await get("v1/flows/overview", { agent, source }).then((found) => /** @type {FlowsOverview} */ (found),
    (error) => (isMissing(error) ? error : Promise.reject(error)));
  const top = [
    heading(agent ? `What can leave through ${agent}` : "Flows", "What the grants and rules in force now would let out, if every plugin passed on all that it reads. It is not a record of what was sent.",
      agent && !(overview instanceof ApiError) && agent !== "router" && h("a", { href: path`#/agents/${agent}` }, "Its page and record"), (agent || source) && h("a", { href: "#/flows" }, "All flows")),
    filters(query, [{ name: "agent", label: "Through the agent", names }, { name: "source", label: "Of the source", names: overview instanceof ApiError ? [] : overview.sources }]),
  ];
  if (overview instanceof ApiError) {
    return [top, overview.code === "unknown_agent" ? unknownAgent(agent, names)
      : notice("warn", h("p", {}, "Nobody reads a source named ", code(source), ". ", h("a", { href: withQuery({ source: "" }) }, "Show all sources"), "."))];
  }
  const limits = card("What this cannot know", list([...overview.notes, ...unknowable]));
  if (overview.outlets.length === 0) {
    return [top, card("", empty(agent ? `${agent} has nowhere to send anything` : "No agent that is serving has anywhere to send anything", "That is so under the grants in force now.")), limits];
  }
  return [
    top,
    card("From each source, through an agent, to each place", wiringView(overview)),
    card("The same as a table", h("div", { class: "flows" }, flowsTable(overview))),
    agent && card(`How it gets to ${agent}`, h("div", { class: "flows" }, await waysTable(overview)),
      !!overview.more_ways && h("p", { class: "quiet small" }, `The list leaves out ${count(overview.more_ways, "more way")}. Choose a source, or run `, code(`baton flows ${agent} --json`), ".")),
    limits,
  ];
}
