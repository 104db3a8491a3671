import { ApiError, blob, get, isMissing, path, post, queryString } from "../api.js";
import { fill, h } from "../dom.js";
import { Draft, writer } from "../drafts.js";
import { envelopeView } from "../envelope.js";
import { keepUp, liveList } from "../live.js";
import { timing } from "../timing.js";
import { action, badge, card, code, conversationLink, empty, facts, heading, json, later, notice, quiet, statusBadge, when } from "../widgets.js";

const mostWaiting = 50;
// A settled approval keeps its place for a while, so that another's buttons do not move under the pointer.
const mostSettled = 20;

/**
 * The approver must see every character that will be sent.
 * @param {string} text
 */
const visible = (text) => text.replace(/[\p{Cf}\p{Default_Ignorable_Code_Point}]/gu,
  (hidden) => hidden.split("").map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`).join(""));

/**
 * Reads the pending approvals. The numbers in a call keep their digits, which JavaScript would round.
 * @param {AbortSignal} signal
 * @returns {Promise<{approvals: Approval[], next?: string}>}
 */
async function readPending(signal) {
  const text = await (await blob("v1/approvals" + queryString({ limit: mostWaiting }), signal, timing.read)).text();
  const page = JSON.parse(text);
  const raw = Reflect.get(JSON, "rawJSON");
  /** @type {(name: string, value: unknown, context?: {source: string}) => unknown} */
  const keepDigits = (_, value, context) => (typeof value === "number" && raw && context ? raw(context.source) : value);
  for (const [i, { call }] of JSON.parse(text, keepDigits).approvals.entries()) page.approvals[i].call = call;
  return page;
}

/** @param {string} id */
async function callerView(id) {
  /** @type {Approval} */
  const { caller } = await get(path`v1/approvals/${id}`);
  if (!caller) return quiet("The trail does not say.");
  if (caller.sources.length === 0) return quiet("The trail names no other agent, tool or site that had reached it.");
  return h("div", { class: "stack tight" },
    h("div", {}, caller.sources.map((source, i) => [i > 0 && ", ", code(visible(source))])),
    caller.influencers.length > 0 && h("div", {}, badge("warn", "influenced"), ` It has read words of ${caller.influencers.join(" and ")}, of another vendor.`));
}

/** @param {Approval} approval */
function heldView({ id, message, call, envelope }) {
  const said = { "The user said": h("span", { class: "text" }, message) };
  if (!call) return [facts(said), envelope ? envelopeView(envelope, Date.now()) : quiet("No agent sent this, so there is no envelope.")];
  const exact = (/** @type {unknown} */ value) => value !== undefined && json(visible(JSON.stringify(value, null, 2)));
  return facts({
    ...said, Tool: call.tool && code(visible(call.tool)), Arguments: exact(call.arguments),
    Request: call.url && code(visible(`${call.method} ${call.url}`)), Headers: exact(call.headers), Body: exact(call.body), "Body, in base64": exact(call.body_base64),
    "Its sources": later(() => callerView(id)),
  });
}

/**
 * It says what was stored. Whether the user has seen that, the host cannot know.
 * @param {string} verdict
 * @param {Result} result
 */
const decidedView = (verdict, { turn, status, text }) => notice(status === "failed" ? "bad" : "good",
  h("div", {}, h("strong", {}, verdict), ` Turn ${turn} is stored in the conversation, for the user's chat to fetch. `, status !== "ok" && statusBadge(status)),
  text && h("div", { class: "text" }, quiet("It says: "), text));

/** @param {Approval} approval */
const settledView = ({ status, decided_by: by, decided_at: at, reason }) => notice("neutral",
  h("strong", {}, status === "expired" ? "This has expired" : `This was ${status}`), by && (by === "http" ? " over the API, without a key" : ` by ${by}`), at && [", ", when(at)], ". ", h("span", { class: "text" }, reason));

/** One approval on the page, from its arrival until some time after it is settled. */
class Card {
  settled = false;
  deciding = false;
  controls = h("fieldset", { class: "row" });
  outcome = h("div", { class: "stack" });

