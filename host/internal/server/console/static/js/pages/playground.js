import { forever, get, path, stream } from "../api.js";
import { fill, h } from "../dom.js";
import { envelopeView } from "../envelope.js";
import { filePicker, filesView } from "../files.js";
import { clip, count, randomId, words } from "../format.js";
import { routeReasons, routeSentence } from "../routing.js";
import { empty, failure, heading, notice, statusBadge } from "../widgets.js";

/**
 * The chat outlives the page, so that one can go and approve a handoff, and come back.
 * @type {{id: string, log: HTMLElement} | undefined}
 */
let chat;

/**
 * @param {string} summary
 * @param {Content} detail
 * @param {string} style
 */
const aside = (summary, detail, style = "") =>
  detail ? h("details", { class: `aside ${style}` }, h("summary", {}, summary), detail) : h("p", { class: `aside ${style}` }, summary);

/**
 * @param {string} agent
 * @param {string} text
 */
const answer = (agent, text) => h("div", { class: "said text" }, h("strong", {}, agent || "baton"), text.trimStart());

/** @param {Result} result */
const footnote = ({ conversation, attachments, status, usage }) => h("div", { class: "stack tight" }, filesView(conversation, attachments), h("p", { class: "quiet small result" },
  status !== "ok" && [statusBadge(status), " "],
  [count(usage.model_calls, "model call"), count(usage.router_calls, "router call"), count(usage.tokens_in + usage.tokens_out, "token")].join(" · ")));

/**
 * @param {Exclude<StreamEvent, {name: "text"}>} event
 * @returns {Node | undefined}
 */
function eventView(event) {
  switch (event.name) {
    case "route":
      return aside(routeSentence(event.agent, event), routeReasons(event));
    case "handoff": {
      const size = event.tokens ? `, ${count(event.tokens, "token")}` : "";
      return aside(`${event.from} ${event.delegation ? "gave a task" : "handed over"} to ${event.to}: acknowledged${size}`,
        event.envelope && envelopeView(event.envelope, Date.now()), "handoff");
    }
    case "defect":
      return notice("warn", `${event.agent}: ${words(event.code)}. ${event.field} ${event.message}`);
    case "result":
      return footnote(event);
  }
}

/**
 * Shows the turns that a person starts, by a decision, a reply or a hand-back. A new message ends the wait, since it is a turn too.
 * @param {{id: string, log: HTMLElement}} own
 * @param {number} after
 */
async function awaitPeople(own, after) {
  while (chat === own) {
    /** @type {{turns: Turn[]}} */
    const { turns: [turn] } = await get(path`v1/conversations/${own.id}/turns`, { after, wait: 30 }, forever);
    if (turn?.cause === "approval" && !turn.answer) own.log.append(aside("The approval was settled", null, "handoff"), answer(turn.agent, turn.text), footnote(turn));
    if (turn?.cause === "hand_back") own.log.append(answer("", turn.text));
    if (turn?.cause === "reply") {
      own.log.append(answer("a person", turn.text), filesView(own.id, turn.attachments) ?? "");
      after = turn.turn;
    } else if (turn) return;
  }
}

/**
 * @param {{id: string, log: HTMLElement}} own
 * @param {string} message
 * @param {string} agent
 * @param {Upload[]} attachments
 * @returns {Promise<void>}
 */
async function say(own, message, agent, attachments) {
  const { log } = own;
  log.querySelector(".empty")?.remove();
  log.append(h("div", { class: "said user text" }, message, attachments.map(({ name }) => h("div", { class: "quiet small" }, name))));
  /** @type {{agent: string, bubble: HTMLElement} | undefined} */
  let speaking;
  for await (const event of stream(path`v1/conversations/${own.id}/turns`, { message, agent, attachments }, { signal: forever })) {
    if (event.name !== "text") {
      log.append(eventView(event) ?? "");
      speaking = undefined;
    } else if (speaking?.agent === event.agent) {
      speaking.bubble.append(event.text);
    } else {
      speaking = { agent: event.agent, bubble: log.appendChild(answer(event.agent, event.text)) };
    }
    if (event.name === "result" && (event.approval || event.status === "escalated")) awaitPeople(own, event.turn).catch((error) => log.append(failure(error)));
    log.scrollTop = log.scrollHeight;
  }
}

/** @type {Page} */
export async function playgroundPage({ refresh, recount }) {
  /** @type {{agents: Agent[]}} */
  const { agents } = await get("v1/agents");
  const id = "play-" + randomId();
  const own = (chat ??= { id, log: h("div", { class: "card stack tight chat", role: "log", tabindex: 0, "aria-label": "The conversation" }) });
  const message = h("input", { name: "message", class: "grow", placeholder: "Ask something", "aria-label": "Message", autocomplete: "off", autofocus: true });
  const agent = h("select", { "aria-label": "Who answers" }, h("option", { value: "" }, "Any agent"), agents.map(({ name }) => h("option", {}, name)));
  const picker = filePicker([]);
  const send = h("button", { class: "primary" }, "Send");

  /** @param {string} text */
  const submit = async (text) => {
    if (send.disabled || !(text.trim() || picker.files.length)) return;
    send.disabled = true;
    message.value = "";
    message.focus();
    await picker.uploads().then((files) => say(own, text, agent.value, files)).then(picker.clear, (error) => {
      own.log.append(failure(error));
      message.value ||= text;
    });
    send.disabled = false;
    await recount();
  };
  if (!own.log.querySelector(".said")) {
    const examples = agents.flatMap(({ scope }) => scope.topics[0]?.examples?.slice(0, 1) ?? []).slice(0, 6);
    fill(own.log, empty("Talk to the marketplace", "You will see who answers, why, and each envelope as it crosses.",
      h("div", { class: "row" }, examples.map((example) => h("button", { onclick: () => submit(example) }, clip(example, 60))))));
  }
  requestAnimationFrame(() => (own.log.scrollTop = own.log.scrollHeight));

  return [
    heading("Playground", "A real conversation: it is stored, and agents act on it.",
      h("a", { href: path`#/conversations/${own.id}` }, "Its timeline"),
      h("button", { onclick: () => {
        chat = undefined;
        refresh();
      } }, "New conversation")),
    own.log,
    h("form", { class: "row", onsubmit: (event) => {
      event.preventDefault();
      submit(message.value);
    } }, message, picker.view, agent, send),
  ];
}
