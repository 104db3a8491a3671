import { agentNames, readChoice, readName, readTime } from "../address.js";
import { ask, download, get } from "../api.js";
import { confirmed } from "../dialog.js";
import { h } from "../dom.js";
import { count, listed } from "../format.js";
import {
  action, agentLink, badge, card, code, conversationLink, empty, facts, filters, heading, json, list, notice, pagedTable, quiet, statusBadge, unknownAgent, when,
} from "../widgets.js";

const kinds = ["turn", "route", "envelope", "ack", "defect", "guard", "call", "host_call", "intent", "approval", "escalation", "attachment", "fact", "start", "change", "tombstone"];

/** @param {Verdict} verdict */
const verdictView = (verdict) => verdict.ok
  ? notice("good", h("strong", {}, "The trail verifies. "),
    `${count(verdict.events, "event")} in ${count(verdict.conversations, "conversation")}, under ${count(verdict.checkpoints, "signed checkpoint")}.`, list(verdict.caveats))
  : notice("bad", h("strong", {}, "The trail has been altered."),
    list(verdict.faults.map((fault) => `${fault.conversation}${fault.seq ? `, event ${fault.seq}` : ""}: ${fault.reason}`)));

/**
 * The summary cuts a URL short, and a denial's is what an auditor came for.
 * @param {TrailEvent} event
 */
function eventDetail(event) {
  const request = event.kind === "host_call" && event.payload?.import === "http" && event.payload.request;
  const url = request && typeof request === "object" && "url" in request && request.url;
  return h("div", { class: "stack tight" }, typeof url === "string" && facts({ URL: code(url) }), json(event.payload ?? "Its content was erased."));
}

/**
 * @param {TrailEvent & {summary: string}} event
 * @returns {Content[]}
 */
function eventRow(event) {
  const detail = h("details", {}, h("summary", {}, event.summary));
  detail.addEventListener("toggle", () => detail.append(eventDetail(event)), { once: true });
  const erased = !event.payload || event.kind === "tombstone";
  return [
    when(event.at), h("span", { class: "conversation" }, event.conversation.startsWith("@") ? quiet("system") : erased ? event.conversation : conversationLink(event.conversation)),
    event.agent === "human" ? "the staff" : event.agent && agentLink(event.agent),
    event.kind === "host_call" && event.payload?.code === "denied" ? badge("bad", "denial") : statusBadge(event.kind), detail,
  ];
}

/**
 * Asks, with what the bundle will hold, and downloads it.
 * @param {Me} me
 * @param {Record<"conversation" | "agent" | "kind" | "since" | "until" | "denied", string>} filter
 */
async function exportBundle(me, { conversation, agent, kind, since, until, denied }) {
  const among = me.key?.org ? ` of ${me.key.org}` : "";
  const chosen = conversation ? ["the conversation ", code(conversation)] : agent ? [`every conversation${among} in which `, code(agent), " took part"] : `every conversation${among}`;
  const ignored = [conversation && agent && "agent", kind && "kind", (since || until) && "time", denied && "denials"].filter((name) => typeof name === "string" && name !== "").map(String);
  const agreed = await confirmed("Export a bundle?", [
    h("p", {}, "It will hold ", chosen, ", from the first event to the last: what users and agents said, their files, and the plugins that ran.",
      !among && " It will also hold the record of changes to the host."),
    ignored.length > 0 && notice("warn", `Your filter by ${listed(ignored, Infinity)} does not apply, because only a whole conversation can be verified.`),
  ], "Download", "primary");
  if (agreed) await download("v1/audit/export", conversation ? { conversation } : { agent }, "baton-trail.zip");
}

/** @type {Page} */
export async function auditPage({ me, query }) {
  const given = {
    conversation: query.get("conversation")?.trim() ?? "", kind: readChoice(query, "kind", kinds), since: readTime(query, "since"), until: readTime(query, "until"),
    denied: readChoice(query, "denied", ["true", "false"]) === "true" ? "true" : "",
  };
  const names = [...await agentNames(), "human"];
  const filter = { ...given, agent: readName(query, "agent", names) };
  const listing = await pagedTable(["When", "Conversation", "Agent", "Kind", "*What happened"], async (cursor) => {
    /** @type {{events: (TrailEvent & {summary: string})[], next?: string}} */
    const page = await get("v1/audit/events", { ...filter, cursor, limit: 50 });
    return { next: page.next, rows: page.events.map(eventRow) };
  }, empty("No event matches", filter.since && filter.until && filter.since >= filter.until ? "From is not before Until."
    : filter.denied ? "A denial in a conversation that was erased cannot be found." : "Every routing decision, envelope and host call is recorded. Widen the filter to see them."));
  const [verdict, exported] = [h("div", { class: "stack" }), h("div", { class: "stack" })];

  return [
    heading("Audit", "The trail, the newest first.",
      action(filter.conversation ? "Export this conversation…" : filter.agent ? "Export its conversations…" : "Export all…", exported, () => exportBundle(me, filter)),
      action("Verify", verdict, async () => verdictView(await ask("v1/audit/verify")), "primary")),
    verdict, exported,
    filters(query, [
      { name: "conversation", label: "Conversation", grow: true }, { name: "agent", label: "Agent", names }, { name: "kind", label: "Kind", choices: kinds },
      { name: "since", label: "From", type: "datetime-local" }, { name: "until", label: "Until", type: "datetime-local" },
      { name: "denied", label: "Only denials", type: "checkbox" },
    ]),
    unknownAgent(filter.agent, names),
    h("div", { class: "trail" }, card("", listing)),
  ];
}
