import { readChoice, withQuery } from "../address.js";
import { get, path, queryString } from "../api.js";
import { h } from "../dom.js";
import { clip } from "../format.js";
import { keepUp, liveList } from "../live.js";
import { timing } from "../timing.js";
import { action, badge, card, code, empty, heading, quiet, when } from "../widgets.js";
import { escalationView } from "./escalation.js";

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
  const filter = { waiting: readChoice(query, "waiting", ["true", "false"]) === "true" ? "true" : "" };
  const entries = h("div");
  const draw = liveList(entries, (/** @type {Escalation} */ { conversation }) => conversation, (escalation) => entryView(escalation, chosen, filter));
  const problem = h("div", { class: "stack" });
  const nobody = empty("Nobody is waiting", filter.waiting ? "Conversations that have been answered are left out."
    : ["With ", code("staff: true"), " in baton.yaml, agents can pass a conversation here."]);
  const beyond = h("p", { class: "quiet" }, "More follow as these are handed back.");
  let limit = pageSize;
  const more = action("Show more", problem, async () => {
    const had = entries.children.length;
    limit += pageSize;
    await load();
    entries.querySelectorAll("a")[had]?.focus();
  }, "plain");
  const load = async () => {
    const asked = limit;
    /** @type {{queue: Escalation[], next?: string}} */
    const { queue, next } = await get("v1/queue", { ...filter, limit }, signal);
    if (asked !== limit) return;
    nobody.hidden = queue.length > 0;
    more.hidden = !next || limit >= longestPage;
    beyond.hidden = !next || !more.hidden;
    if (draw(queue)) recount();
  };
  const [, conversation] = await Promise.all([load(), chosen && escalationView(context)]);
  keepUp(signal, problem, timing.poll, load);

  return [
    heading("Desk", "Conversations that are with the staff, the longest waiting first.",
      h("a", { href: withQuery({ waiting: filter.waiting ? "" : "true" }) }, filter.waiting ? "Show the answered too" : "Show only the waiting")),
    problem,
    h("div", { class: chosen ? "desk" : "" }, card("", h("div", { class: "queue" }, entries, nobody, more, beyond)), conversation),
  ];
}
