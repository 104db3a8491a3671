// One turn in the chat, drawn as it is streamed or from the store.

import { get, path } from "../api.js";
import { fill, h } from "../dom.js";
import { envelopeView } from "../envelope.js";
import { enclosedView, filesView } from "../files.js";
import { count, words } from "../format.js";
import { markdown } from "../markdown.js";
import { routeReasons, routeSentence } from "../routing.js";
import { speechText, speeches, verbatim } from "../speeches.js";
import { later, notice, quiet, statusBadge } from "../widgets.js";

/**
 * @param {string} summary
 * @param {Content | (() => Promise<Content>)} detail A function is called when it is first opened.
 * @param {string} style
 */
function aside(summary, detail, style = "") {
  if (!detail) return h("p", { class: `aside ${style}` }, summary);
  const view = h("details", { class: `aside ${style}` }, h("summary", {}, summary), typeof detail !== "function" && detail);
  if (typeof detail === "function") view.addEventListener("toggle", () => view.append(later(detail)), { once: true });
  return view;
}

/**
 * The speaker's name stands outside the bubble, where nothing that is said can pass for it.
 * @param {string} speaker It is empty for the host.
 * @param {Content} content
 */
const answer = (speaker, content) => h("div", { class: speaker ? "answer" : "answer host" },
  h("div", { class: "speaker" }, speaker || "baton (the host)"), h("div", { class: "said" }, content));

/** @param {Content} content */
const asked = (content) => h("div", { class: "said user text" }, content);

/** @param {string} decision */
const decisionWords = (decision) => (decision === "approve" ? "Yes, go ahead" : decision === "deny" ? "No" : decision);

/** @param {Fault} fault */
const faultView = ({ agent, code, field, message }) => notice("warn", `${agent}: ${words(code)}. ${field} ${message}`);

/** @param {Result} result */
const footnote = ({ conversation, attachments, status, usage }) => h("div", { class: "stack tight" }, filesView(conversation, attachments), h("p", { class: "quiet small result" },
  status !== "ok" && [statusBadge(status), " "],
  [count(usage.model_calls, "model call"), count(usage.router_calls, "router call"), count(usage.tokens_in + usage.tokens_out, "token")].join(" · ")));

/** A turn that this tab is taking. */
export class LiveExchange {
  /** @param {TurnRequest} request */
  constructor({ message, decision, attachments = [] }) {
    this.said = asked([decision ? decisionWords(decision) : message, attachments.map(({ name }) => h("div", { class: "quiet small" }, name))]);
    this.view = h("div", { class: "stack tight exchange", "aria-busy": "true" }, this.said);
    /** Whether the stream told the turn from its beginning. A repeated request gets only the text. */
    this.whole = false;
    /** @type {{agent: string, text: string, place: HTMLElement, due: boolean} | undefined} */
    this.speaking = undefined;
  }

  /** Forgets an attempt that was cut short. */
  restart() {
    fill(this.view, this.said);
    this.whole = false;
    this.speaking = undefined;
  }

  /** @param {StreamEvent} event */
  add(event) {
    if (event.name === "text") return this.say(event.agent, event.text);
    if (event.name === "progress") return;
    this.speaking = undefined;
    if (event.name === "route") {
      this.whole = true;
      this.view.append(aside(routeSentence(event.agent, event), routeReasons(event)));
    } else if (event.name === "handoff") {
      this.view.append(aside(`${event.from} ${event.delegation ? "gave a task" : "handed over"} to ${event.to}: acknowledged${event.tokens ? `, ${count(event.tokens, "token")}` : ""}`,
        event.envelope && envelopeView(event.envelope, Date.now()), "handoff"));
    } else if (event.name === "defect") {
      this.view.append(faultView(event));
    } else if (event.name === "result") {
      this.view.append(footnote(event));
      this.view.ariaBusy = "false";
    }
  }

  /**
   * @param {string} agent
   * @param {string} text
   */
  say(agent, text) {
    if (this.speaking?.agent !== agent) {
      this.speaking = { agent, text: "", place: h("div"), due: false };
      this.view.append(answer(agent, this.speaking.place));
    }
    const speech = this.speaking;
    speech.text += text;
    if (speech.due) return;
    // However small the pieces, the text is read once for a frame.
    speech.due = true;
    requestAnimationFrame(() => {
      speech.due = false;
      fill(speech.place, agent ? markdown(speech.text) : verbatim(speech.text));
    });
  }
}

/**
 * @param {Turn} turn
 * @param {boolean} oversees Whether this key is shown envelopes and the router's reasons, which are fetched when asked for.
 */
export function storedExchange(turn, oversees) {
  /** @type {(kind: string, agent: string, draw: (event: TrailEvent) => Content) => Content | (() => Promise<Content>)} */
  const recalled = (kind, agent, draw) => oversees && (async () => {
    /** @type {{events: TrailEvent[]}} */
    const { events } = await get(path`v1/conversations/${turn.conversation}/events`, { turn: turn.turn, kind, agent, limit: 500 });
    // Any earlier ones are of an attempt that was cut short.
    return events.map(draw).findLast(Boolean) ?? quiet("The trail has no more about this.");
  });
  /** @type {(from: string, to: string, verb: string, outcome: string) => Node} */
  const crossing = (from, to, verb, outcome) => aside(`${from} ${verb} to ${to}: ${outcome}`, recalled("envelope", from, (event) =>
    event.kind === "envelope" && event.payload?.to === to && envelopeView(event.payload.envelope, Date.parse(event.at))), "handoff");
  /** @type {(agent: string, via: string) => Node} */
  const route = (agent, via) => aside(routeSentence(agent, { via }), ["router", "fallback", "divert"].includes(via) && recalled("route", agent, (event) =>
    event.kind === "route" && event.payload && routeReasons(event.payload)));

  /** @param {Speech} speech */
  const speechView = (speech) => answer(turn.cause !== "reply" ? speech.agent : turn.staff ? `${turn.staff} (staff)` : "a person", speechText(turn, speech));
  const unsaid = speeches(turn);
  const steps = turn.path.map(({ agent, via }, i) => [
    via === "transfer" && i > 0 ? crossing(turn.path[i - 1].agent, agent, "handed over", "acknowledged") : route(agent, via),
    i === turn.path.findLastIndex((step) => step.agent === agent) && [
      turn.delegations?.filter(({ from }) => from === agent).map(({ to, status }) => crossing(agent, to, "gave a task", words(status))),
      unsaid.splice(0, unsaid.findIndex((speech) => speech.agent === agent) + 1).map(speechView),
    ],
  ]);

  const decided = turn.cause === "approval";
  const enclosed = !decided && enclosedView(turn);
  return h("div", { class: "stack tight exchange" },
    turn.parent !== turn.turn - 1 && aside(`A branch from turn ${turn.parent}`, null),
    decided && (turn.answer ? asked(decisionWords(turn.answer)) : aside("The approval was settled", null, "handoff")),
    !decided && (turn.message || enclosed) && asked([turn.message, enclosed]),
    turn.status === "unrouted" && !steps.length && route("", "router"),
    steps, turn.defects.map(faultView), unsaid.map(speechView),
    turn.cause === "reply" || turn.cause === "hand_back" ? filesView(turn.conversation, turn.attachments) : footnote(turn));
}
