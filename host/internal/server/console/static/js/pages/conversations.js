import { get } from "../api.js";
import { h } from "../dom.js";
import { clip, number } from "../format.js";
import { card, conversationLink, empty, filters, heading, pagedTable, quiet, statusBadge, when } from "../widgets.js";

/** @type {Page} */
export async function conversationsPage({ me, query }) {
  const nothing = query.size > 0
    ? empty("No conversation matches", "Try fewer words, or clear a filter.")
    : empty("No conversations yet", me.role === "auditor" ? "They appear here as people talk to the agents." : h("a", { href: "#/playground" }, "Start one in the playground"));
  const listing = await pagedTable(["Conversation", "?User", "With", "Last turn", "#?Turns", "Updated"], async (cursor) => {
    /** @type {{conversations: Conversation[], next?: string}} */
    const page = await get("v1/conversations", { ...Object.fromEntries(query), cursor, limit: 50 });
    return { next: page.next, rows: page.conversations.map((found) => [
      conversationLink(found.id), clip(found.user, 40), found.active || quiet("nobody"), statusBadge(found.status), number(found.last_turn), when(found.updated_at),
    ]) };
  }, nothing);
  return [
    heading("Conversations", "The latest first."),
    filters(query, [
      { name: "search", label: "Words, user or id", grow: true },
      { name: "agent", label: "Agent" },
      { name: "status", label: "Last turn", choices: ["ok", "unrouted", "pending_approval", "escalated", "blocked", "failed"] },
    ]),
    card("", listing),
  ];
}
