import { download, get, post } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { action, agentLink, card, conversationLink, empty, filters, heading, json, list, notice, pagedTable, quiet, statusBadge, when } from "../widgets.js";

const kinds = ["turn", "route", "envelope", "ack", "defect", "guard", "call", "host_call", "intent", "approval", "escalation", "attachment", "fact", "start", "change", "tombstone"];

/** @param {Verdict} verdict */
const verdictView = (verdict) => verdict.ok
  ? notice("good", h("strong", {}, "The trail verifies. "),
    `${count(verdict.events, "event")} in ${count(verdict.conversations, "conversation")}, under ${count(verdict.checkpoints, "signed checkpoint")}.`, list(verdict.caveats))
  : notice("bad", h("strong", {}, "The trail has been altered."),
    list(verdict.faults.map((fault) => `${fault.conversation}${fault.seq ? `, event ${fault.seq}` : ""}: ${fault.reason}`)));

/**
 * @param {TrailEvent & {summary: string}} event
 * @returns {Content[]}
 */
function eventRow(event) {
  const detail = h("details", {}, h("summary", {}, event.summary));
  detail.addEventListener("toggle", () => detail.append(json(event.payload ?? "Its content was erased.")), { once: true });
  return [
    when(event.at), h("span", { class: "nowrap" }, event.conversation.startsWith("@") ? quiet("system") : conversationLink(event.conversation)),
    event.agent === "human" ? "the staff" : event.agent && agentLink(event.agent), statusBadge(event.kind), detail,
  ];
}

/** @type {Page} */
export async function auditPage({ query }) {
  const instant = (/** @type {string} */ name) => query.has(name) ? new Date(query.get(name) ?? "").toISOString() : undefined;
  const scope = { conversation: query.get("conversation") ?? "", agent: query.get("agent") ?? "" };
  const filter = { ...scope, kind: query.get("kind") ?? "", since: instant("since"), until: instant("until") };
  const outcome = h("div", { class: "stack" });
  const listing = await pagedTable(["?When", "?Conversation", "Agent", "?Kind", "What happened"], async (cursor) => {
    /** @type {{events: (TrailEvent & {summary: string})[], next?: string}} */
    const page = await get("v1/audit/events", { ...filter, cursor, limit: 50 });
    return { next: page.next, rows: page.events.map(eventRow) };
  }, empty("No event matches", "Every routing decision, envelope and host call is recorded. Widen the filter to see them."));
  const exported = scope.conversation ? { conversation: scope.conversation } : scope;

  return [
    heading("Audit", "The trail, the newest first.",
      action(scope.conversation ? "Export this conversation" : scope.agent ? "Export its conversations" : "Export all", outcome,
        () => download("v1/audit/export", exported, "baton-trail.zip")),
      action("Verify", outcome, async () => verdictView(await post("v1/audit/verify")), "primary")),
    outcome,
    filters(query, [
      { name: "conversation", label: "Conversation", grow: true }, { name: "agent", label: "Agent" }, { name: "kind", label: "Kind", choices: kinds },
      { name: "since", label: "From", type: "datetime-local" }, { name: "until", label: "Until", type: "datetime-local" },
    ]),
    card("", listing),
  ];
}
