import { h } from "./dom.js";
import { percent } from "./format.js";
import { notice, quiet } from "./widgets.js";

/**
 * Says in a sentence how a turn reached its agent.
 * @param {string} agent
 * @param {Route} route
 * @returns {string}
 */
export function routeSentence(agent, route) {
  if (!agent) return "The router found no agent for this";
  switch (route.via) {
    case "entry": return `${agent} is the entry`;
    case "pointer": return `${agent} keeps the conversation, with no routing`;
    case "direct": return `${agent} was asked for by name`;
    case "fallback": return `The router found nobody, so ${agent} is the fallback`;
    case "divert": return `The watch diverted this to ${agent}`;
    case "approval": return `A person's decision gave the turn to ${agent}`;
    case "return": return `No other agent would take this, so ${agent} must answer`;
    default: return `The router chose ${agent}`;
  }
}

/**
 * The router's reasons, or the watch's, if there are any.
 * @param {Route} route
 * @returns {Content}
 */
export function routeReasons(route) {
  const decision = route.decision ?? route.watch;
  return decision && h("div", { class: "stack tight" },
    h("p", {}, route.decision ? "" : `The watch took this for ${decision.agent}'s. `, decision.reason, " ", quiet(`Tier: ${decision.tier}.`)),
    h("div", { class: "scores" }, decision.candidates?.map(({ agent, topic, score }) => [
      h("span", {}, agent, " ", quiet(topic)), h("div", { class: "bar", "--share": percent(score) }), quiet(percent(score)),
    ])),
    decision.notes?.map((note) => notice("warn", note)));
}
