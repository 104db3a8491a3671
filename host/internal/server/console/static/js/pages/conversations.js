import { agentNames, readChoice, readName, withQuery } from "../address.js";
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { clip, number } from "../format.js";
import { card, conversationLink, empty, filters, heading, later, notice, pagedTable, quiet, statusBadge, unknownAgent, when } from "../widgets.js";

const statuses = ["ok", "unrouted", "pending_approval", "escalated", "blocked", "failed"];
const pageSize = 50;

/** @param {Snippet} snippet */
const quote = ({ turn, speaker, parts }) => h("p", { class: "snippet" },
  quiet(`Turn ${turn}, ${speaker}: `), h("bdi", {}, parts.map(({ text, match }) => match ? h("mark", {}, text) : text)));

/**
 * @param {Conversation & {snippet?: Snippet}} found
 * @param {boolean} searched
 */
const row = (found, searched) => [
  [conversationLink(found.id), found.snippet ? quote(found.snippet) : searched && h("p", { class: "quiet" }, "Found by its id or its user")],
  found.user === found.id ? quiet("same as its id") : h("a", { href: withQuery({ user: found.user }), title: "Show only this user's" }, clip(found.user, 40)),
  found.active || quiet("nobody"), statusBadge(found.status), number(found.last_turn), when(found.updated_at),
];

/**
 * @param {Record<string, string>} wanted
 * @param {Me} me
 */
function nothing(wanted, me) {
  if (!Object.values(wanted).some(Boolean)) {
    return empty("No conversations yet", me.role === "auditor" ? "They appear here as people talk to the agents." : h("a", { href: "#/playground" }, "Start one in the playground"));
  }
  return empty("No conversation matches",
    wanted.search && "A conversation must have every word, or a word that begins with it. What was erased is not searched. ",
    h("a", { href: "#/conversations" }, "Clear the filters"));
}

/**
 * @param {Record<string, string>} wanted
 * @param {Me} me
 */
async function listing(wanted, me) {
  const unfinished = h("div");
  const rows = await pagedTable(["*Conversation", "User", "With", "Last turn", "#Turns", "Updated"], async (cursor) => {
    /** @type {{conversations: Conversation[], next?: string}} */
    const { conversations, next } = await get("v1/conversations", { ...wanted, cursor, limit: pageSize });
    fill(unfinished, Boolean(next) && conversations.length < pageSize && notice("info", "The search has not reached the oldest conversations yet. Show more goes on with it."));
    return { next, rows: conversations.map((found) => row(found, wanted.search !== "")) };
  }, nothing(wanted, me));
  return [rows, unfinished];
}

/** @type {Page} */
export async function conversationsPage({ me, query }) {
  const names = await agentNames();
  const [search, user, owner, org] = ["search", "user", "owner", "org"].map((name) => query.get(name) ?? "");
  const wanted = { search: search.trim(), user, owner, org, agent: readName(query, "agent", names), status: readChoice(query, "status", statuses) };
  const narrowed = Object.entries({ user, owner, org }).filter(([, value]) => value).map(([name, value]) =>
    h("p", {}, `Only those of the ${name === "org" ? "organisation" : name} `, h("strong", {}, clip(value, 80)), ". ", h("a", { href: withQuery({ [name]: "" }) }, "Show the others too")));
  return [
    heading("Conversations", me.role === "chat" ? "This key's own, the latest first." : "The latest first."),
    filters(query, [
      { name: "search", label: "Words, user or id", grow: true },
      { name: "agent", label: "Agent", names },
      { name: "status", label: "Last turn", choices: statuses },
    ]),
    narrowed,
    unknownAgent(wanted.agent, names),
    // The form stays when a search is refused, so that it can be mended.
    card("", later(() => listing(wanted, me))),
  ];
}
