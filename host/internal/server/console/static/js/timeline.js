// A conversation as a sequence diagram: a lane for the user, one for each agent, and time downward.

import { fill, h } from "./dom.js";
import { envelopeView } from "./envelope.js";
import { enclosedView, filesView } from "./files.js";
import { count, number, words } from "./format.js";
import { routeReasons, routeSentence } from "./routing.js";
import { speeches } from "./speeches.js";
import { code, facts, json, problemList, quiet, statusBadge, when } from "./widgets.js";

const user = "@user";

/** @typedef {{lane: string, to?: string, tone: Tone, label: string, detail: () => Content}} Step */

/**
 * @param {TrailEvent} event
 * @returns {Step | undefined}
 */
function stepOf(event) {
  const lane = event.agent || user;
  if (event.kind === "turn" || event.kind === "intent") return undefined;
  if (!event.payload) return { lane, tone: "neutral", label: words(event.kind), detail: () => quiet("Its content is erased, or is not shown to this key.") };
  switch (event.kind) {
    case "route": {
      const route = event.payload;
      return { lane: user, to: lane, tone: "neutral", label: event.agent ? route.via : "nobody", detail: () => [h("p", {}, routeSentence(event.agent ?? "", route) + "."), routeReasons(route)] };
    }
    case "envelope": {
      const { to, tokens, delegation, envelope } = event.payload;
      const label = `${delegation ? "task" : "envelope"}, ${count(tokens, "token")}`;
      return { lane, to: to || lane, tone: "info", label, detail: () => envelopeView(envelope, Date.parse(event.at)) };
    }
    case "ack": {
      const { from, ack_by: by, envelope } = event.payload;
      return { lane, tone: "good", label: "acknowledged", detail: () => facts({ From: from, By: `the ${by}`, Envelope: envelope ? code(envelope) : "none" }) };
    }
    case "defect": {
      const { problems, attempt, refused } = event.payload;
      return { lane, tone: "bad", label: words(problems[0].code) + (attempt ? `, try ${attempt}` : ""), detail: () => [problemList(problems), refused && json(refused)] };
    }
    case "host_call": {
      const call = event.payload;
      const label = call.code ? `${call.import}: ${call.code}` : call.import;
      return { lane, tone: call.code ? "bad" : "neutral", label, detail: () => facts({ Request: json(call.request_omitted ?? call.request), Reply: json(call.reply ?? call.ended) }) };
    }
    case "call": {
      const call = event.payload;
      const verb = call.export === "baton_accept" ? "checked" : call.input.rejection ? "repaired" : "ran";
      return { lane, tone: call.failure ? "bad" : "neutral", label: `${verb}, ${(call.us / 1000).toFixed(1)} ms`, detail: () => facts({
        Export: code(call.export), Module: code(call.digest), Fuel: number(call.fuel), Failure: call.failure && json(call.failure),
        Output: call.output && json(call.output), Input: json(call.input), Answer: call.answer && json(call.answer),
      }) };
    }
    case "approval": {
      const { status, by, reason } = event.payload;
      return { lane, tone: "warn", label: `approval ${status}`, detail: () => facts({ Status: status, By: by, Reason: reason }) };
    }
    case "attachment": {
      const file = event.payload;
      return { lane, tone: "neutral", label: "attachment", detail: () => facts({ File: filesView(event.conversation, [file]), Id: code(file.id), Digest: code(file.digest) }) };
    }
    case "fact": {
      const { key, value } = event.payload;
      return { lane, tone: "info", label: `${value === undefined ? "withdrew" : "shared"} ${key}`, detail: () => facts({ Key: code(key), Value: value !== undefined && json(value) }) };
    }
    default:
      return { lane, tone: "warn", label: words(event.kind), detail: () => json(event.payload) };
  }
}

/**
 * @param {string[]} lanes
 * @param {Step} step
 */
