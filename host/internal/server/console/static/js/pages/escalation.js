// One conversation at the desk.

import { get, path, post, unlessMissing } from "../api.js";
import { fill, h } from "../dom.js";
import { Draft, writer } from "../drafts.js";
import { envelopeView } from "../envelope.js";
import { enclosedView, filePicker, filesView } from "../files.js";
import { handBackForm } from "../handback.js";
import { keepUp } from "../live.js";
import { speechText, speeches } from "../speeches.js";
import { action, card, facts, list, loading, notice, quiet, when } from "../widgets.js";

/** @param {Escalation} escalation */
const ticketView = ({ conversation, user, since, ticket }) => [
  facts({
    User: user, Conversation: conversation, Escalated: [when(since), ticket && ` by ${ticket.from ?? "the host"}`], Why: ticket?.reason,
    "In force": ticket?.inherited && list(ticket.inherited.map(({ from, constraint }) => [constraint, " ", quiet(`(${from})`)])),
  }),
  ticket?.envelope && [h("h3", {}, "The agent's envelope"), envelopeView(ticket.envelope, Date.now())],
];

/**
 * @param {Turn} turn
 * @returns {HTMLElement}
 */
function turnView(turn) {
  const said = turn.cause === "approval" ? turn.answer : turn.message;
  const enclosed = turn.cause !== "approval" && enclosedView(turn);
  const files = filesView(turn.conversation, turn.attachments);
  /** @type {(agent: string, content: Content) => Node} */
  const ours = (agent, content) => h("div", { class: `said text ours ${turn.cause === "reply" ? "person" : ""}` },
    h("strong", {}, turn.cause === "reply" ? `${turn.staff} (staff)` : agent || "baton"), content);
  return h("div", { class: "stack tight" },
    turn.parent !== turn.turn - 1 && h("p", { class: "aside" }, "The user went back, and changed an earlier message"),
    (said || enclosed) && h("div", { class: "said text" }, h("strong", {}, "The user, ", when(turn.at)), said, enclosed),
    speeches(turn).map((speech) => ours(speech.agent, speechText(turn, speech))), files && ours(turn.agent, files));
}

/**
 * @param {string} route
 * @param {Draft} draft
 */
function replyForm(route, draft) {
  const text = draft.keep(h("textarea", { name: "reply", rows: 3, placeholder: "Your reply. Ctrl+Enter sends it.", "aria-label": "Reply", autofocus: true, onkeydown: (event) => {
    if (event instanceof KeyboardEvent && event.key === "Enter" && (event.ctrlKey || event.metaKey)) send.click();
  } }));
  const picker = filePicker(draft.files, () => draft.changed());
  const outcome = h("div", { class: "stack" });
  // Nothing can be added while it is being sent, since that would be cleared with the rest.
  const controls = h("fieldset", { class: "stack tight" });
  const send = action("Send", outcome, async () => {
    controls.disabled = true;
    try {
      await post(route + "/replies", { text: text.value, attachments: await picker.uploads() }, draft.idempotencyKey);
      text.value = "";
      picker.clear();
      draft.discard();
    } finally {
      controls.disabled = false;
      text.focus();
    }
  }, "primary");
  return { text, view: fill(controls, text, outcome, h("div", { class: "row apart" }, picker.view, send)) };
}

/** @type {Page} */
export async function escalationView({ me, item: id, signal }) {
  /** @type {[{queue: Escalation[]}, {agents: Agent[]}]} */
  const [{ queue: [escalation] }, { agents }] = await Promise.all([get("v1/queue", { conversation: id }), get("v1/agents")]);
  const route = path`v1/conversations/${id}`;
  const reply = replyForm(route, new Draft(writer(me), id, "reply"));
  const place = h("div", { class: "stack" });
  let over = false;
  /** @param {Node} why */
  const close = (why) => {
    over = true;
    return fill(place, why, reply.text.value && card("Your reply, which was not sent", h("p", { class: "text" }, reply.text.value)));
  };
  const gone = notice("neutral", "This conversation is not with the staff any more. It was handed back, reset or erased.");
  if (!escalation) return close(gone);

  const log = h("div", { class: "stack tight chat", role: "log", tabindex: 0, "aria-label": "The conversation" });
  const problem = h("div", { class: "stack" });
  let after = 0;
  fill(problem, loading());
  keepUp(signal, problem, 0, async (recovering) => {
    /** @type {{turns: Turn[], last_turn: number} | undefined} */
    const page = await get(route + "/turns", { after, wait: recovering ? 0 : 30 }, signal).catch(unlessMissing);
    const last = page?.turns.at(-1);
    // An admin may go on reading what the staff may not.
    if (!over && (!page || (last && last.turn === page.last_turn && last.status !== "escalated"))) close(gone);
    if (!page || !last || over) return !over;
    const following = log.scrollHeight - log.scrollTop - log.clientHeight < 80;
    log.append(...page.turns.map(turnView));
    after = last.turn;
    if (following) requestAnimationFrame(() => (log.scrollTop = log.scrollHeight));
  });

  const handBack = handBackForm({
    conversation: id, agents: agents.filter(({ mode }) => mode !== "guard"), draft: new Draft(writer(me), id, "hand-back"),
    done: ({ active }) => close(notice("good", h("strong", {}, "Handed back. "), `${active || "The router"} gets the user's next message.`)),
  });
  return fill(place, card("", log, problem, reply.view), h("div", { class: "columns" }, card("Why it is here", ticketView(escalation)), card("Hand back to an agent", handBack)));
}