  /**
   * @param {Approval} approval
   * @param {Me} me
   * @param {() => void} changed
   */
  constructor(approval, me, changed) {
    this.id = approval.id;
    this.route = path`v1/approvals/${approval.id}`;
    this.changed = changed;
    this.draft = new Draft(writer(me), approval.id, "reason");
    this.reason = this.draft.keep(h("input", { name: "reason", class: "grow", maxlength: 500, placeholder: "Reason, which the user is told of a denial", "aria-label": "Reason" }));
    this.expiry = h("span", {}, " It expires ", when(approval.expires_at), ".");
    if (approval.by === "user") fill(this.outcome, notice("neutral", "The user decides this, in their conversation."));
    else if (me.role === "auditor") fill(this.outcome, notice("neutral", "Only an approver or an admin can decide this."));
    else fill(this.controls, this.reason, action("Deny", this.outcome, () => this.decide("deny"), "danger"), action("Approve", this.outcome, () => this.decide("approve"), "primary"));
    this.view = card(approval.call ? `A call by ${approval.to}` : `${approval.from || "The user"} → ${approval.to}`,
      h("p", { class: "quiet small" }, "Held ", when(approval.created_at), ` because ${approval.why}.`, this.expiry, " Conversation ",
        me.role === "approver" ? approval.conversation : conversationLink(approval.conversation), "."),
      heldView(approval), this.controls, this.outcome);
    this.view.classList.add("approval");
    this.view.tabIndex = -1;
  }

  /** @param {"approve" | "deny"} decision */
  async decide(decision) {
    if (decision === "deny" && !this.reason.value.trim()) {
      this.reason.focus();
      return notice("warn", "Give a reason for the denial.");
    }
    this.controls.disabled = this.deciding = true;
    try {
      /** @type {Result} */
      const result = await post(this.route, { decision, reason: this.reason.value }, undefined, timing.slow);
      return this.settle(decidedView(decision === "approve" ? "Approved." : "Denied.", result));
    } catch (error) {
      // Someone may have been quicker, or only the answer was lost.
      const shown = await this.lookUp().catch(() => undefined);
      if (!shown) throw error;
      return [error instanceof ApiError && error.status === 409 && notice("warn", "Your decision came too late, and changed nothing."), shown];
    } finally {
      this.controls.disabled = this.deciding = false;
      if (this.settled && document.activeElement === document.body) this.view.focus({ preventScroll: true });
      this.changed();
    }
  }

  /** Shows and returns what became of it, unless it still waits. */
  async lookUp() {
    try {
      /** @type {Approval} */
      const approval = await get(this.route);
      return approval.status === "pending" ? undefined : this.settle(settledView(approval));
    } catch (error) {
      if (!isMissing(error)) throw error;
      fill(this.view, this.outcome);
      return this.settle(notice("neutral", "An approval was here. Its conversation has been erased."));
    }
  }

  /** @param {HTMLElement} outcome */
  settle(outcome) {
    if (this.controls.contains(document.activeElement)) this.view.focus({ preventScroll: true });
    this.settled = true;
    this.view.classList.add("settled");
    this.controls.remove();
    this.expiry.remove();
    this.draft.discard();
    fill(this.outcome, outcome);
    return outcome;
  }
}

/** @type {Page} */
export async function approvalsPage({ me, recount, signal }) {
  /** @type {Map<string, Card>} */
  const cards = new Map();
  const place = h("div", { class: "stack" }), problem = h("div", { class: "stack" });
  const draw = liveList(place, (/** @type {Card} */ { id }) => id, ({ view }) => view, () => null);
  const nothing = card("", empty("Nothing is waiting", "A rule under ", code("approvals"), " in baton.yaml holds a move or a call until someone decides here."));
  const more = notice("info", "More are waiting. They appear as these are decided.");
  let counted = 0;
  const load = async () => {
    const { approvals, next } = await readPending(signal);
    for (const approval of approvals) if (!cards.has(approval.id)) cards.set(approval.id, new Card(approval, me, () => hurry()));
    const gone = [...cards.values()].filter(({ id, settled, deciding }) => !settled && !deciding && !approvals.some((approval) => approval.id === id));
    await Promise.all(gone.map((one) => one.lookUp()));
    for (const { id } of [...cards.values()].filter(({ settled }) => settled).slice(0, -mostSettled)) cards.delete(id);
    draw([...cards.values()]);
    nothing.hidden = approvals.length > 0;
    more.hidden = !next;
    if (approvals.length !== counted) recount();
    counted = approvals.length;
  };
  await load();
  const hurry = keepUp(signal, problem, timing.poll, load);
  return [heading("Approvals", "Moves and calls that wait for a person, the oldest first. New ones appear by themselves."), problem, place, nothing, more];
}
