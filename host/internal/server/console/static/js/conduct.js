// What an agent did, from its report. Each card says what it was counted from.

import { queryString } from "./api.js";
import { h } from "./dom.js";
import { count, number } from "./format.js";
import { prose } from "./reasons.js";
import { badge, card, conversationLink, list, quiet, statusBadge, table, when } from "./widgets.js";

/** @type {Record<"alert" | "warning" | "note", Tone>} */
const levelTones = { alert: "bad", warning: "warn", note: "neutral" };

/**
 * @param {Tally} tally
 * @param {string} subject
 */
const tallyTable = (tally, subject) => tally.total > 0 && table(["*" + subject, "#Times", "Latest"], tally.rows.map((row) => [
  [row.subject, h("div", { class: "quiet small" }, row.reason)], number(row.count), [conversationLink(row.last.conversation), h("div", { class: "quiet small" }, when(row.last.at))],
]));

/** @param {AgentReport["declared"]} declared */
const rightsView = ({ rights, unneeded_grants: unneeded }) => [
  rights.length === 0 ? quiet("It asks for nothing.") : table(["It asks to", "Answer"], rights.map((right) => [
    [right.words, right.to && h("div", { class: "quiet small" }, `Only ${right.to.join(", ")}`)],
    [statusBadge(right.status), right.unusable && [" ", badge("warn", "no import uses it")]],
  ])),
  !!unneeded?.length && quiet("Granted, but not asked for and so without effect: ", unneeded.map((need) => need.value ?? need.kind).join(", ")),
];

/**
 * @param {AgentReport} report
 * @param {Period} period
 * @param {(amount: keyof Amounts) => number} used The usage figures of the same period, which an erasure leaves as they were.
 */
export function conductView({ agent, findings, unseen, declared, observed }, period, used) {
  const { calls, erased_events: erased } = observed;
  /**
   * @param {number} found
   * @param {string} noun
   * @param {number} counted
   */
  const basis = (found, noun, counted = 0) => h("p", { class: found < counted || erased > 0 ? "gap-note small" : "quiet small" },
    found < counted && `The usage figures count ${count(counted, noun)} ${period.words}, and the trail shows ${found || "none"}. `,
    calls === 0 ? `None of its calls ${period.words} can be read.` : `${found || counted ? "From" : `No ${noun} in`} the ${count(calls, "call")} ${period.words} that can be read.`,
    erased > 0 && ` ${count(erased, "event")} of that period ${erased === 1 ? "was erased or has expired, and is" : "were erased or have expired, and are"} not counted here.`);
  const { destinations, denials, breaches, failures } = observed;
  const sent = destinations.rows.map((row) => [row.subject, number(row.count), number(row.bytes_sent ?? 0)]);
  return h("div", { class: "columns conduct" },
    card("Findings", findings.length > 0 && list(findings.map(({ level, text }) => [badge(levelTones[level], level), " ", text])), basis(findings.length, "finding")),
    card("What the report could not see", list(unseen.map(prose))),
    card("Where it sent data", sent.length > 0 && table(["Sink", "#Requests", "#Bytes"], sent), basis(destinations.total, "request")),
    card("Needs and grants", rightsView(declared)),
    card("Denials", tallyTable(denials, "It tried"), basis(denials.total, "denial", used("denials")),
      denials.total > 0 && h("a", { href: "#/audit" + queryString({ agent, denied: "true" }) }, "Each one, with its URL")),
    card("Breaches of scope", tallyTable(breaches, "Breach"), basis(breaches.total, "out-of-scope answer", used("breaches"))),
    card("Failures", tallyTable(failures, "Failure"), basis(failures.total, "failure", used("failures"))));
}
