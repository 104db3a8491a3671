import { h } from "./dom.js";
import { percent } from "./format.js";
import { badge, code, facts, json, list, quiet, when } from "./widgets.js";

// A claim is marked when it is less sure or older than this.
const weakBelow = 0.8;
const staleAfter = 24 * 3600 * 1000;
const clockSkew = 5 * 60 * 1000;

/**
 * @param {Claim} claim
 * @param {number} now
 */
function claimView(claim, now) {
  const age = now - Date.parse(claim.checked_at);
  const doubts = [claim.confidence < weakBelow && "weak", age > staleAfter && "stale", age < -clockSkew && "dated in the future"].filter((doubt) => doubt !== false);
  return h("div", { class: doubts.length ? "claim doubtful" : "claim" },
    h("div", { class: "row" }, h("span", {}, claim.claim), doubts.map((doubt) => badge("warn", doubt))),
    h("div", { class: "quiet small" }, `${claim.basis}, ${percent(claim.confidence)} sure, from `, h("span", {}, claim.source), ", checked ", when(claim.checked_at)),
    claim.caveats.length > 0 && h("div", { class: "small" }, list(claim.caveats)));
}

/**
 * A field that was left out is not the same as one that is empty.
 * @template Item
 * @param {Item[] | undefined} items
 * @param {(items: Item[]) => Content} show
 */
const stated = (items, show) => (items?.length ? show(items) : quiet(items ? "none" : "not stated"));

/**
 * @param {Envelope} envelope
 * @param {number} now The time against which claims are aged.
 */
export function envelopeView(envelope, now) {
  const inputs = Object.entries(envelope.inputs ?? {}).map(([name, value]) => h("div", {}, code(`${name}: ${JSON.stringify(value)}`)));
  return facts({
    Task: envelope.task,
    Inputs: stated(inputs, (shown) => shown),
    Constraints: stated(envelope.constraints, list),
    "Done when": stated(envelope.done_criteria, list),
    Decisions: stated(envelope.decisions, (all) => list(all.map((made) => [made.decision, " ", quiet(made.reason)]))),
    Claims: stated(envelope.claims, (all) => h("div", { class: "stack tight" }, all.map((claim) => claimView(claim, now)))),
    "Not checked": stated(envelope.not_checked, list),
    Returns: envelope.return_format && json(envelope.return_format),
    Limits: envelope.limits && code(JSON.stringify(envelope.limits)),
    Id: envelope.provenance && code(envelope.provenance.id),
  });
}
