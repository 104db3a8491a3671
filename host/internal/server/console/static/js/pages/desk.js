import { get, path, queryString } from "../api.js";
import { fill, h } from "../dom.js";
import { clip } from "../format.js";
import { keepUp } from "../live.js";
import { badge, card, code, empty, heading, quiet, when } from "../widgets.js";
import { escalationView } from "./escalation.js";

const queueEvery = 2000;
const pageSize = 50, longestPage = 1000;

/**
 * @param {Escalation} escalation
 * @param {string} chosen
 * @param {Query} filter
 */
function entryView({ conversation, user, since, waiting, last_message: last, ticket }, chosen, filter) {
  return h("a", { href: path`#/desk/${conversation}` + queryString(filter), class: "entry", "aria-current": conversation === chosen && "true" },
    h("div", { class: "row apart" }, h("strong", {}, clip(user, 24)), waiting ? badge("warn", "waiting") : badge("neutral", "answered")),
    h("div", {}, clip(last.text, 90) || quiet(last.attachments ? "A file" : "No words")),
    h("div", { class: "quiet small" }, "Escalated ", when(since), ticket?.staff && `, with ${ticket.staff}`));
}

/** @type {Page} */
export async function deskPage(context) {
  const { item: chosen, query, recount, signal } = context;
  const filter = { waiting: query.has("waiting") ? "true" : "" };
  const entries = h("div", { class: "queue" });
  const problem = h("div", { class: "stack" });
  let limit = pageSize, drawn = "";
  const load = async () => {
    /** @type {{queue: Escalation[], next?: string}} */
    const { queue, next } = await get("v1/queue", { ...filter, limit }, signal);
    const fresh = h("div", {}, queue.map((escalation) => entryView(escalation, chosen, filter)));
    // Drawing the same again would take the focus, or a click, from whoever is using it.
    const state = JSON.stringify([queue.map(({ conversation }) => conversation), fresh.textContent, Boolean(next)]);
    if (state === drawn) return;
    drawn = state;
    fill(entries, queue.length ? fresh : empty("Nobody is waiting", "With ", code("staff: true"), " in baton.yaml, agents can pass a conversation here."),
      next && (limit < longestPage ? h("button", { class: "plain", onclick: () => (limit += pageSize) }, "Show more") : quiet("More follow as these are handed back.")));
    await recount();
  };
  const [, conversation] = await Promise.all([load(), chosen && escalationView(context)]);
  keepUp(signal, problem, queueEvery, load);

  return [
    heading("Desk", "Conversations that are with the staff, the longest waiting first.",
      h("a", { href: location.hash.split("?")[0] + (filter.waiting ? "" : "?waiting=true") }, filter.waiting ? "Show the answered too" : "Show only the waiting")),
    problem,
    h("div", { class: chosen ? "desk" : "" }, card("", entries), conversation),
  ];
}