function drawStep(lanes, step) {
  const from = lanes.indexOf(step.lane), to = lanes.indexOf(step.to ?? step.lane);
  const where = { "--from": Math.min(from, to) + 1, "--span": Math.abs(to - from) + 1 };
  const detail = h("div", { class: "card stack tight step-detail", hidden: true });
  const who = h("span", { class: "who" }, [...new Set([step.lane, step.to ?? step.lane])].join(" → ").replace("@", ""), ": ");
  const button = h("button", { class: `step ${step.tone}`, "aria-expanded": "false", ...where, onclick: () => {
    fill(detail, step.detail()).hidden = !detail.hidden;
    button.ariaExpanded = String(!detail.hidden);
  } }, who, step.label);
  return [h("div", { class: "lanes" }, from === to ? button : h("div", { class: `arrow ${step.tone} ${to < from ? "back" : ""}`, ...where }, button)), detail];
}

/**
 * Words take two lanes' width, since one is too narrow to read in.
 * @param {string[]} lanes
 * @param {string} lane
 * @param {string} speaker
 * @param {Content} text
 */
function drawWords(lanes, lane, speaker, text) {
  const span = lanes.length > 3 ? 2 : 1;
  const from = Math.min(Math.max(lanes.indexOf(lane), 0), lanes.length - span);
  return h("div", { class: "lanes" }, h("div", { class: speaker ? "said text" : "said user text", "--from": from + 1, "--span": span }, speaker && h("strong", {}, speaker), text));
}

/**
 * @param {string[]} lanes
 * @param {Turn} turn
 * @param {Step[]} steps
 */
function drawTurn(lanes, turn, steps) {
  const said = turn.cause === "approval" ? turn.answer : turn.message;
  const enclosed = turn.cause !== "approval" && enclosedView(turn);
  const files = filesView(turn.conversation, turn.attachments);
  const byPerson = turn.cause === "reply";
  return h("section", {},
    h("div", { class: "row turn-head small" }, h("strong", {}, `Turn ${turn.turn}`), statusBadge(turn.status),
      quiet(turn.cause === "hand_back" && `handed back by ${turn.staff ?? "a person"} · `, turn.parent !== turn.turn - 1 && `a branch from turn ${turn.parent} · `, `${count(turn.usage.router_calls, "router call")} · ${count(turn.usage.model_calls, "model call")} · `, when(turn.at))),
    (said || enclosed) && drawWords(lanes, user, "", [said, enclosed]),
    steps.map((step) => drawStep(lanes, step)),
    speeches(turn).map(({ agent, text, mixed }) => drawWords(lanes, mixed || byPerson ? turn.agent : agent, agent || (byPerson ? turn.staff ?? "a person" : "baton"), text)),
    files && drawWords(lanes, turn.agent, turn.staff ?? turn.agent, files));
}

/** A timeline only ever grows, so what the reader has opened stays open. A new lane goes on the right. */
export function timeline() {
  const lanes = [user];
  const heads = h("div", { class: "timeline lanes heads" });
  const body = h("div", { class: "timeline" });
  // The names cannot stick to the window from inside what scrolls sideways, so they stand outside and follow it.
  const names = h("div", { class: "lane-names" }, heads);
  /** @type {HTMLElement} */
  const scrolled = h("div", { class: "scroll", onscroll: () => (names.scrollLeft = scrolled.scrollLeft) }, body);
  const view = h("div", {}, names, scrolled);
  /**
   * @param {Turn[]} turns
   * @param {TrailEvent[]} events
   */
  const add = (turns, events) => {
    const steps = turns.map((turn) => events.filter((event) => event.turn === turn.turn).flatMap((event) => stepOf(event) ?? []));
    lanes.push(...new Set(steps.flat().flatMap((step) => [step.lane, step.to ?? step.lane]).filter((lane) => !lanes.includes(lane))));
    view.style.setProperty("--lanes", String(lanes.length));
    fill(heads, lanes.map((lane, i) => h("div", { "--from": i + 1, "--span": 1 }, lane.replace("@", ""))));
    body.append(...turns.map((turn, i) => drawTurn(lanes, turn, steps[i])));
  };
  return { view, add };
}
